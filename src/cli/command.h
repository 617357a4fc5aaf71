/* A subcommand, and the run that it works in. A new one is a file and a line in main.c. */
#ifndef STRIA_CLI_COMMAND_H
#define STRIA_CLI_COMMAND_H

#include "cli/flags.h"
#include "cli/json.h"
#include "stria/stria.h"

#include <inttypes.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct run {
    stria_context *context; /* its message is the run's, if the run fails */
    arguments given;
    stria_report report;
    json fields; /* what --json prints beside the status, the report and the notes */
    json notes;
    bool has_answer;         /* though its status is one that has none, as for a batch */
    char interruption[1024]; /* what a stop has left, if it has left something */
} run;

typedef struct command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    const char *details; /* for its own help */
    unsigned flag_groups;
    int least_operands, most_operands;
    bool has_report;
    stria_status (*perform)(run *self);
} command;

extern const command solve_command, inverse_command, convert_command, info_command;
extern const command factor_command, ode_command, cells_command;

/* Tells the user something that is not a failure. */
void note(run *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the outcome, and returns the exit status. `chosen` may be NULL. */
int conclude(run *self, const command *chosen, stria_status status);

#endif
