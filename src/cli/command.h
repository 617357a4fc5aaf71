/* A subcommand, and the run that it works in. A new one is a file and a line in main.c.
 *
 * A failure ends the run on the spot, so a function that returns has succeeded, unless it returns a
 * status. Code that the library calls back must return its failures. */
#ifndef STRIA_CLI_COMMAND_H
#define STRIA_CLI_COMMAND_H

#include "base/words.h"
#include "cli/flags.h"
#include "cli/json.h"
#include "stria/stria.h"

#include <inttypes.h>
#include <limits.h>
#include <setjmp.h>

typedef struct resource resource;

typedef struct run {
    stria_context *context;
    arguments given;
    jmp_buf end;
    resource *owned;
    stria_status status;
    char message[1024];
    stria_report report;
    stria_lstsq_report fit;
    FILE *summary;                     /* where say() prints, or NULL */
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
    void (*add_report)(run *self); /* to --json, however the run ends; or NULL */
    void (*perform)(run *self);
} subcommand;

extern const subcommand solve_command, inverse_command, convert_command, info_command;
extern const subcommand lstsq_command, factor_command, ode_command, cells_command;

/* A program made of subcommands: stria, or stria-mpi. */
typedef struct executable {
    const char *name;
    const subcommand *const *commands; /* ends with NULL */
    const char *files_help;
} executable;

/* `words` follow the program's name, and end with NULL. Returns the exit status. */
int run_executable(const executable *p, char **words);

/* Keeps a status, with the context's present message, to be the outcome if nothing fails later. */
void set_outcome(run *self, stria_status status);

/* The same, and ends the run. */
_Noreturn void end_run(run *self, stria_status status);

#define fail_run(self, ...) end_run(self, stria_fail((self)->context, __VA_ARGS__))
#define bad_usage(self, ...) fail_run(self, STRIA_BAD_ARGUMENT, __VA_ARGS__)

static inline void require(run *self, stria_status status)
{
    if (status != STRIA_OK)
        end_run(self, status);
}

/* Returns `thing`, which the run destroys at its end, the newest first. NULL is out of memory. */
void *own(run *self, void *thing, void (*destroy)(void *thing));

/* Destroys it sooner. NULL is allowed. */
void release(run *self, const void *thing);
void release_all(run *self);

/* With --json, starts `fields` with the members that every outcome has. */
void begin_json(run *self);

/* Tells the user something that is not a failure. */
void note(run *self, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds to the summary for people. It goes to standard output, or to standard error if a file does,
 * and nowhere with --json or --quiet. */
void say(const run *self, const char *format, ...) PRINTF_LIKE(2, 3);

/* The start of a line of the summary that has a label and a value. */
#define LABEL "  %-18s"

/* Names a file that was written, unless one has standard output. NULL is allowed. */
void say_written(const run *self, const char *path);

/* Prints the outcome, and returns the exit status. `chosen` may be NULL. */
int conclude(run *self, const subcommand *chosen);

#endif
