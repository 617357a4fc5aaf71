#include "distributed/distributed.h"

#include "backend/queue.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static const double mebibyte = 1 << 20;

/* With no gaps, and with data even if it is empty. */
static view take_buffer(distributed *d, stria_type type, int64_t rows, int64_t cols,
                        const char *purpose)
{
    const view space = reserve(d->q.backend, &d->buffers[d->buffer_count++], type,
                               greatest(rows * cols, 1), 1, purpose);

    return packed(space.data, type, rows, cols);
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

void open_distributed(distributed *d, int64_t rhs_width)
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

    d->a.own = take_buffer(d, type, own.rows, own.cols, "the rank's share of the matrix");
    d->a.strip_workspace =
        take_buffer(d, type, longer, g->rows.block, "a strip of the matrix").data;
    d->vectors = take_buffer(d, type, g->rows.n, rhs_width, small);
    d->attributes = take_buffer(d, STRIA_DOUBLE, g->rows.n, ATTRIBUTE_COUNT, small);
    d->own_operand = take_buffer(d, type, longer, rhs_width, small);
    d->products = take_buffer(d, type, g->rows.n, rhs_width, small);
    d->square = take_buffer(d, type, g->rows.block, g->rows.block, small);
    d->own_attributes = take_buffer(d, STRIA_DOUBLE, longer, SUM + 1, small);
    d->pivots = take_buffer(d, STRIA_INT64, own.rows + g->rows.block, 1, small).data;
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

view some_vectors(const distributed *d, int64_t count)
{
    return columns(d->vectors, between(0, count));
}

view diagonal_attribute(const distributed *d)
{
    return packed(column(d->attributes, DIAGONAL).data, STRIA_COMPLEX_DOUBLE, d->attributes.rows,
                  1);
}

static double *attribute(const distributed *d, int which)
{
    return column(d->attributes, which).data;
}

/* A part of `space` for the rank's own rows along an axis. */
static view own_part(view space, block_cyclic along, int64_t count)
{
    return packed(space.data, space.type, own_count(along), count);
}

/* The rank's own entries of a scale that the root has. */
static view distribute_scale(distributed *d, block_cyclic along, int which)
{
    const view own = own_part(column(d->own_attributes, which), along, 1);

    broadcast(&d->grid, column(d->attributes, which));
    take_own(d->q, along, column(d->attributes, which), own);
    return own;
}

/* Likewise for the first `count` of `vectors`. */
static view distribute_vectors(distributed *d, block_cyclic along, int64_t count)
{
    const view own = own_part(d->own_operand, along, count);

    broadcast(&d->grid, some_vectors(d, count));
    take_own(d->q, along, some_vectors(d, count), own);
    return own;
}

/* vectors <- the sum of every rank's own rows, of which it may have no columns to add. */
static void add_up_vectors(distributed *d, block_cyclic along, view own, int64_t count)
{
    set_zero(d->q, some_vectors(d, count));
    put_own(d->q, along, own, some_vectors(d, own.cols));
    reduce(&d->grid, some_vectors(d, count), MPI_SUM);
}

/* Does the work on each tile that the rank's share gives of A, or of its transpose. */
static void for_each_tile(distributed *d, bool transpose,
                          void (*work)(distributed *d, tile t, int64_t number), int64_t number)
{
    const grid *g = &d->grid;

    for (strip part = {0}; next_strip(&d->a, &part);)
        for (span j = local_block(g->cols, part.cols.begin); j.begin < part.cols.end;
             j = local_block(g->cols, j.end))
            for (span i = local_block(g->rows, part.rows.begin); i.begin < part.rows.end;
                 i = local_block(g->rows, i.end)) {
                const tile stored = {
                    block(part.entries, between(i.begin - part.rows.begin, i.end - part.rows.begin),
                          between(j.begin - part.cols.begin, j.end - part.cols.begin)),
                    global_span(g->rows, i), .cols = global_span(g->cols, j)};
                const tile_list list =
                    tiles_from(d->q, storage_form_of(d->stated), stored, d->square);

                for (int k = 0; k < MOST_TILES; k++)
                    work(d, turned_if(transpose, list.tiles[k]), number);
            }
}

static void add_norms(distributed *d, tile t, int64_t weighted)
{
    add_tile_norms(
        d->q, t,
        (norm_request){.weights = weighted ? column(d->attributes, ROW_SCALE) : no_view(),
                       .accumulate = true,
                       .largest = column(d->attributes, LARGEST),
                       .sum = column(d->attributes, SUM)});
}

/* MPI's maximum may lose a NaN, but its sum does not. */
static void reduce_norms(distributed *d)
{
    reduce(&d->grid, column(d->attributes, LARGEST), MPI_MAX);
    reduce(&d->grid, column(d->attributes, SUM), MPI_SUM);
    for (int64_t j = 0; j < d->attributes.rows; j++)
        if (isnan(attribute(d, SUM)[j]))
            attribute(d, LARGEST)[j] = NAN;
}

void measure_together(distributed *d, bool transpose, bool weighted)
{
    if (weighted)
        broadcast(&d->grid, column(d->attributes, ROW_SCALE));
    set_zero(d->q, columns(d->attributes, between(LARGEST, SUM + 1)));
    for_each_tile(d, transpose, add_norms, weighted);
    reduce_norms(d);
}

static void add_scan(distributed *d, tile t, int64_t unused)
{
    (void)unused;
    scan_tile_structure(d->q, t,
                        (structure_request){diagonal_attribute(d),
                                            packed(d->sums, STRIA_INT64, STRUCTURE_SUMS, 1)});
}

void scan_together(distributed *d)
{
    memset(d->sums, 0, sizeof d->sums);
    set_zero(d->q, diagonal_attribute(d));
    for_each_tile(d, false, add_scan, 0);
    reduce(&d->grid, diagonal_attribute(d), MPI_SUM);
    MPI_Allreduce(MPI_IN_PLACE, d->sums, STRUCTURE_SUMS, MPI_UINT64_T, MPI_SUM, d->grid.ranks);
}

static void add_column(distributed *d, tile t, int64_t j)
{
    copy_tile_columns(d->q, t, between(j, j + 1), some_vectors(d, 1), (copy_mode){0});
}

void read_column_together(distributed *d, int64_t j)
{
    set_zero(d->q, some_vectors(d, 1));
    for_each_tile(d, false, add_column, j);
    reduce(&d->grid, some_vectors(d, 1), MPI_SUM);
}

static void add_product(distributed *d, tile t, int64_t count)
{
    subtract_tile_product(d->q, t, some_vectors(d, count), columns(d->products, between(0, count)));
}

void multiply_together(distributed *d, bool transpose, int64_t count)
{
    const view products = columns(d->products, between(0, count));

    broadcast(&d->grid, some_vectors(d, count));
    set_zero(d->q, products);
    for_each_tile(d, transpose, add_product, count);
    reduce(&d->grid, products, MPI_SUM);
    copy(d->q, products, some_vectors(d, count));
}

static void inspect_factors(distributed *d)
{
    const grid *g = &d->grid;
    const bool is_lu = d->factored == STRIA_STRUCTURE_GENERAL;

    set_zero(d->q, columns(d->attributes, between(LARGEST, ATTRIBUTE_COUNT)));
    for (int64_t local = 0; local < d->a.own.cols; local++) {
        const int64_t j = global_index(g->cols, local);
        const span place = between(j, j + 1);
        const view upper = rows(column(d->a.own, local), between(0, own_before(g->rows, j + 1)));

        if (is_lu)
            add_norms(d, (tile){upper, .cols = place}, false);
        if (is_own(g->rows, j)) {
            attribute(d, PIVOT)[j] = is_lu ? d->pivots[upper.rows - 1] : 0;
            copy(d->q, rows(upper, between(upper.rows - 1, upper.rows)),
                 rows(diagonal_attribute(d), place));
        }
    }
    reduce_norms(d);
    reduce(g, columns(d->attributes, between(PIVOT, ATTRIBUTE_COUNT)), MPI_SUM);
}

void factor_together(distributed *d, stria_structure structure, bool scaled)
{
    if (scaled) {
        const view row_scale = distribute_scale(d, d->grid.rows, ROW_SCALE);
        const view col_scale = distribute_scale(d, d->grid.cols, COL_SCALE);

        copy_as(d->q, d->a.own, d->a.own,
                (copy_mode){.row_scale = row_scale, .col_scale = col_scale});
    }
    d->a.is_held = false;
    d->factored = structure;
    if (structure == STRIA_STRUCTURE_GENERAL)
        scalapack_lu(d->blacs, &d->grid, d->a.own, d->pivots);
    if (structure == STRIA_STRUCTURE_DEFINITE)
        d->bad_pivot = scalapack_cholesky(d->blacs, &d->grid, d->a.own);
    inspect_factors(d);
}

void substitute_together(distributed *d, stria_operation operation, int64_t count)
{
    const view own = distribute_vectors(d, d->grid.rows, count);

    scalapack_substitute(d->blacs, &d->grid, d->factored, operation, d->a.own, d->pivots, own);
    add_up_vectors(d, d->grid.rows, columns(own, between(0, d->grid.cols.place == 0 ? count : 0)),
                   count);
}
