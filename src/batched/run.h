/* Runs a valid request: picks the device, and streams the items through it. */
#ifndef STRIA_BATCHED_RUN_H
#define STRIA_BATCHED_RUN_H

#include "batched/request.h"

/* Of arguments between two reports of progress, and on a GPU at once. */
enum { PIECE_BYTES = 256 << 20 };

typedef struct tally {
    stria_device device;
    int64_t failures, first_failure; /* as in stria_batch_report */
    int32_t first_info;
} tally;

/* Adds the `count` items whose first has the index `offset`. */
void count_failures(tally *found, const int32_t *info, int64_t count, int64_t offset);

stria_status choose_engine(stria_context *context, const request *r, backend **engine);

stria_status run_request(stria_context *context, const request *r, tally *found);

/* As stria_batch_reserve(). */
stria_status reserve_on_gpu(stria_context *context);

#endif
