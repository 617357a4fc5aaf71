/* What the path of a matrix means. The command must agree with libstria_io on it, or it could let
 * an output replace an input. */
#ifndef STRIA_BASE_PATH_H
#define STRIA_BASE_PATH_H

#include <stdbool.h>

bool is_standard_output(const char *path);

/* Both cut "FILE:NAME" down to FILE, and return NAME or NULL. A colon may be a part of either. An
 * input ends with the longest beginning that names a file, and an output with the first extension
 * of a format that has variables. */
const char *cut_input_variable(char *path);
const char *cut_output_variable(char *path);

#endif
