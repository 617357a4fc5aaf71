#include "solve/measure.h"

#include "backend/queue.h"
#include "slabs/factor_file.h"

#include <complex.h>
#include <inttypes.h>
#include <stdio.h>

column_figures measure_columns(linear_system *s, view a, view weights)
{
    const mirror results = mirror_for(s->q, &s->memory, MIRROR_NORMS, STRIA_DOUBLE, a.cols, 2);

    column_norms(s->q, a,
                 (norm_request){.weights = weights,
                                .largest = column(results.shared, 0),
                                .sum = column(results.shared, 1)});
    if (!fetch_mirror(s->q, results))
        return (column_figures){0};
    return (column_figures){host_column(results, 0), host_column(results, 1)};
}

double largest_of(const double *figures, int64_t count)
{
    double largest = figures ? 0 : NAN;

    for (int64_t i = 0; figures && i < count; i++)
        largest = worse(largest, figures[i]);
    return largest;
}

double largest_modulus(linear_system *s, view a)
{
    return largest_of(measure_columns(s, a, no_view()).largest, a.cols);
}

double complex *fetch_vector(linear_system *s, view x)
{
    const mirror wide =
        mirror_for(s->q, &s->memory, MIRROR_VECTOR, STRIA_COMPLEX_DOUBLE, x.rows, 1);

    copy(s->q, x, wide.shared);
    return fetch_mirror(s->q, wide) ? wide.host.data : NULL;
}

static void fail_at_first_non_finite(linear_system *s, const char *name, view line, int64_t j,
                                     bool of_transpose)
{
    const double complex *entries = fetch_vector(s, line);
    int64_t i = 0;

    if (!entries)
        return;
    while (i + 1 < line.rows && isfinite(cabs(entries[i])))
        i++;

    const double re = creal(entries[i]);
    const double im = cimag(entries[i]);
    const char *what = isinf(re) || isinf(im) ? "Inf" : "a number whose modulus overflows";
    backend_fail(s->q.backend, STRIA_NON_FINITE, "%s has %s at row %" PRId64 ", column %" PRId64,
                 name, isnan(re) || isnan(im) ? "NaN" : what, (of_transpose ? j : i) + 1,
                 (of_transpose ? i : j) + 1);
}

column_figures measure_finite(linear_system *s, const char *name, view a, int64_t first,
                              bool of_transpose)
{
    const column_figures figures = measure_columns(s, a, no_view());

    for (int64_t j = 0; figures.largest && j < a.cols; j++) {
        if (!isfinite(figures.largest[j])) {
            fail_at_first_non_finite(s, name, column(a, j), first + j, of_transpose);
            return (column_figures){0};
        }
    }
    return figures;
}

/* The figures of whole lines, as they are gathered from blocks. */
typedef struct totals {
    double *largest, *sum;
} totals;

/* Of the stored columns and rows. */
static void start_totals(linear_system *s, totals lines[2])
{
    const view room = host_room_for(s->q, &s->memory, ROOM_TOTALS, STRIA_DOUBLE, s->a.rows, 4);

    for (int64_t side = 0; side < 2; side++) {
        lines[side] = (totals){column(room, 2 * side).data, column(room, 2 * side + 1).data};
        for (int64_t i = 0; lines[side].largest && lines[side].sum && i < room.rows; i++)
            lines[side].largest[i] = lines[side].sum[i] = 0;
    }
}

static void add_to(totals lines, span range, column_figures found)
{
    for (int64_t i = 0; found.largest && i < length(range); i++) {
        lines.largest[range.begin + i] = worse(lines.largest[range.begin + i], found.largest[i]);
        lines.sum[range.begin + i] += found.sum[i];
    }
}

static column_figures finished(const linear_system *s, totals lines)
{
    return failed(s->q) ? (column_figures){0} : (column_figures){lines.largest, lines.sum};
}

static column_figures measure_externally(linear_system *s, bool transpose, view weights,
                                         totals lines)
{
    const int64_t n = s->a.rows;

    s->external->measure(s->external->holder, transpose,
                         (norm_request){.weights = weights,
                                        .largest = packed(lines.largest, STRIA_DOUBLE, n, 1),
                                        .sum = packed(lines.sum, STRIA_DOUBLE, n, 1)});
    return finished(s, lines);
}

static matrix_figures survey_externally(linear_system *s, const totals lines[2])
{
    const double *largest = measure_externally(s, false, no_view(), lines[0]).largest;

    for (int64_t j = 0; largest && j < s->a.cols && !failed(s->q); j++) {
        if (!isfinite(largest[j])) {
            const view line = room_for(s->q, &s->memory, ROOM_Y, s->a.type, s->a.rows, 1);

            s->external->read_column(s->external->holder, j, line);
            fail_at_first_non_finite(s, s->name, line, j, false);
        }
    }

    const column_figures of_rows = measure_externally(s, true, no_view(), lines[1]);
    return (matrix_figures){finished(s, lines[0]), of_rows};
}

matrix_figures survey_matrix(linear_system *s)
{
    const span all = between(0, s->a.rows);
    const bool of_transpose = s->flipped != s->stored_transposed;
    const view cache = s->needs.from_slots ? s->factors.memory : no_view();
    totals lines[2];

    start_totals(s, lines);
    if (s->external)
        return survey_externally(s, lines);
    s->fingerprint = 0;

    sweep it = sweep_over(&s->pipe, &s->matrix, PART_WHOLE, all, false);
    if (s->needs.saved)
        it.width = s->pipe.width;
    if (it.width < all.end)
        (void)snprintf(it.stage, sizeof it.stage, "measure");
    while (advance(&it)) {
        add_to(lines[0], it.columns,
               measure_finite(s, s->name, it.block, it.columns.begin, of_transpose));
        add_to(lines[1], all, measure_columns(s, transposed(it.block), no_view()));
        if (s->needs.saved)
            s->fingerprint +=
                fingerprint_of(s->memory.cpu, host_block(&it), it.columns.begin, of_transpose);
        cache_block(&it, cache);
    }
    if (cache.data)
        s->matrix.memory = cache;
    return (matrix_figures){finished(s, lines[s->stored_transposed]),
                            finished(s, lines[!s->stored_transposed])};
}

column_figures measure_matrix(linear_system *s, bool transpose, view weights)
{
    const span all = between(0, s->a.rows);
    totals lines[2];

    start_totals(s, lines);
    if (s->external)
        return measure_externally(s, transpose, weights, lines[0]);
    for (sweep it = pass_over(&s->pipe, &s->matrix, PART_WHOLE, false); advance(&it);) {
        if (transpose == s->stored_transposed)
            add_to(lines[0], it.columns, measure_columns(s, it.block, weights));
        else
            add_to(lines[0], all,
                   measure_columns(s, transposed(it.block), rows(weights, it.columns)));
    }
    return finished(s, lines[0]);
}
