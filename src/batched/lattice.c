#include "batched/lattice.h"

static void insert_axis(lattice *points, lattice_axis next)
{
    if (next.length <= 1)
        return;

    int at = points->count++;
    for (; at > 0 && points->axes[at - 1].stride > next.stride; at--)
        points->axes[at] = points->axes[at - 1];
    points->axes[at] = next;
}

lattice lattice_of(batch a)
{
    lattice points = {.count = 0};

    insert_axis(&points, (lattice_axis){a.rows, a.sizes && !a.row_stride ? a.rows : a.row_stride});
    insert_axis(&points, (lattice_axis){a.cols, a.sizes && !a.col_stride ? a.rows : a.col_stride});
    insert_axis(&points, (lattice_axis){a.indirect ? 1 : a.count, a.item_stride});
    return points;
}

int64_t lattice_extent(lattice points)
{
    int64_t total = 1;

    for (int i = 0; i < points.count; i++) {
        int64_t reach = 0;
        if (__builtin_mul_overflow(points.axes[i].length - 1, points.axes[i].stride, &reach) ||
            __builtin_add_overflow(total, reach, &total) || total >= INT64_MAX / 64)
            return -1;
    }
    return total;
}

bool is_nested(lattice points)
{
    while (points.count > 0) {
        points.count--;
        if (points.axes[points.count].stride < lattice_extent(points))
            return false;
    }
    return true;
}

bool is_same_batch(batch a, batch b)
{
    return a.data == b.data && a.type == b.type && !a.indirect == !b.indirect && a.rows == b.rows &&
           a.cols == b.cols && (a.indirect || a.count <= 1 || a.item_stride == b.item_stride) &&
           (a.rows <= 1 || a.row_stride == b.row_stride) &&
           (a.cols <= 1 || a.col_stride == b.col_stride);
}

/* A lattice of elements that take `bytes`. */
typedef struct sized_lattice {
    lattice points;
    int64_t bytes;
} sized_lattice;

static int64_t outer_step(sized_lattice r)
{
    return r.points.count ? r.points.axes[r.points.count - 1].stride * r.bytes : 0;
}

static int64_t spanned_bytes(sized_lattice r)
{
    return lattice_extent(r.points) * r.bytes;
}

/* `b` starts `offset` bytes after `a`. Fields of one array, such as those of [A | b], interleave.
 * They are apart if they are so within one period of the largest stride. */
static bool lattices_may_overlap(sized_lattice a, sized_lattice b, int64_t offset)
{
    const int64_t period = greatest(outer_step(a), outer_step(b));

    if (offset >= spanned_bytes(a) || -offset >= spanned_bytes(b))
        return false;
    if (period == 0)
        return true;
    a.points.count -= outer_step(a) == period;
    b.points.count -= outer_step(b) == period;
    if (spanned_bytes(a) > period || spanned_bytes(b) > period)
        return true;

    const int64_t phase = (offset % period + period) % period;
    return lattices_may_overlap(a, b, phase) || lattices_may_overlap(a, b, phase - period);
}

bool may_overlap(batch a, batch b)
{
    return lattices_may_overlap((sized_lattice){lattice_of(a), (int64_t)stria_type_size(a.type)},
                                (sized_lattice){lattice_of(b), (int64_t)stria_type_size(b.type)},
                                (int64_t)((uintptr_t)b.data - (uintptr_t)a.data));
}

bool as_matrix(batch a, view *matrix)
{
    const lattice points = lattice_of(a);
    int i = 0;

    *matrix = stria_view(a.data, a.type, 1, 1, 1, 1);
    if (a.indirect || a.sizes || !is_nested(points))
        return false;
    for (; i < points.count && points.axes[i].stride == matrix->rows; i++)
        matrix->rows *= points.axes[i].length;
    matrix->col_stride = i < points.count ? points.axes[i].stride : matrix->rows;
    for (; i < points.count && points.axes[i].stride == matrix->cols * matrix->col_stride; i++)
        matrix->cols *= points.axes[i].length;
    return i == points.count;
}

/* The elements in the axes whose strides are below `stride`. */
static int64_t elements_within(lattice points, int64_t stride)
{
    int64_t total = 1;

    for (int i = 0; i < points.count && points.axes[i].stride < stride; i++)
        total *= points.axes[i].length;
    return total;
}

batch compacted(batch a, void *workspace)
{
    const lattice points = lattice_of(a);

    return stria_batch_view(
        workspace, a.type, a.count, a.rows, a.cols, elements_within(points, a.item_stride),
        elements_within(points, a.row_stride), elements_within(points, a.col_stride));
}
