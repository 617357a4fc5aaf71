/* What expressions do as some of the states go to zero together. */
#ifndef STRIA_DYNAMICS_MODEL_LIMITS_H
#define STRIA_DYNAMICS_MODEL_LIMITS_H

#include "dynamics/model/graph.h"

/* From the least promising on. */
typedef enum limit {
    SINGULAR, /* it may be infinite */
    FINITE,
    ROOT,  /* it vanishes as sqrt(y) does, so a state can reach zero in a finite time */
    FACTOR /* it vanishes as fast as y */
} limit;

typedef struct behaviour {
    limit limit;
    bool reads_own, reads_others; /* one of those states; t or another state */
    bool has_varying_gain;        /* one of its terms reads both */
} behaviour;

typedef struct vanishing_states {
    const bool *is_member; /* by state */
    bool with_forcing;     /* terms that read t and no state vanish too, as a pulse does */
} vanishing_states;

/* Fills `known` for the first `count` nodes. */
void find_limits(const graph *g, int count, vanishing_states states, behaviour *known);

#endif
