/* Saved factors, given where a matrix could be. */
#ifndef STRIA_CLI_SAVED_H
#define STRIA_CLI_SAVED_H

#include "cli/plan.h"

/* Checks the header and the tables. `file` gets the name, size and type, but no reader. */
stria_status describe_saved(run *self, const char *path, operand *file, stria_report *report);

/* X takes the place of `b`. `a` is the matrix that was factored, or NULL. */
stria_status solve_saved(run *self, const job_plan *job, const stria_source *a, stria_matrix b);

/* stria info: reads all of the file, so that damage shows. */
stria_status inspect_saved(run *self, const char *path);

#endif
