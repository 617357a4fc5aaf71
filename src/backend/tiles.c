#include "backend/tiles.h"

#include "backend/queue.h"

/* A triangle is copied as a staircase, with steps of this width. */
enum { STEP_WIDTH = 1024 };

storage_form storage_form_of(stria_structure stated)
{
    return (storage_form){.is_triangle = is_one_triangle(stated),
                          .upper = stated == STRIA_STRUCTURE_UPPER,
                          .hermitian = stated == STRIA_STRUCTURE_DEFINITE};
}

static span counted_from(int64_t origin, span range)
{
    return between(range.begin - origin, range.end - origin);
}

/* What the tile has of those rows and columns. */
static tile part_of(tile t, span down, span across)
{
    down = intersection(down, t.rows);
    across = intersection(across, t.cols);
    return (tile){
        block(t.entries, counted_from(t.rows.begin, down), counted_from(t.cols.begin, across)),
        down, across, t.conjugate};
}

tile_list tiles_from(queue q, storage_form form, tile stored, view square)
{
    if (!form.is_triangle)
        return (tile_list){{stored}};

    const span side =
        form.upper ? between(0, stored.cols.begin) : between(stored.cols.end, stored.rows.end);
    const tile beside = part_of(stored, side, stored.cols);
    tile middle = part_of(stored, stored.cols, stored.cols);
    const view completed =
        block(square, between(0, length(middle.rows)), between(0, length(middle.rows)));

    copy(q, middle.entries, completed);
    middle.entries = completed;
    if (!form.hermitian) {
        keep_triangle(q, (triangle){completed, .upper = form.upper});
        return (tile_list){{middle, beside}};
    }
    mirror_lower(q, form.upper ? transposed(completed) : completed);
    return (tile_list){
        {middle, beside, {transposed(beside.entries), beside.cols, beside.rows, true}}};
}

void add_tile_norms(queue q, tile t, norm_request request)
{
    request.weights = rows(request.weights, t.rows);
    request.largest = rows(request.largest, t.cols);
    request.sum = rows(request.sum, t.cols);
    column_norms(q, t.entries, request);
}

void scan_tile_structure(queue q, tile t, structure_request request)
{
    const span both = intersection(t.rows, t.cols);

    if (request.diagonal.data && !is_empty(t.entries))
        copy(q, diagonal(part_of(t, both, both).entries), rows(request.diagonal, both));
    if (request.sums.data)
        sum_structure(q, t.entries, t.rows.begin, t.cols.begin, request.sums);
}

/* Conjugating the vectors spares a GPU a copy of the tile. */
void subtract_tile_product(queue q, tile t, view x, view r)
{
    x = rows(x, t.cols);
    r = rows(r, t.rows);
    if (t.conjugate) {
        conjugate_in_place(q, x);
        conjugate_in_place(q, r);
    }
    subtract_product(q, t.entries, x, r, GEMM_NATIVE);
    if (t.conjugate) {
        conjugate_in_place(q, x);
        conjugate_in_place(q, r);
    }
}

void copy_tile_columns(queue q, tile t, span range, view to, copy_mode mode)
{
    const tile part = part_of(t, t.rows, range);
    const span place = counted_from(range.begin, part.cols);

    mode.row_scale = rows(mode.row_scale, part.rows);
    mode.col_scale = rows(mode.col_scale, place);
    mode.conjugate = t.conjugate;
    copy_as(q, part.entries, block(to, part.rows, place), mode);
}

void copy_tile_lower(queue q, tile t, view to, copy_mode mode)
{
    for (int64_t j = t.cols.begin; j < t.cols.end; j += STEP_WIDTH)
        copy_tile_columns(q, part_of(t, between(j, to.rows), between(j, j + STEP_WIDTH)),
                          between(0, to.cols), to, mode);
}
