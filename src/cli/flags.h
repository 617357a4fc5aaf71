/* The words of a command line after the subcommand. */
#ifndef STRIA_CLI_FLAGS_H
#define STRIA_CLI_FLAGS_H

#include "cli/flag_values.h"
#include "cli/stepper_flags.h"
#include "stria/io.h"
#include "stria/lstsq.h"

#include <stdbool.h>
#include <stdio.h>

enum flag_group {
    FLAGS_OUTPUT = 1 << 0,
    FLAGS_SYSTEM = 1 << 1,
    FLAGS_SOLVER = 1 << 2,
    FLAGS_MEMORY = 1 << 3,
    FLAGS_PLAN = 1 << 4,
    FLAGS_SAVED = 1 << 5,
    FLAGS_FACTOR = 1 << 6,
    FLAGS_CLUSTER = 1 << 7, /* of stria-mpi */
    FLAGS_INPUT = 1 << 8,
    FLAGS_ODE = 1 << 9,
    FLAGS_CELLS = 1 << 10,
    FLAGS_COMMON = 1 << 11,
    FLAGS_LSTSQ = 1 << 12,
    FLAGS_SQUARE = 1 << 13, /* how a square matrix is factored */
    FLAGS_STEPPERS = FLAGS_ODE | FLAGS_CELLS
};

enum { MOST_OPERANDS = 2, MOST_SCRATCH_FOLDERS = 16, MOST_VALUES = 2048 };

typedef struct flag_value {
    const flag *flag;
    const char *text;
} flag_value;

typedef struct arguments {
    const char *operands[MOST_OPERANDS + 1]; /* one more, to name it in the complaint */
    int operand_count;
    const char *output, *matrix;
    repeated scratch;
    bool dry_run, resume;
    bool json, quiet, help, version, augmented, transpose;
    const char *rank_tolerance;
    stria_lstsq_method lstsq_method;
    stria_options options;
    stria_read_options reading;
    stepper_flags stepper;
    flag_value values[MOST_VALUES]; /* of all flags, as they were typed */
    int value_count;
} arguments;

/* Sets `json`, `help` and `version`, which count even if the rest of the line is wrong. */
void find_overriding_flags(char **words, arguments *given);

/* `words` start with the subcommand, and end with NULL. A failure is STRIA_BAD_ARGUMENT. */
stria_status parse_flags(stria_context *context, char **words, unsigned groups, arguments *given);

void print_flags(FILE *to, unsigned groups);

#endif
