/* Where a run writes, and that it overwrites nothing of its own. */
#ifndef STRIA_CLI_PATHS_H
#define STRIA_CLI_PATHS_H

#include "base/path.h"
#include "cli/command.h"

/* Refuses an output flag that names an input or another output, and a matrix that could not be
 * written. Every run does this before its subcommand starts. */
void check_outputs(run *self);

/* The same for a file that no flag names. It comes before any input is opened. */
void add_output(run *self, output_path output);

/* Refuses an output that names a file which an open input links to. */
void check_no_output_is_linked(run *self, const stria_reader *reader);

/* Refuses a path at which no regular file could be made. */
void check_regular_output(run *self, const char *path);

bool is_standard_input(const char *path);
bool names_regular_file(const char *path); /* "FILE" or "FILE:NAME" */

/* A matrix goes there, so the summary goes to standard error. */
void give_up_standard_output(run *self);

#endif
