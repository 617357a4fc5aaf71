/* What `stria ode` works on, and its parts. */
#ifndef STRIA_CLI_ODE_STUDY_H
#define STRIA_CLI_ODE_STUDY_H

#include "cli/numbers.h"
#include "cli/symbols.h"
#include "cli/trajectory.h"

typedef struct study {
    run *run;
    const stepper_words *words;
    stria_model *model;
    stria_ode_options options;
    double *tolerances; /* rtol for each state, then atol */
    double to;
    numbers times;
    stria_matrix parameters, start, states; /* row-major, a row a system */
    stria_ode *ode;
    stria_ode_report report;
    const char *drawn; /* the path of --plot, if there was something to draw */
} study;

/* systems.c: the options, and each system's parameters and starting states. */
stria_status read_stepper_options(study *s);
stria_status make_systems(study *s);

/* sampling.c: advances the systems, writing their samples. The caller commits the file. */
stria_status advance_with_trajectory(study *s, trajectory *file);

/* plot.c */
stria_status check_plot(study *s);
stria_status write_plot(study *s);

#endif
