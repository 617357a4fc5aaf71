/* The look-ahead schedule of every right-looking factorization. It has no element type, knows no
 * device, and leaves the arithmetic to the factorization:
 *
 *   panel queue    | factor k | update k+1 | factor k+1 | update k+2 | factor k+2 | ...
 *   update queue              | update the rest with k  | update the rest with k+1 | ...
 *
 * On a CPU, all the columns that remain are one last stripe as soon as the cores' caches can hold
 * them. That is factored in narrow stripes by a wavefront: each stripe stays with one thread, which
 * applies the panels to it as they are finished, and then factors it.
 */
#ifndef STRIA_FACTOR_SCHEDULE_H
#define STRIA_FACTOR_SCHEDULE_H

#include "backend/backend.h"

/* All zeros is the default. */
typedef struct schedule_policy {
    int64_t
        stripe_width; /* columns in a panel; by default the back end's choice, stripe by stripe */
    int depth;        /* stripes that the panel queue updates itself; by default one */
    gemm_kind gemm;   /* of the updates */
} schedule_policy;

typedef struct schedule {
    view a; /* min(m, n) of its columns are factored, and all are updated */
    schedule_policy policy;
    const stria_options *options; /* for the progress callback */
    bool has_slow_panels;         /* they search for pivots, so the update makes way for them */

    /* Factors a stripe, which has had all its updates, from its diagonal down. */
    void (*factor_panel)(const struct schedule *s, queue q, span panel);

    /* Applies a factored panel to the columns in `range`, which lie to its right. */
    void (*update_columns)(const struct schedule *s, queue q, span panel, span range);

    /* Optional: may change the columns left of the panel, which no update reads any more. */
    void (*finish_panel)(const struct schedule *s, queue q, span panel);

    /* Optional: the same for several panels and the columns in `range`. A wavefront needs it. */
    void (*update_left)(const struct schedule *s, queue q, span panels, span range);

    const void *factorization; /* for those four, which get no empty range */
} schedule;

/* Queues the factorization; it is complete for what follows on `q`, the main queue. */
void factor_with_look_ahead(queue q, const schedule *s);

/* The stripe that starts at column `begin`; it is empty when all are factored. */
span stripe_at(const schedule *s, backend *engine, int64_t begin);

/* The width of a stripe for work that has less to update than a factorization of `a`, or that
 * wastes more on a wide one: 0, unless even so there is enough for int8 products. */
int64_t narrower_int8_stripe(backend *engine, view a);

/* Real operations in Gaussian elimination of `a`. Cholesky takes half as many, and QR twice. */
double elimination_flops(view a);

#endif
