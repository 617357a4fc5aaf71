/* The words of a command line after the subcommand. */
#ifndef STRIA_CLI_FLAGS_H
#define STRIA_CLI_FLAGS_H

#include "stria/io.h"
#include "stria/lstsq.h"

#include <stdbool.h>
#include <stdio.h>

/* Beside each is the type of its field in `arguments`. No run may write over a file that the value
 * of a flag names, unless the flag is one of the two kinds of output. */
typedef enum flag_kind {
    SWITCH,        /* bool */
    INT_SWITCH,    /* int */
    TEXT,          /* const char * */
    MATRIX_OUTPUT, /* const char *: a file for stria_writer_open() */
    OTHER_OUTPUT,  /* const char * */
    TEXTS,         /* repeated */
    FOLDERS,       /* repeated */
    CHOICE,        /* an enumeration, whose values are in the order of the choices */
    ORDER,         /* stria_order */
    COUNT,         /* int64_t, above zero */
    BYTES,         /* int64_t */
    SHAPE,         /* stria_read_options */
    LENGTHS        /* lengths */
} flag_kind;

typedef struct flag {
    const char *name;
    const char *value; /* how the help shows it, or the choices; NULL for a switch */
    flag_kind kind;
    unsigned offset; /* of its field */
    unsigned group;
    const char *help;
} flag;

/* False if `text` is no value of this flag. It is NULL for a switch. */
bool set_flag(const flag *self, const char *text, void *field);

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

enum { MOST_OPERANDS = 2, MOST_SCRATCH_FOLDERS = 16, MOST_REPEATS = 256 };
enum { MOST_OUTPUTS = 8, MOST_VALUES = 2048 };

/* The values of a flag that may be given many times. */
typedef struct repeated {
    const char *values[MOST_REPEATS];
    int count;
} repeated;

/* 256x128 */
typedef struct lengths {
    int64_t along[3];
    int count;
} lengths;

/* Those of `stria ode` and `stria cells`, as they were typed. Most can be read only once the model
 * is known. */
typedef struct stepper_flags {
    const char *from, *to, *method, *step, *trajectory, *times, *plot, *show, *keep;
    repeated set;
    int64_t every;
    bool single;

    /* Of stria ode. */
    const char *max_step, *outcomes;
    repeated sweep, table, rtol, atol;
    int64_t max_steps;
    bool log_time, log_states;

    /* Of stria cells. */
    const char *weights, *seed, *cells_rtol, *cells_atol, *save, *load, *slice, *places;
    lengths cells;
    int64_t steps, save_every;
    bool new_weights, unchecked;
} stepper_flags;

typedef struct output_path {
    const char *flag, *path;
    bool is_matrix; /* for stria_writer_open() */
} output_path;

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
    output_path outputs[MOST_OUTPUTS]; /* of the flags that name one */
    const char *values[MOST_VALUES];   /* of all other flags */
    int output_count, value_count;
} arguments;

/* Sets `json`, `help` and `version`, which count even if the rest of the line is wrong. */
void find_overriding_flags(char **words, arguments *given);

/* `words` start with the subcommand, and end with NULL. A failure is STRIA_BAD_ARGUMENT. */
stria_status parse_flags(stria_context *context, char **words, unsigned groups, arguments *given);

void print_flags(FILE *to, unsigned groups);

/* With --transpose the solver is given A^T, so that the report describes that. But the triangle
 * that --structure names is A's, so it is then given A and this operation. */
static inline stria_operation operation_on_source(const arguments *given)
{
    const stria_structure stated = given->options.structure;
    const bool is_whole = stated == STRIA_STRUCTURE_AUTO || stated == STRIA_STRUCTURE_GENERAL;

    return given->transpose && !is_whole ? STRIA_TRANSPOSE : STRIA_PLAIN;
}

static inline bool source_is_transposed(const arguments *given)
{
    return given->transpose && operation_on_source(given) == STRIA_PLAIN;
}

#endif
