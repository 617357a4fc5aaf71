/* Saved factors, given where a matrix could be. */
#ifndef STRIA_CLI_SOLVE_SAVED_H
#define STRIA_CLI_SOLVE_SAVED_H

#include "cli/matrix_file.h"

/* Checks the header and the tables. The result has the name, size and type, but no reader. */
matrix_file describe_saved(run *self, const char *path, stria_report *report);

/* stria info: reads all of the file, so that damage shows. */
void inspect_saved(run *self, const char *path);

#endif
