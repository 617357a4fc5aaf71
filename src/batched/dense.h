/* The dense tasks, for a request whose arrays are all in the back end's memory. */
#ifndef STRIA_BATCHED_DENSE_H
#define STRIA_BATCHED_DENSE_H

#include "batched/workspace.h"

/* Whether the request is job_of() it and no more. */
bool is_one_job(const batch_request *r);
batched_job job_of(const batch_request *r);

/* Whether X is B, or is reached by pointers that might be B's. */
bool may_overwrite_b(const batch_request *r);

void run_dense(const batch_work *w, const batch_request *r);

/* large.c: the items of a job that are too large for the back end's `solve`. Unless it is NULL,
 * `rcond` gets the estimates that the job's checks make. */
void solve_large_items(const batch_work *w, const batched_job *job, double *rcond);

/* Takes all the memory that run_dense() needs for diagnostics, unless one item needs more. */
void reserve_diagnostics(backend *engine, batch_memory *memory);

#endif
