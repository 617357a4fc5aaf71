/* The size of the next step, from the error of the last. It knows no integrator. */
#ifndef STRIA_DYNAMICS_COMMON_SHARED_CONTROLLER_H
#define STRIA_DYNAMICS_COMMON_SHARED_CONTROLLER_H

#include "dynamics/common/shared/portable.h"

#define SAFETY 0.9F
#define LEAST_GROWTH 0.2F
#define MOST_GROWTH 6.0F

/* A few roundings of the time, relative to it. No step may be shorter. */
#define TIME_RESOLUTION 0x1p-50

/* All that it remembers, which a checkpoint must keep. It starts as zeros, but for `step`. */
typedef struct step_controller {
    double step;       /* the next one to try */
    double last_step;  /* the last accepted one, or 0; negative once another has been rejected */
    double last_error; /* its error, if the rule is predictive */
} step_controller;

/* A step that was tried. */
typedef struct step_trial {
    double size;
    float error;  /* in units of the tolerance; NaN if the step gave no result */
    int order;    /* the power of the size in that error */
    bool was_cut; /* it was shortened to land on a given time */

    /* Gustafsson's predictive rule also follows the trend from the step before. That saves most
     * rejections where a stiff solution is about to turn. */
    bool predictive;
} step_trial;

SHARED bool is_acceptable(float error)
{
    return error <= 1;
}

/* Sets the next step: h <- h SAFETY error^(-1 / order), within limits. */
SHARED void adapt_step(step_controller *c, step_trial trial)
{
    const bool accepted = is_acceptable(trial.error);
    const float power = -1 / (float)trial.order;
    const float error = trial.error < 1e-10F ? 1e-10F : trial.error;
    const float most = c->last_step < 0 ? 1 : MOST_GROWTH;
    float growth = SAFETY * rough_exp2(power * rough_log2(error));

    if (accepted && c->last_step != 0 && trial.predictive) {
        const float trend =
            (float)rough_quotient(trial.size, fabs(c->last_step)) *
            rough_exp2(power * rough_log2(rough_quotient(error, (float)c->last_error)));
        growth *= trend < 1 ? trend : 1;
    }
    growth = clamped(growth, LEAST_GROWTH, most);

    if (!accepted) {
        c->step = trial.size * growth;
        c->last_step = -fabs(c->last_step);
    } else if (trial.was_cut && error < 0.5F) {
        /* It says little about the step that could have been taken. */
        c->step = fmax(c->step, trial.size * growth);
        c->last_step = 0;
    } else {
        c->step = trial.size * growth;
        c->last_step = trial.size;
        if (trial.predictive)
            c->last_error = error > 0.01F ? error : 0.01F;
    }
}

#endif
