/* Delimited text. Opening finds its layout from the first lines, then scans the rest for the number
 * of rows and the dialect; reading holds every line to what was found. */
#ifndef STRIA_IO_DELIMITED_TABLE_H
#define STRIA_IO_DELIMITED_TABLE_H

#include "io/delimited/fields.h"
#include "io/reader.h"
#include "io/text/plain_rows.h"

/* One way to read the rows. */
typedef struct dialect {
    char delimiter;
    number_format format;
    int64_t labels; /* fields before the first number */
    int64_t cols;
} dialect;

/* Where a pass is in a matrix that is typed as in MATLAB. */
typedef struct brackets {
    bool are_opened, are_closed;
    slice rest; /* of the present line */
} brackets;

typedef struct table {
    stria_reader *reader;
    lines text;
    plain_rows plain;
    bool is_matlab;
    brackets matlab;

    profile model;      /* of the surest row, with every label counted as `leading` */
    int64_t first_line; /* of the numbers */
    char header[512];   /* the start of a line of text right above it, or "" */
    bool lacks_name;    /* that has one name fewer than there are columns */
    bool has_index;     /* the labels may be numbers */
    dialect chosen;

    /* Lines that were noticed in passing, or 0. */
    int64_t gap;         /* the first that may be a row of missing values */
    int64_t commented;   /* the first row that starts as a comment does */
    int64_t octave_name; /* the name of a variable in Octave's format */
    bool is_octave_matrix;

    int64_t row; /* the next to be read; INT64_MAX if the text must be rewound */
} table;

/* Sets the model, the first line and the header. */
bool find_layout(table *self);

/* Sets the dialect, and describes the array to the reader. */
bool choose_dialect(table *self);

/* Goes to just before the first line of numbers. */
bool rewind_table(table *self);

/* The next line that is not empty or a comment. False at the end, and after a failure. */
bool next_row(table *self, slice *line);
bool next_content(table *self, slice *line);

/* MATLAB's notation, A = [1 2; 3 4]; and the comments of Octave's text format. */
bool opens_brackets(slice line);
bool next_bracketed_row(table *self, slice *row);
bool check_octave_comment(table *self, slice line);

#endif
