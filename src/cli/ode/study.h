/* What `stria ode` works on, and its parts. */
#ifndef STRIA_CLI_ODE_STUDY_H
#define STRIA_CLI_ODE_STUDY_H

#include "cli/numbers.h"

typedef struct study {
    run *run;
    const ode_words *words;
    stria_model *model;
    stria_ode_options options;
    double *tolerances; /* rtol for each state, then atol */
    double to;
    numbers times;
    stria_matrix parameters, start, states; /* row-major, a row a system */
    stria_ode *ode;
    stria_ode_report report;
} study;

/* systems.c: the options, and each system's parameters and starting states. */
stria_status read_stepper_options(study *s);
stria_status make_systems(study *s);

/* The index of the state or parameter whose name is the first `length` bytes of `name`, or -1. */
int64_t find_symbol(const study *s, stria_symbol_kind kind, const char *name, size_t length);

/* trajectory.c: advances the systems, writing their samples. The caller commits `*writer`. */
stria_status advance_with_trajectory(study *s, stria_writer **writer);

/* plot.c */
stria_status check_plot(study *s);
stria_status write_plot(study *s);

/* Whether a call of the stepper has left results to write. */
static inline bool has_results(stria_status status)
{
    return status == STRIA_OK || status == STRIA_UNFINISHED;
}

#endif
