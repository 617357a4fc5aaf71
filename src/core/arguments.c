#include "core/arguments.h"

#include <inttypes.h>
#include <string.h>

/* No struct of the interface will grow past this; a larger size was never set. */
enum { LARGEST_STRUCT = 4096 };

const char *type_name(stria_type type)
{
    static const char *const names[] = {
        [STRIA_FLOAT] = "float",
        [STRIA_DOUBLE] = "double",
        [STRIA_COMPLEX_FLOAT] = "complex float",
        [STRIA_COMPLEX_DOUBLE] = "complex double",
        [STRIA_INT64] = "int64",
    };
    return stria_type_size(type) ? names[type] : "unknown";
}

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

bool check_square(stria_context *context, const char *name, view a)
{
    if (!check_matrix(context, name, a))
        return false;
    if (a.rows != a.cols)
        return reject(context, "%s is %" PRId64 " x %" PRId64 ", not square", name, a.rows, a.cols);
    return true;
}

bool check_right_side(stria_context *context, const char *name, view b, view a)
{
    if (!check_matrix(context, name, b))
        return false;
    if (b.type != a.type)
        return reject(context, "%s is %s, but the matrix is %s", name, type_name(b.type),
                      type_name(a.type));
    if (b.rows != a.rows)
        return reject(context, "%s has %" PRId64 " rows, but the matrix has %" PRId64, name, b.rows,
                      a.rows);
    return true;
}

bool check_operation(stria_context *context, stria_operation operation)
{
    if ((unsigned)operation > STRIA_CONJUGATE_TRANSPOSE)
        return reject(context, "operation cannot be %d", (int)operation);
    return true;
}

/* A view as `count` runs of `length` bytes, `step` apart. */
typedef struct runs {
    int64_t first, length, step, count;
} runs;

static runs runs_of(view a)
{
    if (!is_column_major(a))
        a = transposed(a);
    return (runs){(int64_t)(uintptr_t)a.data, a.rows * element_size(a),
                  leading_dimension(a) * element_size(a), a.cols};
}

/* Blocks of one array, such as those of [A | B], may interleave without sharing an element. */
static bool overlap(runs a, runs b)
{
    if (a.first + a.count * a.step <= b.first || b.first + b.count * b.step <= a.first)
        return false;
    for (int64_t i = 0; i < a.count; i++) {
        const int64_t begin = a.first + i * a.step - b.first;
        const int64_t next = begin < b.length ? 0 : (begin - b.length) / b.step + 1;

        /* `next` is the first run of b that ends after this run of a begins. */
        if (next < b.count && next * b.step < begin + a.length)
            return true;
    }
    return false;
}

bool check_apart(stria_context *context, const char *a_name, view a, const char *b_name, view b)
{
    if (!is_empty(a) && !is_empty(b) && overlap(runs_of(a), runs_of(b)))
        return reject(context, "%s overlaps %s", a_name, b_name);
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
    const size_t room = *(const size_t *)to;
    const size_t size = *(const size_t *)from;

    memcpy(to, from, room < size ? room : size);
    *(size_t *)to = room;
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
