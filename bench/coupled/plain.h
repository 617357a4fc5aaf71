/* The example models of coupled cells, at their default parameters, as the loops that one would
 * write by hand for a single thread. The tests take them as references, too. */
#ifndef STRIA_BENCH_COUPLED_PLAIN_H
#define STRIA_BENCH_COUPLED_PLAIN_H

#include <stria/cells.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A random network in which each node has this many edges coming in. */
enum { DEGREE = 20 };

typedef struct plain_run {
    int64_t shape[3], cells; /* an axis that is missing has a length of 1 */
    double spacing[3], step;
    int64_t steps; /* taken so far */

    /* State k of cell i is element k * cells + i: a float for the bodies, and else a double. A step
     * may exchange the two arrays. */
    void *states, *spare;

    const double *mask; /* of the waves */
    stria_edges edges;  /* of the columns, sorted by receiver */
    double sigma;       /* their noise */
} plain_run;

typedef void plain_step_fn(plain_run *run);

plain_step_fn step_advection, step_acoustic, step_waves;
plain_step_fn step_brusselator; /* by ARS(2,2,2); `spare` has twice the room of `states` */
plain_step_fn step_columns;     /* by drift-implicit Euler-Maruyama */
plain_step_fn step_bodies;      /* by Verlet's method */

/* False if memory ran out. Either way the caller ends with free_edges(). */
bool make_edges(int64_t nodes, stria_edges *edges);
void free_edges(stria_edges *edges);

#ifdef __cplusplus
}
#endif

#endif
