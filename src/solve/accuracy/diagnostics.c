/* det A = det P  det U / (det R  det C), as a sign and a logarithm. */
#include "solve/accuracy/diagnostics.h"

#include "backend/numbers.h"
#include "solve/accuracy/norms.h"

/* The table is one column of doubles, whose parts begin at these multiples of n. The bad pivot
 * comes last. */
enum { DIAGONAL = 0, LARGEST = 2, INTERCHANGES = 3, TABLE_PARTS = 4 };

static view part_of(view whole, int64_t part, stria_type type)
{
    const int64_t n = whole.rows / TABLE_PARTS;

    return packed(rows(whole, between(part * n, whole.rows)).data, type, n, 1);
}

static mirror mirror_part(mirror whole, int64_t part, stria_type type)
{
    return (mirror){part_of(whole.shared, part, type), part_of(whole.host, part, type)};
}

static view last_entry(view whole)
{
    return packed(rows(whole, between(whole.rows - 1, whole.rows)).data, STRIA_INT64, 1, 1);
}

void start_diagnostics(scaled_system *s)
{
    const mirror whole =
        work_mirror(s->q, s->memory, FOR_PIVOT_TABLE, STRIA_DOUBLE, TABLE_PARTS * s->a.rows + 1, 1);

    s->factors.table = (pivot_table){whole,
                                     mirror_part(whole, LARGEST, STRIA_DOUBLE),
                                     mirror_part(whole, INTERCHANGES, STRIA_INT64),
                                     mirror_part(whole, DIAGONAL, STRIA_COMPLEX_DOUBLE),
                                     {last_entry(whole.shared), last_entry(whole.host)}};
    s->factors.diagnostics = (factor_diagnostics){.det_sign = {1, 0}};
}

void tabulate_upper(const scaled_system *s, view whole, span range)
{
    const pivot_table *table = &s->factors.table;
    const view largest = rows(table->largest.shared, range);
    const view within = rows(whole, range);

    column_norms(s->q, within, (norm_request){.upper_only = true, .largest = largest});
    column_norms(s->q, rows(whole, between(0, range.begin)),
                 (norm_request){.accumulate = true, .largest = largest});
    copy(s->q, diagonal(within), rows(table->diagonal.shared, range));
}

static void add_growth(scaled_system *s, span range)
{
    factor_diagnostics *found = &s->factors.diagnostics;
    const double largest =
        largest_of(rows(s->factors.table.largest.host, range).data, length(range));
    const long double of_matrix = s->scaled_norms.largest;

    found->pivot_growth =
        worse(found->pivot_growth, of_matrix > 0 ? (double)(largest / of_matrix) : 1);
}

static void add_determinant(scaled_system *s, span range)
{
    factor_diagnostics *found = &s->factors.diagnostics;
    const number *pivots = s->factors.table.diagonal.host.data;
    const int64_t *interchanges = s->factors.table.interchanges.host.data;
    const factor_form form = s->factors.ops->form;
    long_product det = {{found->det_sign[0], found->det_sign[1]}, 0};
    int64_t exponent = 0;

    for (int64_t k = range.begin; k < range.end; k++) {
        if (!found->zero_pivot && pivots[k].re == 0 && pivots[k].im == 0)
            found->zero_pivot = k + 1;
        multiply_by_pivot(&det, pivots[k], form == FORM_GENERAL && interchanges[k] != k + 1);
        if (form == FORM_CHOLESKY)
            multiply_by_pivot(&det, pivots[k], false);
        exponent += det.exponent;
        det.exponent = 0;
        if (is_equilibrated(s))
            exponent -= ilogb(s->row_scaling.host[k]) + ilogb(s->col_scaling.host[k]);
    }

    const double size = modulus_of(det.digits);
    found->det_sign[0] = det.digits.re / size;
    found->det_sign[1] = is_complex(s->a.type) ? det.digits.im / size : 0;
    found->log_abs_det =
        (double)(found->log_abs_det + logl(size) + (long double)exponent * logl(2));
    if (found->zero_pivot) {
        found->det_sign[0] = found->det_sign[1] = 0;
        found->log_abs_det = -INFINITY;
    }
}

/* The rounding errors in a pivot add up as a random walk. */
static void check_cholesky_pivots(scaled_system *s, span range)
{
    factor_diagnostics *found = &s->factors.diagnostics;
    const number *pivots = s->factors.table.diagonal.host.data;
    const double noise =
        4 * sqrt((double)s->a.rows) * epsilon_of(s->factors.type) * (double)s->scaled_norms.largest;

    found->zero_pivot = *(const int64_t *)s->factors.table.bad_pivot.host.data;
    for (int64_t k = range.begin; k < range.end; k++)
        found->has_tiny_pivot |= pivots[k].re * pivots[k].re <= noise;
}

void read_diagnostics(scaled_system *s, int64_t end)
{
    const span range = between(s->factors.diagnostics.columns, end);

    if (length(range) == 0 || !fetch_mirror(s->q, s->factors.table.whole))
        return;
    if (s->factors.ops->form == FORM_GENERAL)
        add_growth(s, range);
    else
        s->factors.diagnostics.pivot_growth = 1;
    if (s->factors.ops->form == FORM_CHOLESKY)
        check_cholesky_pivots(s, range);
    if (has_bad_pivot(&s->factors))
        return;
    add_determinant(s, range);
    s->factors.diagnostics.columns = end;
}
