/* The dense tasks, for a request whose arrays are all in the back end's memory. */
#ifndef STRIA_BATCHED_DENSE_H
#define STRIA_BATCHED_DENSE_H

#include "batched/workspace.h"

typedef struct batch_work {
    queue q;
    batch_memory *memory;
    const stria_options *options;
} batch_work;

/* Whether the request is job_of() it and no more. */
bool is_one_job(const request *r);
batched_job job_of(const request *r);

/* Whether X is B, or is reached by pointers that might be B's. */
bool may_overwrite_b(const request *r);

void run_dense(const batch_work *w, const request *r);

/* large.c: the items of a job that are too large for the back end's `solve`. */
void solve_large_items(const batch_work *w, const batched_job *job);

/* Takes all the memory that run_dense() needs for figures, unless one item needs more. */
void reserve_figures(backend *engine, batch_memory *memory);

#endif
