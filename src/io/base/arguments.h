/* Checks of what callers pass to readers and writers. */
#ifndef STRIA_IO_BASE_ARGUMENTS_H
#define STRIA_IO_BASE_ARGUMENTS_H

#include "io/base/job.h"

/* The stated limits: the length of one dimension, and the elements of one array. */
#define LONGEST_DIMENSION (INT64_C(1) << 36)
#define MOST_ELEMENTS (INT64_C(1) << 56)

bool is_floating(stria_type type);
bool is_complex(stria_type type);
bool check_block(job *work, stria_matrix block);
bool check_limits(job *work, stria_status status, const stria_array *array);

/* Fails for more than two axes. */
bool check_is_matrix(job *work, const stria_array *array);

/* Copies between two structs that begin with their sizes; the fields that `from` lacks stay. */
bool copy_sized(job *work, const char *name, void *to, const void *from);

/* The same for a struct that the caller has filled. A field beyond those of `to` must be zero. */
bool take_sized(job *work, const char *name, void *to, const void *from);

static inline int64_t element_count(const stria_array *array)
{
    return stria_array_rows(array) * stria_array_cols(array);
}

#endif
