/* Runs a checked request: picks the device, and streams the items through it. */
#ifndef STRIA_BATCHED_RUN_H
#define STRIA_BATCHED_RUN_H

#include "batched/request.h"

typedef struct tally {
    stria_device device;
    int64_t failures, first_failure; /* as in stria_batch_report */
    int32_t first_info;
} tally;

stria_status run_request(stria_context *context, const request *r, tally *found);

/* As stria_batch_reserve(). */
stria_status reserve_on_gpu(stria_context *context);

#endif
