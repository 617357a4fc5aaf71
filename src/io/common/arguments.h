/* Checks of arrays, and of what callers pass to readers and writers. */
#ifndef STRIA_IO_COMMON_ARGUMENTS_H
#define STRIA_IO_COMMON_ARGUMENTS_H

#include "base/arguments.h"
#include "io/common/call.h"

/* The stated limits: the length of one dimension, and the elements of one array. */
#define LONGEST_DIMENSION (INT64_C(1) << 36)
#define MOST_ELEMENTS (INT64_C(1) << 56)

bool check_limits(file_call *call, stria_status status, const stria_array *array);

/* Fails for more than two axes. */
bool check_is_matrix(file_call *call, const stria_array *array);

/* Passes the result of a check of base/arguments.h on to the call. */
static inline bool passes(file_call *call, bool is_sound)
{
    return is_sound || fail(call, STRIA_BAD_ARGUMENT, "%s", stria_message(call->context));
}

/* Fills as much of the caller's struct as its size allows. */
static inline bool copy_sized(file_call *call, const char *name, void *to, const void *from)
{
    if (!passes(call, check_sized(call->context, name, to)))
        return false;
    store_sized(to, from);
    return true;
}

static inline bool is_floating(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_DOUBLE || is_complex(type);
}

static inline int64_t element_count(const stria_array *array)
{
    return stria_array_rows(array) * stria_array_cols(array);
}

#endif
