/* What the path of a matrix or of factors means. The command must agree with the libraries on it,
 * or it could let an output replace an input. */
#ifndef STRIA_BASE_PATH_H
#define STRIA_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

/* What the name of a factor file has behind it until the file is whole. */
#define PARTIAL_SUFFIX ".partial"

bool is_standard_output(const char *path);

/* Both cut "FILE:NAME" down to FILE, and return NAME or NULL. A colon may be a part of either. An
 * input ends with the longest beginning that names a file, and an output with the first extension
 * of a format that has variables. */
const char *cut_input_variable(char *path);
const char *cut_output_variable(char *path);

/* The file that saving at `path` replaces: a link stays, as it may lead to a larger disk. */
const char *behind_link(const char *path, char target[PATH_MAX]);

#endif
