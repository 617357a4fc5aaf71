/* Sizes, shapes, types and devices, as messages and summaries give them. */
#ifndef STRIA_CLI_FORMAT_H
#define STRIA_CLI_FORMAT_H

#include "cli/command.h"

typedef struct phrase {
    char text[96];
} phrase;

phrase format_size(double bytes);              /* "1.5 GiB" */
phrase format_budget(int64_t bytes);           /* "1536M": rounded up, as --memory takes it */
phrase format_shape(const stria_array *array); /* "3 x 4" */
phrase format_count(int64_t count, const char *noun); /* "1 equation", "2 equations" */
const char *type_name(stria_type type);
const char *device_description(const run *self); /* that it ran on: "CPU", or the GPU's name */

/* A copy to free, with U+FFFD for each byte that is no part of a character. NULL without memory. */
char *as_valid_utf8(const char *bytes);

#endif
