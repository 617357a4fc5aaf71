#include "io/common/window.h"

#include "io/common/arguments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void *element_at(stria_matrix a, int64_t row, int64_t col)
{
    return (char *)a.data + (row * a.row_stride + col * a.col_stride) * element_size(a);
}

stria_matrix packed_in(void *data, stria_type type, int64_t rows, int64_t cols, stria_order order)
{
    return order == STRIA_ORDER_COLUMNS ? packed(data, type, rows, cols)
                                        : stria_view(data, type, rows, cols, greatest(cols, 1), 1);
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

stria_matrix as_lines(stria_matrix a, stria_order order)
{
    return order == STRIA_ORDER_COLUMNS ? transposed(a) : a;
}

window along_lines(window w, stria_order order)
{
    if (order != STRIA_ORDER_COLUMNS)
        return w;
    return (window){w.call, transposed(w.block), w.col, w.row, w.list};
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
    value[1] = 0;
    for (int k = 0; k <= (int)is_complex(type); k++)
        value[k] = is_single(type) ? ((const float *)element)[k] : ((const double *)element)[k];
}

static bool store_single(const window *w, float *part, double value)
{
    *part = (float)value;
    if (isinf(*part) && !isinf(value))
        return malformed(w->call, "a number is too large for single precision");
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

/* The columns of a run that lie inside a window. */
static span overlap_of(const window *w, int64_t row, int64_t col, int64_t count)
{
    if (row < w->row || row >= w->row + w->block.rows)
        return between(0, 0);
    return between(greatest(col, w->col), least(col + count, w->col + w->block.cols));
}

bool store_values(const window *w, int64_t row, int64_t col, const double *values, int parts,
                  int64_t count)
{
    const span inside = overlap_of(w, row, col, count);
    const int64_t step = w->block.col_stride * element_size(w->block);

    if (length(inside) == 0)
        return true;

    char *first = element_at(w->block, row - w->row, inside.begin - w->col);
    values += (inside.begin - col) * parts;
    for (int64_t k = 0; k < length(inside); k++, values += parts)
        if (!store_element(w, first + k * step, values[0], parts == 2 ? values[1] : 0))
            return false;
    return true;
}

bool store_encoded(const window *w, int64_t row, int64_t col, const unsigned char *bytes,
                   dtype stored, int64_t count)
{
    enum { BATCH = 256 };
    const span inside = overlap_of(w, row, col, count);
    double values[2 * BATCH];

    if (length(inside) > 0 && w->block.col_stride == 1 && is_native(stored, w->block.type)) {
        memcpy(element_at(w->block, row - w->row, inside.begin - w->col),
               bytes + (inside.begin - col) * stored.size, (size_t)(length(inside) * stored.size));
        return true;
    }
    for (int64_t j = inside.begin; j < inside.end; j += BATCH) {
        const int64_t batch = least(BATCH, inside.end - j);

        if (!decode(stored, bytes + (j - col) * stored.size, batch, values))
            return malformed(w->call, "a number is too large for double precision");
        if (!store_values(w, row, j, values, stored.kind == COMPLEX ? 2 : 1, batch))
            return false;
    }
    return true;
}

static bool grow(entry_list *list)
{
    const int64_t more = greatest(list->capacity / 2, 1024);
    const bool fits = more * (int64_t)sizeof(entry) <=
                      stria_available_memory(list->call->context, STRIA_DEVICE_CPU);
    entry *items =
        fits ? realloc(list->items, (size_t)(list->capacity + more) * sizeof(entry)) : NULL;

    if (!items)
        return fail(list->call, STRIA_OUT_OF_MEMORY, "out of memory after %" PRId64 " entries",
                    list->count);
    list->items = items;
    list->capacity += more;
    return true;
}

bool list_entry(entry_list *list, int64_t place, double value)
{
    if (value == 0)
        return true;
    if (list->count == list->capacity && !grow(list))
        return false;
    list->items[list->count++] = (entry){place, value};
    return true;
}

bool add_entry(const window *w, int64_t row, int64_t col, const double value[2])
{
    const span inside = overlap_of(w, row, col, 1);
    double sum[2];

    if (length(inside) == 0)
        return true;
    if (w->list)
        return list_entry(w->list, row * w->block.row_stride + col * w->block.col_stride, value[0]);

    void *element = element_at(w->block, row - w->row, col - w->col);
    load_element(w->block.type, element, sum);
    return store_element(w, element, sum[0] + value[0], sum[1] + value[1]);
}
