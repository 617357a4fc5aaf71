/* Delimited text. A file may allow several readings: cut at one delimiter or another, with a header
 * and labels or without, in one of six number formats. One rule chooses. The plain reading stands
 * if no sign in the file or its partner is against it. Proof, or two signs together, settle another
 * reading. A single sign leaves both, and the message names the option that decides. */
#ifndef STRIA_IO_DELIMITED_TABLE_H
#define STRIA_IO_DELIMITED_TABLE_H

#include "io/delimited/fields.h"
#include "io/reader.h"
#include "io/text/plain_rows.h"

#define DELIMITERS " ,|;\t" /* the weakest first */

enum { NO_SIGN, SIGN, PROOF }; /* the weights of evidence */
enum { LAYOUTS = sizeof DELIMITERS - 1, SAMPLE_LINES = 300 };

/* Numbers along a row or down a column, as far as they could be names: years, or a count. */
typedef struct series {
    int64_t length, first, last;
    int64_t step; /* the widest; below 0 if one falls; INT64_MAX unless all are whole and differ */
} series;

/* What a line holds if it is cut at one delimiter. */
typedef struct profile {
    int64_t line;
    excerpt shown;
    int64_t width;   /* fields through the last that is not empty */
    int64_t margin;  /* empty fields at the start */
    int64_t leading; /* empty fields and labels at the start */
    series values;   /* the fields after those */
    int64_t numbers, integers, names;
    bool is_row; /* it has values, and all are numbers */
    bool is_marked, has_label, has_spaced_comma;
    bool is_quoted, starts_quoted, has_unquoted_number;
} profile;

/* Where the numbers are if the lines are cut at one delimiter. */
typedef struct layout {
    char delimiter;
    profile sample[SAMPLE_LINES + 2]; /* the first lines with content, between two of zeros */
    profile *first, *model;           /* the first row, with any header before it; the surest */
    int64_t support;                  /* how well the sample reads as rows */
    int64_t labels, cols;             /* the fields before the numbers, and the numbers */
    bool has_labels, has_index, has_numeric_header; /* an index is labels that are numbers */
} layout;

/* One way to read the rows, and what trying it has shown. */
typedef struct reading {
    layout *cut;
    number_format format;
    int64_t faults;  /* the bytes of the last row that it cannot read */
    uint64_t digest; /* of its values */
    bool has_decimals, is_complex;
    bool is_ragged;                  /* a field is missing, empty or one too many */
    bool is_padded;                  /* nobody writes the number 05 or -0 */
    bool is_elaborate;               /* nor 1,234.5 or 1,2345678 or 1,5E-03 for two numbers */
    bool has_zeros, has_bare_digits; /* nor both 1.200 and 30 as decimals */
    bool is_unpaired;                /* its numbers do not go in pairs such as 1.0 +2.0i */
} reading;

typedef struct table {
    plain_rows plain;
    stria_reader *reader;
    stria_read_options *options;
    int64_t row; /* the next to be read; INT64_MAX if the text must be rewound */

    int64_t opening, octave_name; /* the lines of MATLAB's [ and of Octave's variable, or 0 */
    slice statement;              /* what is left of a line in the brackets */
    bool is_closed;

    layout layouts[LAYOUTS];
    layout *cut;                                /* the likeliest, and at last the chosen one */
    reading readings[LAYOUTS * NUMBER_FORMATS]; /* those that remain, the plainest first */
    int count;
    profile fork; /* the line where their values first differ */
    int64_t rows, first_line, last_line;
    profile marked; /* the last row that starts as a comment does */
    int64_t marked_rows;
    int64_t gap; /* the first row that may be empty, or 0 */
    bool ends_in_sum;
} table;

/* records.c: the lines of the text, or the rows in MATLAB's brackets. */
bool find_notation(table *self);
bool next_record(table *self, slice *record);
bool rewind_to(table *self, int64_t line);

/* sample.c */
void extend_series(series *self, int64_t value);
profile profile_of(slice line, int64_t number, char delimiter);
void take_sample(table *self);

/* layout.c: titles, header and labels, from a sample and then with the chosen reading. */
void find_layout(const table *self, layout *cut);
bool next_row(table *self, slice *line);
bool settle_layout(table *self);

/* readings.c tries the readings on every row, and choice.c leaves the one that it chooses first. */
bool list_readings(table *self);
bool try_readings(table *self);
bool choose_reading(table *self);

#endif
