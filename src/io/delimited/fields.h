/* The fields of one line of delimited text. */
#ifndef STRIA_IO_DELIMITED_FIELDS_H
#define STRIA_IO_DELIMITED_FIELDS_H

#include "io/text/number.h"

typedef struct fields {
    slice rest;
    char delimiter; /* a space stands for any run of blanks */
    bool is_done;
    slice last; /* the last field that was not empty */

    /* Of the last field. Fortran writes three equal numbers as one field, 3*0.5. */
    bool is_quoted;
    int64_t copies;
} fields;

static inline fields fields_of(slice line, char delimiter)
{
    return (fields){.rest = line, .delimiter = delimiter};
}

/* Gives the next field without its blanks and quotes. False at the line's end or its comment. */
bool next_field(fields *line, slice *field);

/* Neither a comment nor a row of empty fields. */
bool has_content(slice line);

typedef enum field_kind {
    FIELD_EMPTY,
    FIELD_NUMBER, /* in any format */
    FIELD_NAME,
    FIELD_FAULTY /* meant as a number: a typing error, a unit, the mark of a missing value */
} field_kind;

field_kind kind_of_field(slice field);

/* Numbers along a row or down a column, as far as they could be names: years, or a count. */
typedef struct series {
    int64_t length, first, last;
    int64_t step; /* the widest between neighbours; INT64_MAX unless they are whole and differ */
    bool falls;
} series;

void extend_series(series *self, slice field);

static inline bool counts_from(series numbers, int64_t first)
{
    return numbers.step == 1 && !numbers.falls && numbers.first == first;
}

/* What a line holds if it is cut at `delimiter`. */
typedef struct profile {
    char delimiter;
    int64_t width;       /* fields through the last that is not empty */
    int64_t margin;      /* empty fields at the start */
    int64_t leading;     /* empty fields and names at the start */
    int64_t label_bytes; /* before the first number */
    series rest;         /* the fields after those */
    int64_t numbers, integers, names, faulty;
    int64_t spaced;        /* of a model with labels: its numbers if spaces may separate them */
    bool is_row;           /* it has numbers, and nothing after them */
    bool is_clean;         /* and nothing but names before them */
    bool is_comment;       /* it starts as one does */
    bool is_split;         /* the delimiter occurs */
    bool starts_with_text; /* its first field is neither empty nor a number */
    bool ends_quoted;      /* its last field is in quotes */
} profile;

profile profile_of(slice line, char delimiter);

/* Whether spaces cut the line into words and as many numbers as they cut the model into. */
bool is_spaced_row(slice line, profile model);

/* Between spaces, a label may have several words. Passes over those after its first. */
void skip_words(fields *line);

#endif
