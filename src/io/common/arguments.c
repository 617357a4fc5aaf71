#include "io/common/arguments.h"

bool check_limits(file_call *call, stria_status status, const stria_array *array)
{
    const int64_t *lengths = array->shape;
    int64_t elements = 1;

    for (int i = 0; i < array->axes; i++) {
        if (lengths[i] < 0)
            return fail(call, status, "a length of %" PRId64 " is negative", lengths[i]);
        if (lengths[i] > LONGEST_DIMENSION)
            return fail(call, status, "a length of %" PRId64 " is beyond the limit of 2^36",
                        lengths[i]);
        if (lengths[i] > MOST_ELEMENTS / elements)
            return fail(call, status, "the array has more than the limit of 2^56 elements");
        elements *= greatest(lengths[i], 1);
    }
    return true;
}

bool check_is_matrix(file_call *call, const stria_array *array)
{
    return array->axes <= 2 ||
           malformed(call, "the array has %d axes, and so is not a matrix", array->axes);
}
