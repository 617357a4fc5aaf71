#include "base/arguments.h"

#include <inttypes.h>
#include <string.h>

/* No struct of the interface will grow past this; a larger size was never set. */
enum { LARGEST_STRUCT = 4096 };

/* Strides for which no two elements coincide and BLAS can take the matrix. */
static bool has_usable_strides(view a)
{
    if (a.rows == 1 || a.cols == 1)
        return (a.rows == 1 || a.row_stride > 0) && (a.cols == 1 || a.col_stride > 0);
    return (a.row_stride == 1 && a.col_stride >= a.rows) ||
           (a.col_stride == 1 && a.row_stride >= a.cols);
}

/* Bytes from the first element to the end of the last, or -1 if no memory is that large. */
static int64_t extent(view a)
{
    int64_t down = 0;
    int64_t across = 0;
    int64_t total = 0;

    if (__builtin_mul_overflow(a.rows - 1, a.row_stride, &down) ||
        __builtin_mul_overflow(a.cols - 1, a.col_stride, &across) ||
        __builtin_add_overflow(down, across, &total) || total >= INT64_MAX / 32)
        return -1;
    return (total + 1) * element_size(a);
}

bool check_matrix(stria_context *context, const char *name, view a)
{
    if (!stria_type_size(a.type) || a.type == STRIA_INT64)
        return reject(context, "%s: type %d is not a floating type", name, (int)a.type);
    if (a.rows < 0 || a.cols < 0)
        return reject(context, "%s: the size %" PRId64 " x %" PRId64 " is negative", name, a.rows,
                      a.cols);
    if (is_empty(a))
        return true;
    if (!a.data)
        return reject(context, "%s: data is NULL", name);
    if (!has_usable_strides(a))
        return reject(context,
                      "%s: strides (%" PRId64 ", %" PRId64 ") do not suit %" PRId64 " x %" PRId64
                      ": one must be 1, and the leading dimension at least a line's length",
                      name, a.row_stride, a.col_stride, a.rows, a.cols);
    if (extent(a) < 0)
        return reject(context, "%s: its size and strides exceed any address space", name);
    return true;
}

bool check_sized(stria_context *context, const char *name, const void *sized)
{
    if (!sized)
        return reject(context, "%s is NULL", name);

    const size_t size = *(const size_t *)sized;
    if (size < sizeof size || size > LARGEST_STRUCT)
        return reject(context, "%s.size is %zu: set it to the size of the struct", name, size);
    return true;
}

void store_sized(void *to, const void *from)
{
    const size_t capacity = *(const size_t *)to;
    const size_t size = *(const size_t *)from;

    memcpy(to, from, capacity < size ? capacity : size);
    *(size_t *)to = capacity;
}

bool take_sized(stria_context *context, const char *name, void *to, const void *from)
{
    if (!check_sized(context, name, from))
        return false;
    for (size_t i = *(const size_t *)to; i < *(const size_t *)from; i++)
        if (((const unsigned char *)from)[i])
            return reject(context, "%s sets a field that Stria %s does not have", name,
                          stria_version());
    store_sized(to, from);
    return true;
}
