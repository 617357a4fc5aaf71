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

/* A set of signs. */
enum { POSITIVE = 1, NEGATIVE = 2, EITHER_SIGN = POSITIVE | NEGATIVE };

enum { NO_STATE = -1, SEVERAL_STATES = -2 };

typedef struct behaviour {
    limit limit;
    int own;               /* which of those states it reads */
    bool reads_others;     /* t or another state */
    bool has_varying_gain; /* in some term, one of those states meets t or any other state */

    /* If all inputs are positive: the signs of its value, and of its terms with a FACTOR. */
    int signs, gain_signs;
} behaviour;

typedef struct vanishing_states {
    const bool *is_member; /* by state */
    bool with_forcing;     /* terms that read t and no state vanish too, as a pulse does */
} vanishing_states;

/* Fills `known` for the first `count` nodes. */
void find_limits(const graph *g, int count, vanishing_states states, behaviour *known);

#endif
