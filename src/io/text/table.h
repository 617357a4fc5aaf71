/* Delimited text. Opening finds its layout from the first lines, then scans the rest for the number
 * of rows and the spelling of the numbers; reading holds every line to what was found. */
#ifndef STRIA_IO_TEXT_TABLE_H
#define STRIA_IO_TEXT_TABLE_H

#include "io/reader.h"
#include "io/text/cells.h"
#include "io/text/plain_rows.h"

typedef struct table {
    stria_reader *reader;
    lines text;
    plain_rows plain;

    char delimiter;
    int64_t first_line;    /* of the numbers */
    int64_t header_cells;  /* in the line of text above it, or 0 */
    int64_t header_margin; /* empty cells that start that line */
    int64_t margin;        /* empty cells that start each row */
    int64_t labels;        /* cells before the first number, the margin included */
    bool has_index;        /* the last of those numbers the rows */
    int64_t cols;
    spelling style;

    int64_t row; /* the next to be read; INT64_MAX if the text must be rewound */
} table;

/* Sets the delimiter, the first line, the labels and the columns. */
bool find_layout(table *self);

/* Makes one column of two, if their comma is a decimal mark. */
bool settle_pairs(table *self);

/* Notes what is read as data, but may not be meant as it is read. */
bool note_doubts(table *self);

/* Sets the style, and describes the array to the reader. */
bool survey_table(table *self);

/* Goes to just before the first line of numbers. */
bool rewind_table(table *self);

/* The next line that has content. */
bool next_row(table *self, slice *line);

#endif
