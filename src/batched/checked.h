/* The checked calls: the batched solver takes a first look at every item, and the checked solver a
 * second at those that it may yet mend. */
#ifndef STRIA_BATCHED_CHECKED_H
#define STRIA_BATCHED_CHECKED_H

#include "batched/run.h"

/* As run_request(), for a solve or a determinant. */
stria_status run_checked(stria_context *context, const request *r, tally *found);

#endif
