/* A matrix with its factors and all that is known of it: the state behind <stria/solve.h>. */
#ifndef STRIA_SOLVE_LINEAR_SYSTEM_H
#define STRIA_SOLVE_LINEAR_SYSTEM_H

#include "out_of_core/plan.h"
#include "solve/accuracy/certificate.h"
#include "solve/saving.h"
#include "solve/stored_operator.h"
#include "stria/solve.h"

typedef enum factor_state {
    FACTORS_ABSENT, /* also after a failure */
    FACTORS_QUEUED, /* they may be used, but have yet to be accepted */
    FACTORS_ACCEPTED
} factor_state;

typedef struct linear_system {
    queue q; /* the main queue of the back end that holds it */
    workspace memory;
    pipeline pipe;
    problem needs;
    memory_plan plan;

    scaled_system scaled; /* what accuracy/ works on */
    method_set methods;
    bool wants_mixed;
    size_t earlier_notes; /* the length of the report's `fallback` before any factoring */
    factor_state state;
    certification test; /* of queued factors */

    stored_matrix matrix;
    store stored_factors; /* out of core */
    saving saved;

    stria_report report; /* the diagnostics of the matrix and its factors */
} linear_system;

/* What decides the status of a call. */
typedef struct solve_outcome {
    stria_report report;
    double likely_error; /* of the answer, from its residual and one rounding of the data; or 0 */
    bool underflows;     /* whether a column of the answer is too small for its type */
} solve_outcome;

#endif
