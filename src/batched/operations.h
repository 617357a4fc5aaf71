/* The table of backend/batched.h as drivers call it: nothing runs after an error, and the profile
 * has each operation's time. */
#ifndef STRIA_BATCHED_OPERATIONS_H
#define STRIA_BATCHED_OPERATIONS_H

#include "backend/batched.h"

int64_t largest_item(queue q, stria_type type);
void solve_items(queue q, batched_job job);
void solve_tridiagonal(queue q, tridiagonal_job job);
void potrf_items(queue q, batch a, int32_t *info);
void postprocess(queue q, postprocess_job task);
void retry_items(queue q, retry_job job);
void count_failures(queue q, const int32_t *info, int64_t count, failure_keys *found,
                    int32_t *failed);
void getrf_side_by_side(queue q, batch a, int64_t *pivots, bool pivoting);
void getrs_side_by_side(queue q, bool transposed, batch lu, const int64_t *pivots, batch x);
void copy_items(queue q, batch from, batch to, bool square);

#endif
