/* What `stria ode` works on, and its parts. */
#ifndef STRIA_CLI_ODE_STUDY_H
#define STRIA_CLI_ODE_STUDY_H

#include "cli/numbers.h"
#include "cli/symbols.h"
#include "cli/trajectory.h"

typedef struct study {
    run *run;
    const stepper_flags *flags;
    stria_model *model;
    stria_ode_options options;
    double to;
    numbers times;
    stria_matrix parameters, start, states; /* row-major, a row a system */
    state_list kept;                        /* the columns of the results */
    state_list shown;                       /* and those of --plot */
    stria_matrix results;                   /* the kept columns at the end */
    stria_ode *ode;
    stria_ode_report report;
    const char *drawn; /* the path of --plot, if there was something to draw */
} study;

/* A row for each point. The rows of `parameters` are taken in turn. */
typedef struct sample_points {
    stria_matrix times, states, parameters;
} sample_points;

/* sampling.c: `values` has a row for each point, and a column for each that is chosen. */
stria_status fill_columns(stria_context *context, const study *s, state_list chosen,
                          sample_points at, stria_matrix values);

/* systems.c: replaces the model by one with the values of each --table. */
void read_tables(study *s);

/* systems.c: the options, and each system's parameters and starting states. */
void read_stepper_options(study *s);
void make_systems(study *s);

/* sampling.c: advances the systems, writing their samples, and sets the run's outcome. The caller
 * commits the file. */
trajectory *advance_with_trajectory(study *s);

/* plot.c */
void write_plot(study *s);

#endif
