#include "adapters/scalapack/distributed.h"

#include "backend/queue.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

static const double mebibyte = 1 << 20;

/* With no gaps, and with data even if it is empty. */
static view take_room(distributed *d, stria_type type, int64_t rows, int64_t cols,
                      const char *purpose)
{
    const view room = reserve(d->q.backend, &d->buffers[d->buffer_count++], type,
                              greatest(rows * cols, 1), 1, purpose);

    return packed(room.data, type, rows, cols);
}

/* Each rank alone would find room for its share where all of them together do not. */
static void check_node_memory(distributed *d, int64_t bytes)
{
    backend *cpu = d->q.backend;
    MPI_Comm node = MPI_COMM_NULL;
    int count = 0;

    MPI_Comm_split_type(d->grid.ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, node);
    MPI_Comm_free(&node);

    const int64_t unused = bytes < LARGE_BYTES ? INT64_MAX : cpu->ops->free_bytes(cpu);
    if (count > 1 && bytes > unused)
        backend_fail(cpu, STRIA_OUT_OF_MEMORY,
                     "out of host memory for %s: the %d ranks of one node need %.4g MiB, and "
                     "%.4g MiB are free",
                     d->a.source.name, count, (double)bytes / mebibyte, (double)unused / mebibyte);
}

void open_distributed(distributed *d, int64_t side_width)
{
    static const char small[] = "working vectors";
    const grid *g = &d->grid;
    const stria_type type = d->a.source.type;
    const view own = packed(NULL, type, own_count(g->rows), own_count(g->cols));
    const int64_t longer = greatest(own.rows, own.cols);

    d->blacs = open_blacs(g);
    if (own.rows * own.cols > INT_MAX)
        backend_fail(d->q.backend, STRIA_OUT_OF_MEMORY,
                     "a share of %s has %" PRId64 " elements, more than ScaLAPACK can index: use "
                     "more ranks",
                     d->a.source.name, own.rows * own.cols);
    check_node_memory(d, failed(d->q) ? 0 : bytes_in(own));

    d->a.own = take_room(d, type, own.rows, own.cols, "the rank's share of the matrix");
    d->a.strip_room = take_room(d, type, longer, g->rows.block, "a strip of the matrix").data;
    d->sides = take_room(d, type, g->rows.n, side_width, small);
    d->figures = take_room(d, STRIA_DOUBLE, g->rows.n, FIGURE_COUNT, small);
    d->own_operand = take_room(d, type, longer, side_width, small);
    d->own_result = take_room(d, type, longer, side_width, small);
    d->own_figures = take_room(d, STRIA_DOUBLE, longer, SUM + 1, small);
    d->pivots = take_room(d, STRIA_INT64, own.rows + g->rows.block, 1, small).data;
    open_share(&d->a);
    share_failure(d);
}

void close_distributed(distributed *d)
{
    close_share(&d->a);
    close_blacs(d->blacs);
    for (int i = 0; i < d->buffer_count; i++)
        release(&d->buffers[i]);
}

void share_failure(distributed *d)
{
    backend *cpu = d->q.backend;

    cpu->status = agree(d->grid.ranks, cpu->status, cpu->message);
}

view some_sides(const distributed *d, int64_t count)
{
    return columns(d->sides, between(0, count));
}

view diagonal_figures(const distributed *d)
{
    return packed(column(d->figures, DIAGONAL).data, STRIA_COMPLEX_DOUBLE, d->figures.rows, 1);
}

static double *figure(const distributed *d, int which)
{
    return column(d->figures, which).data;
}

/* A part of `room` for the rank's own rows along an axis. */
static view own_part(view room, axis along, int64_t count)
{
    return packed(room.data, room.type, own_count(along), count);
}

/* The rank's own entries of a scale that the root has. */
static view distribute_scale(distributed *d, axis along, int which)
{
    const view own = own_part(column(d->own_figures, which), along, 1);

    broadcast(&d->grid, column(d->figures, which));
    take_own(d->q, along, column(d->figures, which), own);
    return own;
}

/* Likewise for the first `count` of `sides`. */
static view distribute_sides(distributed *d, axis along, int64_t count)
{
    const view own = own_part(d->own_operand, along, count);

    broadcast(&d->grid, some_sides(d, count));
    take_own(d->q, along, some_sides(d, count), own);
    return own;
}

/* sides <- the sum of every rank's own rows, of which it may have no columns to add. */
static void add_up_sides(distributed *d, axis along, view own, int64_t count)
{
    set_zero(d->q, some_sides(d, count));
    put_own(d->q, along, own, some_sides(d, own.cols));
    reduce(&d->grid, some_sides(d, count), MPI_SUM);
}

