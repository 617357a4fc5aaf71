/* Runs a valid request: picks the device, and streams the items through it. */
#ifndef STRIA_BATCHED_RUN_H
#define STRIA_BATCHED_RUN_H

#include "batched/tally.h"

stria_status run_request(stria_context *context, const batch_request *r, tally *found);

/* As stria_batch_reserve(). */
stria_status reserve_on_gpu(stria_context *context);

#endif
