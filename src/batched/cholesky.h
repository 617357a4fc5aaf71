/* Cholesky of the lower triangle of each item. */
#ifndef STRIA_BATCHED_CHOLESKY_H
#define STRIA_BATCHED_CHOLESKY_H

#include "batched/request.h"
#include "batched/workspace.h"

/* For a request whose arrays are all in the back end's memory. */
void run_cholesky(const batch_work *w, const batch_request *r);

#endif
