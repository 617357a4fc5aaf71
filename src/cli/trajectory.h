/* The file of --trajectory, which stria ode and stria cells write alike, a sample at a time.
 *
 * Its axes are the samples, those of the members (systems or cells), and last the time followed by
 * the states. In text the rows follow each other, and with several members each starts with its
 * member's number, from 0. */
#ifndef STRIA_CLI_TRAJECTORY_H
#define STRIA_CLI_TRAJECTORY_H

#include "cli/command.h"

enum { UNKNOWN_SAMPLES = -1 };

typedef struct trajectory_shape {
    stria_type type;
    int64_t samples; /* or UNKNOWN_SAMPLES */
    int64_t states;
    lengths members;
} trajectory_shape;

typedef struct trajectory {
    stria_context *context; /* its own, since a stepper's callback may not use the stepper's */
    stria_array array;
    stria_writer *writer;
    FILE *spool;        /* holds the rows until their number, which a header needs, is known */
    stria_matrix block; /* rows on their way to the file */
    int64_t members;
    int64_t rows, rows_done;
    bool is_numbered;
    stria_status status;
} trajectory;

/* The run owns it. */
trajectory *open_trajectory(run *self, trajectory_shape shape);

/* Adds rows of states, with a column of their times in double. False once writing has failed. */
bool append_samples(trajectory *t, stria_matrix values, stria_matrix times);

/* What writing has come to, with any message moved to the run. */
stria_status trajectory_status(run *self, const trajectory *t);

/* Samples that were not reached are NaN. */
void commit_trajectory(run *self, trajectory *t);

#endif
