/* Counts the failed items of a call where their `info` is, so that only the result is downloaded.
 */
#ifndef STRIA_BATCHED_TALLY_H
#define STRIA_BATCHED_TALLY_H

#include "batched/workspace.h"

typedef struct failed_item {
    int64_t index; /* -1 for none */
    int32_t info;
} failed_item;

/* As in stria_batch_report. */
typedef struct tally {
    stria_device device;
    int64_t failures;
    failed_item first, gravest;
} tally;

static inline tally empty_tally(stria_device device)
{
    return (tally){device, 0, {-1, 0}, {-1, 0}};
}

/* `before` with the entries of `info` added, the first of which has the index `offset`. It waits.
 * Unless `failed` is NULL, it gets the places of the failures in `info`, in the back end's memory.
 */
tally add_failures(const batch_work *w, tally before, batch info, int64_t offset, int32_t *failed);

#endif
