/* A cell that shows something, for the message if the file turns out to be ambiguous. */
#ifndef STRIA_IO_TEXT_SIGHTING_H
#define STRIA_IO_TEXT_SIGHTING_H

#include "io/text/table.h"

typedef struct sighting {
    int64_t line, column; /* 0 if there was none */
    excerpt cell;
} sighting;

#define AT_SIGHTING "line %" PRId64 ", column %" PRId64 ": \"%s\""
#define SIGHTING(seen) (seen).line, (seen).column, (seen).cell.text

/* Keeps the first. */
static inline void record_sighting(sighting *seen, const table *self, int64_t column, slice cell)
{
    if (!seen->line)
        *seen = (sighting){self->text.number, column, excerpt_of(cell)};
}

#endif
