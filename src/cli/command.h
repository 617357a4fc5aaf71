/* A subcommand, and the run that it works in. A new one is a file and a line in main.c. */
#ifndef STRIA_CLI_COMMAND_H
#define STRIA_CLI_COMMAND_H

#include "base/words.h"
#include "cli/flags.h"
#include "cli/json.h"
#include "stria/stria.h"

#include <inttypes.h>
#include <limits.h>

typedef struct run {
    stria_context *context; /* its message is the run's, if the run fails */
    arguments given;
    stria_report report;
    json_t *fields, *notes;            /* the object that --json prints, and its notes; or NULL */
    bool has_answer;                   /* though its status is one that has none, as for a batch */
    char interruption[PATH_MAX + 256]; /* what a stop has left, if it has left something */
} run;

typedef struct subcommand {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    const char *details; /* for its own help */
    unsigned flag_groups;
    int least_operands, most_operands;
    bool has_report;
    stria_status (*perform)(run *self);
} subcommand;

extern const subcommand solve_command, inverse_command, convert_command, info_command;
extern const subcommand lstsq_command, factor_command, ode_command, cells_command;

#define bad_usage(self, ...) stria_fail((self)->context, STRIA_BAD_ARGUMENT, __VA_ARGS__)

/* With --json, starts `fields` with the members that every outcome has. */
void begin_json(run *self);

/* Tells the user something that is not a failure. */
void note(run *self, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether to print a summary for people. It clears the progress bar. */
bool wants_summary(const run *self);

/* Prints the outcome, and returns the exit status. `chosen` may be NULL. */
int conclude(run *self, const subcommand *chosen, stria_status status);

#endif
