/* Where a run writes, and that it overwrites nothing of its own. */
#ifndef STRIA_CLI_PATHS_H
#define STRIA_CLI_PATHS_H

#include "cli/command.h"

/* Refuses an output that cannot be written, is an input, or collides with --json. */
stria_status check_output(run *self, const char *path);

/* Likewise for each of -o, --trajectory and --outcomes that is given, and two that are one file. */
stria_status check_stepper_outputs(run *self);

stria_status check_not_an_input(run *self, const char *path);
bool is_standard_input(const char *path);
bool is_standard_output(const char *path);
bool names_regular_file(const char *path); /* "FILE" or "FILE:NAME" */

/* Standard output, unless a file of the run goes there. */
FILE *summary_stream(const run *self);

#endif