/* `entries` are parts of the columns whose local indices along `across` start at `first`. */
static void add_norms(distributed *d, view entries, view weights, axis across, int64_t first)
{
    const view found = rows(d->own_figures, between(0, entries.cols));
    const double *largest = column(found, LARGEST).data;
    const double *sum = column(found, SUM).data;

    if (is_empty(entries))
        return;
    column_norms(d->q, entries,
                 (norm_request){.weights = weights,
                                .largest = column(found, LARGEST),
                                .sum = column(found, SUM)});
    for (int64_t k = 0; largest && sum && k < entries.cols && !failed(d->q); k++) {
        const int64_t j = global_index(across, first + k);

        figure(d, LARGEST)[j] = fmax(figure(d, LARGEST)[j], largest[k]);
        figure(d, SUM)[j] += sum[k];
    }
}

/* MPI's maximum may lose a NaN, but its sum does not. */
static void reduce_norms(distributed *d)
{
    reduce(&d->grid, column(d->figures, LARGEST), MPI_MAX);
    reduce(&d->grid, column(d->figures, SUM), MPI_SUM);
    for (int64_t j = 0; j < d->figures.rows; j++)
        if (isnan(figure(d, SUM)[j]))
            figure(d, LARGEST)[j] = NAN;
}

static strip oriented(strip part, bool transpose)
{
    return transpose ? (strip){part.cols, part.rows, transposed(part.entries)} : part;
}

void measure_together(distributed *d, bool transpose, bool weighted)
{
    const axis down = transpose ? d->grid.cols : d->grid.rows;
    const axis across = transpose ? d->grid.rows : d->grid.cols;
    const view weights = weighted ? distribute_scale(d, down, ROW_SCALE) : no_view();

    set_zero(d->q, columns(d->figures, between(LARGEST, SUM + 1)));
    for (strip stored = {0}; next_strip(&d->a, &stored);) {
        const strip part = oriented(stored, transpose);

        add_norms(d, part.entries, rows(weights, part.rows), across, part.cols.begin);
    }
    reduce_norms(d);
}

void read_column_together(distributed *d, int64_t j)
{
    const int64_t local = own_before(d->grid.cols, j);

    add_up_sides(d, d->grid.rows,
                 columns(d->a.own, between(local, local + is_own(d->grid.cols, j))), 1);
}

void multiply_together(distributed *d, bool transpose, int64_t count)
{
    const axis down = transpose ? d->grid.cols : d->grid.rows;
    const view x = distribute_sides(d, transpose ? d->grid.rows : d->grid.cols, count);
    const view r = own_part(d->own_result, down, count);

    set_zero(d->q, r);
    for (strip stored = {0}; next_strip(&d->a, &stored);) {
        const strip part = oriented(stored, transpose);

        subtract_product(d->q, part.entries, rows(x, part.cols), rows(r, part.rows), PRODUCT_EXACT);
    }
    add_up_sides(d, down, r, count);
}

static void inspect_factors(distributed *d)
{
    const grid *g = &d->grid;

    set_zero(d->q, columns(d->figures, between(LARGEST, FIGURE_COUNT)));
    for (int64_t local = 0; local < d->a.own.cols; local++) {
        const int64_t j = global_index(g->cols, local);
        const view upper = rows(column(d->a.own, local), between(0, own_before(g->rows, j + 1)));

        add_norms(d, upper, no_view(), g->cols, local);
        if (is_own(g->rows, j)) {
            figure(d, PIVOT)[j] = d->pivots[upper.rows - 1];
            copy(d->q, rows(upper, between(upper.rows - 1, upper.rows)),
                 rows(diagonal_figures(d), between(j, j + 1)));
        }
    }
    reduce_norms(d);
    reduce(g, columns(d->figures, between(PIVOT, FIGURE_COUNT)), MPI_SUM);
}

void factor_together(distributed *d, bool scaled)
{
    if (scaled) {
        const view row_scale = distribute_scale(d, d->grid.rows, ROW_SCALE);
        const view col_scale = distribute_scale(d, d->grid.cols, COL_SCALE);

        copy_as(d->q, d->a.own, d->a.own,
                (copy_mode){.row_scale = row_scale, .col_scale = col_scale});
    }
    d->a.is_held = false;
    d->is_factored = true;
    scalapack_factor(d->blacs, &d->grid, d->a.own, d->pivots);
    inspect_factors(d);
}

void substitute_together(distributed *d, stria_operation operation, int64_t count)
{
    const view own = distribute_sides(d, d->grid.rows, count);

    scalapack_substitute(d->blacs, &d->grid, operation, d->a.own, d->pivots, own);
    add_up_sides(d, d->grid.rows, columns(own, between(0, d->grid.cols.place == 0 ? count : 0)),
                 count);
}
