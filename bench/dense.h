/* One random dense system, and measuring either side on it. */
#ifndef STRIA_BENCH_DENSE_H
#define STRIA_BENCH_DENSE_H

#include "bench.h"

typedef struct dense_problem {
    const bench_case *c;
    result *out;
    dense_system system;
    entries a_entries, b_entries;
    const peer_routine *peer; /* the one being measured */
    void *extra;              /* the family's own */
} dense_problem;

/* Each function takes the problem. After `run`, and `finish` unless that is NULL, x is the answer.
 */
typedef struct dense_side {
    void (*prepare)(void *problem);
    bool (*run)(void *problem);
    bool (*finish)(void *problem);
    bool once; /* for a peer that is slow and far from the best: one timed run will do */
} dense_side;

/* Allocates the system, with no pivoting a diagonally dominant one. Close it even if this fails. */
bool open_problem(dense_problem *p, const bench_case *c, result *out, bool pivoting);
void close_problem(dense_problem *p);

/* The same with no memory for A. */
bool open_sides(dense_problem *p, const bench_case *c, result *out, bool pivoting);

/* A measurement with the backward error of the present x. */
measurement judge_answer(const dense_problem *p, const char *name, double seconds);

/* Writes b and x = b; the second writes A too. */
void generate_right_side(void *problem);
void generate_system(void *problem);

/* Notes the context's message unless `status` is STRIA_OK. */
bool succeeded(dense_problem *p, stria_status status);

/* Steps for a side: ours, and the present peer's. */
bool our_factor(void *problem);
bool our_substitute(void *problem);
bool our_cholesky(void *problem);
bool our_cholesky_solve(void *problem);
bool run_peer(void *problem);

/* Applies the command line's options and these, then fills in our half of the result. */
void measure_ours(dense_problem *p, dense_side side, stria_precision precision, bool condition);

/* Makes `routine` the baseline if its answer is right and it is the fastest so far. */
void measure_peer(dense_problem *p, dense_side side, const peer_routine *routine);

/* What `flops` would take in cuBLAS's products of the case's size and type, or NaN. */
double ceiling_seconds(const bench_case *c, double flops);

#endif
