/* The words of a command line after the subcommand. */
#ifndef STRIA_CLI_FLAGS_H
#define STRIA_CLI_FLAGS_H

#include "cli/stepper_words.h"
#include "stria/io.h"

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
    FLAGS_STEPPERS = FLAGS_ODE | FLAGS_CELLS
};

enum { MOST_OPERANDS = 2, MOST_SCRATCH_FOLDERS = 16 };

typedef struct arguments {
    const char *operands[MOST_OPERANDS + 1]; /* one more, to name it in the complaint */
    int operand_count;
    const char *output, *matrix;
    const char *scratch[MOST_SCRATCH_FOLDERS + 1]; /* ends with NULL */
    bool dry_run, resume;
    bool json, quiet, help, version, augmented, transpose;
    stria_options options;
    stria_read_options reading;
    stepper_words stepper;
} arguments;

/* Sets `json`, `help` and `version`, which count even if the rest of the line is wrong. */
void find_overriding_flags(char **words, arguments *given);

/* `words` ends with NULL. A failure is STRIA_BAD_ARGUMENT, with a message on the context. */
stria_status parse_flags(stria_context *context, char **words, unsigned groups, arguments *given);

void print_flags(FILE *to, unsigned groups);

#endif
