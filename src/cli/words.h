/* Sizes, shapes, types and devices, as messages and summaries give them. */
#ifndef STRIA_CLI_WORDS_H
#define STRIA_CLI_WORDS_H

#include "cli/command.h"

typedef struct words {
    char text[96];
} words;

words size_in_words(double bytes);              /* "1.5 GiB" */
words budget_in_words(int64_t bytes);           /* "1536M": rounded up, as --memory takes it */
words shape_in_words(const stria_array *array); /* "3 x 4" */
const char *type_in_words(stria_type type);
const char *device_in_words(run *self, stria_device device); /* "CPU", or the GPU's name */

#endif
