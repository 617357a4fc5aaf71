/* A model's text, and messages that point into it. */
#ifndef STRIA_DYNAMICS_MODEL_SOURCE_H
#define STRIA_DYNAMICS_MODEL_SOURCE_H

#include "stria/context.h"

#include <stdbool.h>

enum { MOST_TEXT_BYTES = 4 << 20 };

typedef struct source {
    stria_context *context;
    const char *path;    /* NULL for a string */
    const char *text;    /* UTF-8, ending with its only zero byte */
    stria_status status; /* of the first error; later ones are dropped */
} source;

/* Reads a file as such a text, which the caller frees. NULL, with the status set, if it cannot. */
char *read_text(source *s);

/* Reports an error at `where` in the text, with its line, its column and a caret. Returns false.
 */
bool report_error(source *s, const char *where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reports that memory ran out. Returns false. */
bool no_memory(source *s);

/* Counting from 1. */
int line_of(const source *s, const char *where);

#endif
