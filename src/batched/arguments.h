/* The checks of a request. Each sets a message that names the argument at fault. */
#ifndef STRIA_BATCHED_ARGUMENTS_H
#define STRIA_BATCHED_ARGUMENTS_H

#include "batched/request.h"

/* Types, shapes, strides and overlaps. It hands the sizes of `a` to the other batches. */
bool check_request(stria_context *context, batch_request *r);

/* Finds out where each argument lives, and checks the pointers, sizes and pivots that are in host
 * memory. */
stria_status locate_request(stria_context *context, batch_request *r);

#endif
