/* The fields of one line of delimited text, and what they hold. */
#ifndef STRIA_IO_DELIMITED_FIELDS_H
#define STRIA_IO_DELIMITED_FIELDS_H

#include "io/text/number.h"

/* A marked line starts as a comment does. A void one has nothing but blanks and empty fields. */
typedef enum line_kind { LINE_VOID, LINE_MARKED, LINE_CONTENT } line_kind;

/* A faulty field is meant as a number: a typing error, a unit, the mark of a missing value. */
typedef enum field_kind { FIELD_EMPTY, FIELD_NUMBER, FIELD_NAME, FIELD_FAULTY } field_kind;

/* Set the first two, and leave the rest zero. */
typedef struct fields {
    slice rest;
    char delimiter; /* a space stands for any run of blanks */
    slice last;     /* the last field that was not empty */
    int64_t copies; /* of the last field: Fortran writes three equal numbers as 3*0.5 */
    bool is_quoted, is_done;
} fields;

line_kind kind_of_line(slice line);
field_kind kind_of_field(slice field);

/* Gives the next field without its blanks and quotes. False at the line's end or its comment. */
bool next_field(fields *line, slice *field);

/* Between spaces, a label may have several words. Passes over those after its first. */
void skip_words(fields *line);

#endif
