/* How far one system of <stria/ode.h> got, or a run of <stria/cells.h>. This header includes no
 * other, so kernels can use it. */
#ifndef STRIA_OUTCOME_H
#define STRIA_OUTCOME_H

/* Whatever the outcome, the states are those of the last good step. Later releases may add
 * outcomes: any but the first two means that the end was not reached. */
typedef enum stria_outcome {
    STRIA_OUTCOME_REACHED = 0, /* it is at the time asked for */
    STRIA_OUTCOME_STOPPED = 1, /* its stop condition holds */

    /* Another call takes these further. */
    STRIA_OUTCOME_TOO_MANY_STEPS = 2,
    STRIA_OUTCOME_OUTPUT_FULL = 3,
    STRIA_OUTCOME_INTERRUPTED = 4, /* the call was cancelled */

    /* These fail again unless something is changed. */
    STRIA_OUTCOME_STEP_TOO_SMALL = 5, /* t + h is all but t, as where the solution blows up */
    STRIA_OUTCOME_NON_FINITE = 6,     /* NaN or Inf in the states or their rates */
    STRIA_OUTCOME_NO_CONVERGENCE = 7, /* Newton's iteration failed on a fixed step */
    STRIA_OUTCOME_INCONSISTENT = 8,   /* the algebraic equations failed at the start or a switch */

    /* Of coupled cells, whose states would be wrong and yet finite. */
    STRIA_OUTCOME_STEP_TOO_LONG = 9, /* a fixed step is unstable, or leaves no right digit */
    STRIA_OUTCOME_OUT_OF_RANGE = 10, /* a coordinate is too large for a sum of forces in float */

    /* A switch or an event comes again and again while the time all but stands still. */
    STRIA_OUTCOME_CHATTERING = 11
} stria_outcome;

#endif
