/* Saved factors, given where a matrix could be. */
#ifndef STRIA_CLI_SOLVE_SAVED_H
#define STRIA_CLI_SOLVE_SAVED_H

#include "cli/matrix_file.h"

/* Checks the header and the tables. `file` gets the name, size and type, but no reader. */
stria_status describe_saved(run *self, const char *path, matrix_file *file, stria_report *report);

/* stria info: reads all of the file, so that damage shows. */
stria_status inspect_saved(run *self, const char *path);

#endif
