#include "solve/stored_operator.h"

#include "backend/queue.h"
#include "backend/structure.h"
#include "core/tuning.h"
#include "out_of_core/factor_file.h"

#include <stdio.h>

/* A triangle's diagonal blocks are copied, so memory that is resident is cut into blocks too. */
static sweep with_block_width(const stored_matrix *a, sweep it)
{
    if (a->form.is_triangle && a->entries.resident)
        it.width = a->pipe->q.backend->budget ? a->pipe->width : COMPLETED_BLOCK_WIDTH;
    return it;
}

static sweep whole_pass(stored_matrix *a)
{
    return with_block_width(a, pass_over(a->pipe, &a->entries, PART_WHOLE, false));
}

/* What the present block gives of A, or of its transpose. */
static tile_list tiles_in(const stored_matrix *a, queue q, const sweep *it, bool transpose)
{
    const int64_t side = least(it->width, it->block.rows);
    const view square = a->form.is_triangle ? work_matrix(q, a->memory, FOR_DIAGONAL_BLOCK,
                                                          it->block.type, side, side)
                                            : no_view();
    tile_list list = tiles_from(
        q, a->form, (tile){it->block, between(0, it->block.rows), .cols = it->columns}, square);

    for (int i = 0; i < MOST_TILES; i++)
        list.tiles[i] = turned_if(transpose != a->transposed, list.tiles[i]);
    return list;
}

/* The tiles of a triangle come in no order, so their norms are added to zeros. */
static void start_norms(const stored_matrix *a, queue q, norm_request request)
{
    if (a->form.is_triangle && request.largest.data)
        set_zero(q, request.largest);
    if (a->form.is_triangle && request.sum.data)
        set_zero(q, request.sum);
}

static void add_norms(const stored_matrix *a, queue q, tile t, norm_request request)
{
    request.accumulate = a->form.is_triangle || t.rows.begin > 0;
    add_tile_norms(q, t, request);
}

bool is_measured_at_once(const stored_matrix *a)
{
    return can_measure_at_once(a->pipe->q) && a->entries.resident && !a->form.is_triangle &&
           !a->wants_fingerprint && !a->cache.data;
}

/* Whether the first block's corner is neither Hermitian nor triangular. Its sums then stand for the
 * whole matrix's, which would take a CPU as long as the norms. Otherwise they are left as zeros. */
static bool has_general_corner(const stored_matrix *a, queue q, const sweep *it, view sums)
{
    const uint64_t *found = sums.data;

    if (!found || it->columns.begin > 0 || a->form.is_triangle || q.backend != a->pipe->cpu)
        return false;
    sum_structure(q, rows(it->block, it->columns), 0, 0, sums);
    sync_queue(q);
    if (found[SUM_OF_ASYMMETRY] && found[NONZEROS_BELOW] && found[NONZEROS_ABOVE])
        return true;
    set_zero(q, sums);
    return false;
}

static void measure_in_blocks(stored_matrix *a, queue q, norm_request of_columns,
                              norm_request of_rows, structure_request wanted)
{
    const span all = between(0, a->entries.shape.cols);
    sweep it = with_block_width(a, sweep_over(a->pipe, &a->entries, PART_WHOLE, all, false));

    a->fingerprint = 0;
    if (a->wants_fingerprint)
        it.width = a->pipe->width;
    if (it.width < all.end)
        (void)snprintf(it.stage, sizeof it.stage, "measure");
    start_norms(a, q, of_columns);
    start_norms(a, q, of_rows);
    set_zero(q, wanted.sums);
    while (advance(&it)) {
        const tile_list list = tiles_in(a, q, &it, false);

        if (has_general_corner(a, q, &it, wanted.sums))
            wanted.sums = no_view();
        for (const tile *t = list.tiles; t < list.tiles + MOST_TILES; t++) {
            add_norms(a, q, *t, of_columns);
            add_norms(a, q, turned_if(true, *t), of_rows);
            scan_tile_structure(q, *t, wanted);
        }
        if (a->wants_fingerprint)
            a->fingerprint +=
                fingerprint_of(a->pipe->cpu, host_block(&it), it.columns.begin, a->by_rows);
        cache_block(&it, a->cache);
    }
    if (a->cache.data)
        a->entries.memory = a->cache;
}

static void measure(void *owner, queue q, norm_request of_columns, norm_request of_rows,
                    structure_request wanted)
{
    stored_matrix *a = owner;

    if (is_measured_at_once(a))
        measure_at_once(q, a->transposed ? transposed(a->entries.memory) : a->entries.memory,
                        (measure_request){of_columns.largest, of_columns.sum, of_rows.largest,
                                          of_rows.sum, wanted.diagonal, wanted.sums});
    else
        measure_in_blocks(a, q, of_columns, of_rows, wanted);
}

static void scan_structure(void *owner, queue q, structure_request request)
{
    set_zero(q, request.sums);
    for (sweep it = whole_pass(owner); advance(&it);) {
        const tile_list list = tiles_in(owner, q, &it, false);

        for (int i = 0; i < MOST_TILES; i++)
            scan_tile_structure(q, list.tiles[i], request);
    }
}

static void norms(void *owner, queue q, bool transpose, norm_request request)
{
    start_norms(owner, q, request);
    for (sweep it = whole_pass(owner); advance(&it);) {
        const tile_list list = tiles_in(owner, q, &it, transpose);

        for (int i = 0; i < MOST_TILES; i++)
            add_norms(owner, q, list.tiles[i], request);
    }
}

static void multiply(void *owner, queue q, bool transpose, view x, view r)
{
    for (sweep it = whole_pass(owner); advance(&it);) {
        const tile_list list = tiles_in(owner, q, &it, transpose);

        for (int i = 0; i < MOST_TILES; i++)
            subtract_tile_product(q, list.tiles[i], x, r);
    }
}

static void copy_columns(void *owner, queue q, span range, view to, copy_mode mode)
{
    stored_matrix *a = owner;
    const bool is_whole =
        a->transposed || a->form.is_triangle || length(range) == a->entries.shape.cols;
    sweep it =
        is_whole ? whole_pass(a) : sweep_over(a->pipe, &a->entries, PART_WHOLE, range, false);

    if (a->form.is_triangle && !a->form.hermitian)
        set_zero(q, to);
    while (advance(&it)) {
        const tile_list list = tiles_in(a, q, &it, false);

        for (int i = 0; i < MOST_TILES; i++)
            copy_tile_columns(q, list.tiles[i], range, to, mode);
    }
}

static void copy_lower(void *owner, queue q, view to, copy_mode mode)
{
    for (sweep it = whole_pass(owner); advance(&it);) {
        const tile_list list = tiles_in(owner, q, &it, false);

        for (int i = 0; i < MOST_TILES; i++)
            copy_tile_lower(q, list.tiles[i], to, mode);
    }
}

matrix_operator stored_operator(stored_matrix *a)
{
    static const operator_ops ops = {measure,  scan_structure, norms,
                                     multiply, copy_columns,   copy_lower};

    return (matrix_operator){&ops, .owner = a};
}
