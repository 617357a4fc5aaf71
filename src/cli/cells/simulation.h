/* What `stria cells` works on, and its parts. */
#ifndef STRIA_CLI_CELLS_SIMULATION_H
#define STRIA_CLI_CELLS_SIMULATION_H

#include "cli/numbers.h"
#include "cli/symbols.h"
#include "cli/trajectory.h"

typedef struct simulation {
    run *run;
    const stepper_flags *flags;
    stria_model *model;
    stria_cells_options options;
    int axes; /* of the cells: 1 for a network */
    int64_t cells;
    stria_cells *stepper;
    state_list kept; /* the states that -o and --trajectory hold */
    stria_array final_states;

    int64_t first_step, steps; /* before this run; and in it, or INT64_MAX if they are not known */
    double from, to;           /* the second is infinite with --steps */
    numbers times;             /* of --times */
    const char *saved;         /* the path of --save, once the last state is there */
    stria_cells_report report; /* of the last call, with the sums of all */
} simulation;

/* setup.c: from the command line to a stepper that is ready for its first step. */
void prepare_stepper(simulation *s);

/* fields.c */
void apply_settings(simulation *s);

/* Takes the number of cells from the first --set that names a file, if there is one. */
void infer_shape(simulation *s);

/* A column in host memory, of the stepper's type. */
stria_matrix fetch_symbol(const simulation *s, stria_symbol_kind kind, int64_t index);

/* The same for a state, with NaN outside the mask. */
stria_matrix fetch_masked(const simulation *s, int64_t state);

/* Refuses a mask that leaves no cell to step. */
void check_mask(const simulation *s);

phrase format_cells(const simulation *s); /* "256 x 128" */

/* recording.c: -o and --trajectory. */
typedef struct recorder {
    trajectory *file;
    stria_cells_output output;
    int64_t taken;        /* snapshots */
    stria_matrix present; /* takes those of --times */
} recorder;

/* Chooses the shape of -o, and refuses a file that could not be written. */
void plan_final_states(simulation *s);
void write_final_states(const simulation *s);

void open_recorder(const simulation *s, recorder *r);

/* Takes a snapshot of the present states, for --times. */
stria_status record_present(const simulation *s, recorder *r);

/* plot.c */
void check_field_plot(const simulation *s);
void write_field_plot(const simulation *s);

/* summary.c */
void add_simulation_fields(const simulation *s, const recorder *snapshots);
void say_simulation(const simulation *s);

#endif
