/* Delimited text. A file may allow several readings: with a header and labels or without, cut at
 * one delimiter or another, in one of six number formats. One rule chooses. Evidence from the file,
 * its partner and the options strikes out readings. One that remains alone is taken, and so is the
 * plain one if nothing casts doubt on it. Otherwise the message names the options that decide. */
#ifndef STRIA_IO_DELIMITED_TABLE_H
#define STRIA_IO_DELIMITED_TABLE_H

#include "io/delimited/fields.h"
#include "io/reader.h"
#include "io/text/plain_rows.h"

typedef enum header_fit { MISFIT, MAY_BE_TITLE, NAMES_COLUMNS } header_fit;

/* One way to read the rows, and what trying it has shown. */
typedef struct reading {
    char delimiter;
    number_format format;
    int64_t labels, cols; /* the fields before the first number, and the numbers */
    bool is_plain;        /* C's spelling, cut at the delimiter of the model */
    uint64_t digest;      /* of its values */
    int64_t faults;
    header_fit fit;
    bool has_decimals, is_complex;
    bool is_ragged;                  /* a field is missing, empty or one too many */
    bool is_padded;                  /* nobody writes the number 05 or -0 */
    bool is_elaborate;               /* nor 1,234.5 or 1,2345678 or 1,5E-03 for two numbers */
    bool has_zeros, has_bare_digits; /* nor both 1.200 and 30 as decimals */
    bool is_unpaired;                /* its numbers do not go in pairs such as 1.0 +2.0i */
} reading;

typedef struct table {
    stria_reader *reader;
    lines text;
    plain_rows plain;
    int64_t row; /* the next to be read; INT64_MAX if the text must be rewound */

    /* From next_row(). A line that was not seen is 0. */
    bool is_matlab, is_closed, is_octave_matrix;
    slice statement;     /* what is left of a line in MATLAB's brackets */
    int64_t gap;         /* the first line that may be a row of missing values */
    int64_t commented;   /* the first that is shaped as a row but starts as a comment does */
    int64_t octave_name; /* the line that names Octave's variable */

    /* From find_layout(). */
    char delimiters[6]; /* those that are possible, the likeliest first */
    profile model;      /* of the surest row, with every label counted as `leading` */
    int64_t first_line; /* of the numbers */
    char header[512];   /* the start of a line of text right above it, or "" */
    bool lacks_name;    /* that has one name fewer than there are columns */
    bool has_index;     /* the labels may be numbers */

    /* From scan_rows(). */
    reading readings[3 * NUMBER_FORMATS]; /* those that remain, the plainest first */
    int count;
    bool has_fault; /* none can read some row, which reading the file will report */
    int64_t fork;   /* the line where their values first differ, or 0 */
    excerpt fork_text;
    int64_t rows, last_line;
    series first_column;
    bool ends_in_sum;
} table;

#define malformed_field(self, column, format, ...)                                                 \
    malformed(&(self)->reader->call, "line %" PRId64 ", column %" PRId64 format,                   \
              (self)->text.number, (int64_t)(column) + 1, __VA_ARGS__)

/* rows.c. next_row() passes over blank lines and comments; it is false at the end or a failure. */
bool find_notation(table *self);
bool next_row(table *self, slice *line);
bool rewind_rows(table *self);

/* layout.c: the header and the labels, before the scan and after it. */
bool find_layout(table *self);
bool check_layout(const table *self);

/* scan.c: tries every reading on the rows. */
bool scan_rows(table *self);
void keep_fewest_faults(table *self);

/* dialect.c: leaves the chosen reading first, and describes it to the reader. */
bool choose_reading(table *self);

#endif
