/* Numbers as programs and people spell them. */
#ifndef STRIA_IO_TEXT_NUMERAL_H
#define STRIA_IO_TEXT_NUMERAL_H

#include "io/base/slice.h"
#include "io/text/digits.h"

typedef struct spelling {
    char decimal;   /* '.' or ',' */
    char thousands; /* the other one, or 0 if digits are not grouped */
} spelling;

typedef enum numeral {
    NOT_A_NUMBER,
    TOO_LARGE, /* for a double */
    REAL_NUMBER,
    COMPLEX_NUMBER
} numeral;

/* Reads all of `text` as a real number (+1.5, 1D0, 0.1-100, with a Unicode minus) or a complex one
 * (1+2i, 2j, (1+2j), (1,2)), and sets both parts of `value`. */
numeral read_numeral(slice text, spelling style, double value[2]);

/* Why a text that gave `kind` cannot be used: "is not a number". */
const char *numeral_fault(numeral kind);

/* Whether `mark` stands in `text` only as a thousands separator could: 1,234 or -12,345,678.9. */
bool could_group_thousands(slice text, char mark);

#endif
