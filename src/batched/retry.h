/* The second attempt of a checked call, at the items that its first pass has flagged. */
#ifndef STRIA_BATCHED_RETRY_H
#define STRIA_BATCHED_RETRY_H

#include "batched/workspace.h"

/* `r` is in the back end's memory, with a B that X has left intact, and so are the `failures`
 * indices in `failed`. */
void retry_failures(const batch_work *w, const batch_request *r, const int32_t *failed,
                    int64_t failures);

/* retry_large.c: gives item t, which has n rows, to stria_solve(). */
void retry_large_item(const batch_work *w, const batch_request *r, int64_t t, int64_t n);

#endif
