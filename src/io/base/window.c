#include "io/base/window.h"

#include "io/base/arguments.h"

#include <math.h>
#include <string.h>

stria_matrix transposed(stria_matrix a)
{
    return stria_view(a.data, a.type, a.cols, a.rows, a.col_stride, a.row_stride);
}

void *element_at(stria_matrix a, int64_t row, int64_t col)
{
    const int64_t size = (int64_t)stria_type_size(a.type);

    return (char *)a.data + (row * a.row_stride + col * a.col_stride) * size;
}

stria_matrix block_of(stria_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    return stria_view(element_at(a, row, col), a.type, rows, cols, a.row_stride, a.col_stride);
}

stria_matrix packed(void *data, stria_type type, int64_t rows, int64_t cols, stria_order order)
{
    return order == STRIA_ORDER_COLUMNS ? stria_view(data, type, rows, cols, 1, larger(rows, 1))
                                        : stria_view(data, type, rows, cols, larger(cols, 1), 1);
}

/* A size that the compiler knows spares a call for each element. */
static inline void copy_elements(stria_matrix to, stria_matrix from, int64_t size)
{
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t j = 0; j < to.cols; j++)
            memcpy((char *)to.data + (i * to.row_stride + j * to.col_stride) * size,
                   (char *)from.data + (i * from.row_stride + j * from.col_stride) * size,
                   (size_t)size);
}

void copy_matrix(stria_matrix to, stria_matrix from)
{
    const size_t size = stria_type_size(to.type);

    if (to.col_stride != 1) {
        to = transposed(to);
        from = transposed(from);
    }
    if (to.col_stride == 1 && from.col_stride == 1 && to.cols > 1)
        for (int64_t i = 0; i < to.rows; i++)
            memcpy(element_at(to, i, 0), element_at(from, i, 0), (size_t)to.cols * size);
    else if (size == 4)
        copy_elements(to, from, 4);
    else if (size == 8)
        copy_elements(to, from, 8);
    else
        copy_elements(to, from, 16);
}

window along_lines(window w, stria_order order)
{
    if (order != STRIA_ORDER_COLUMNS)
        return w;
    return (window){w.work, transposed(w.block), w.col, w.row, w.list};
}

void clear_window(const window *w)
{
    const stria_matrix a = w->block.col_stride == 1 ? w->block : transposed(w->block);
    const int64_t run = a.col_stride == 1 ? a.cols : 1;

    for (int64_t i = 0; !w->list && a.cols > 0 && i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j += run)
            memset(element_at(a, i, j), 0, (size_t)run * stria_type_size(a.type));
}

void load_element(stria_type type, const void *element, double value[2])
{
    const bool is_single = type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT;

    value[1] = 0;
    for (int k = 0; k <= (int)is_complex(type); k++)
        value[k] = is_single ? ((const float *)element)[k] : ((const double *)element)[k];
}

static bool store_single(const window *w, float *part, double value)
{
    *part = (float)value;
    if (isinf(*part) && !isinf(value))
        return malformed(w->work, "a number is too large for single precision");
    return true;
}

static inline bool store_element(const window *w, void *element, double real, double imaginary)
{
    switch (w->block.type) {
    case STRIA_FLOAT:
        return store_single(w, element, real);
    case STRIA_COMPLEX_FLOAT:
        return store_single(w, element, real) && store_single(w, (float *)element + 1, imaginary);
    case STRIA_COMPLEX_DOUBLE:
        ((double *)element)[1] = imaginary;
        break;
    default:
        break;
    }
    *(double *)element = real;
    return true;
}

/* The columns [first, end) of a run that lie inside a window. */
typedef struct overlap {
    int64_t first, end;
} overlap;

static overlap overlap_of(const window *w, int64_t row, int64_t col, int64_t count)
{
    if (row < w->row || row >= w->row + w->block.rows)
        return (overlap){0, 0};
    return (overlap){larger(col, w->col), smaller(col + count, w->col + w->block.cols)};
}

bool store_values(const window *w, int64_t row, int64_t col, const double *values, int parts,
                  int64_t count)
{
    const overlap inside = overlap_of(w, row, col, count);
    const int64_t step = w->block.col_stride * (int64_t)stria_type_size(w->block.type);

    if (inside.first >= inside.end)
        return true;

    char *first = element_at(w->block, row - w->row, inside.first - w->col);
    values += (inside.first - col) * parts;
    for (int64_t k = 0; k < inside.end - inside.first; k++, values += parts)
        if (!store_element(w, first + k * step, values[0], parts == 2 ? values[1] : 0))
            return false;
    return true;
}

bool store_encoded(const window *w, int64_t row, int64_t col, const unsigned char *bytes,
                   encoding stored, int64_t count)
{
    enum { BATCH = 256 };
    const overlap inside = overlap_of(w, row, col, count);
    const encoding wanted = encoding_of(w->block.type);
    double values[2 * BATCH];

    if (inside.first < inside.end && w->block.col_stride == 1 && !stored.swapped &&
        stored.kind == wanted.kind && stored.size == wanted.size) {
        memcpy(element_at(w->block, row - w->row, inside.first - w->col),
               bytes + (inside.first - col) * stored.size,
               (size_t)((inside.end - inside.first) * stored.size));
        return true;
    }
    for (int64_t j = inside.first; j < inside.end; j += BATCH) {
        const int64_t length = smaller(BATCH, inside.end - j);

        if (!decode(stored, bytes + (j - col) * stored.size, length, values))
            return malformed(w->work, "a number is too large for double precision");
        if (!store_values(w, row, j, values, stored.kind == COMPLEX ? 2 : 1, length))
            return false;
    }
    return true;
}

bool add_entry(const window *w, int64_t row, int64_t col, const double value[2])
{
    const overlap inside = overlap_of(w, row, col, 1);
    double sum[2];

    if (inside.first >= inside.end)
        return true;
    if (w->list)
        return list_entry(w->list, row * w->block.row_stride + col * w->block.col_stride, value[0]);

    void *element = element_at(w->block, row - w->row, col - w->col);
    load_element(w->block.type, element, sum);
    return store_element(w, element, sum[0] + value[0], sum[1] + value[1]);
}
