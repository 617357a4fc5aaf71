#include "io/base/arguments.h"

#include <string.h>

bool is_floating(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_DOUBLE || is_complex(type);
}

bool is_complex(stria_type type)
{
    return type == STRIA_COMPLEX_FLOAT || type == STRIA_COMPLEX_DOUBLE;
}

static bool has_distinct_elements(stria_matrix a)
{
    if (a.rows == 1 || a.cols == 1)
        return (a.rows == 1 || a.row_stride > 0) && (a.cols == 1 || a.col_stride > 0);
    return a.row_stride == 1 ? a.col_stride >= a.rows : a.col_stride == 1 && a.row_stride >= a.cols;
}

bool check_block(job *work, stria_matrix block)
{
    if (!is_floating(block.type))
        return fail(work, STRIA_BAD_ARGUMENT, "the matrix's type %d is not a floating type",
                    (int)block.type);
    if (block.rows < 0 || block.cols < 0)
        return fail(work, STRIA_BAD_ARGUMENT, "the matrix has a negative size");
    if (block.rows == 0 || block.cols == 0)
        return true;
    if (!block.data)
        return fail(work, STRIA_BAD_ARGUMENT, "the matrix's data is NULL");
    if (!has_distinct_elements(block))
        return fail(work, STRIA_BAD_ARGUMENT,
                    "the matrix's strides (%" PRId64 ", %" PRId64 ") do not suit its size",
                    block.row_stride, block.col_stride);
    return true;
}

bool check_limits(job *work, stria_status status, const stria_array *array)
{
    const int64_t *lengths = array->shape;
    int64_t elements = 1;

    for (int i = 0; i < array->axes; i++) {
        if (lengths[i] < 0)
            return fail(work, status, "a length of %" PRId64 " is negative", lengths[i]);
        if (lengths[i] > LONGEST_DIMENSION)
            return fail(work, status, "a length of %" PRId64 " is beyond the limit of 2^36",
                        lengths[i]);
        if (lengths[i] > MOST_ELEMENTS / elements)
            return fail(work, status, "the array has more than the limit of 2^56 elements");
        elements *= larger(lengths[i], 1);
    }
    return true;
}

bool check_is_matrix(job *work, const stria_array *array)
{
    return array->axes <= 2 ||
           malformed(work, "the array has %d axes, and so is not a matrix", array->axes);
}

bool copy_sized(job *work, const char *name, void *to, const void *from)
{
    enum { LARGEST_STRUCT = 4096, HEAD = sizeof(size_t) };

    if (!to || !from)
        return fail(work, STRIA_BAD_ARGUMENT, "%s is NULL", name);

    const size_t room = *(const size_t *)to;
    const size_t size = *(const size_t *)from;
    if (room < HEAD || size < HEAD || room > LARGEST_STRUCT || size > LARGEST_STRUCT)
        return fail(work, STRIA_BAD_ARGUMENT, "%s.size must be the size of the struct", name);
    memcpy((char *)to + HEAD, (const char *)from + HEAD, (room < size ? room : size) - HEAD);
    return true;
}

bool take_sized(job *work, const char *name, void *to, const void *from)
{
    if (!copy_sized(work, name, to, from))
        return false;
    for (size_t i = *(const size_t *)to; i < *(const size_t *)from; i++)
        if (((const unsigned char *)from)[i])
            return fail(work, STRIA_BAD_ARGUMENT, "%s sets a field that Stria %s does not have",
                        name, stria_version());
    return true;
}
