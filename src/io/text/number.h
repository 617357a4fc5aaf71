/* Numbers as programs and people spell them. */
#ifndef STRIA_IO_TEXT_NUMBER_H
#define STRIA_IO_TEXT_NUMBER_H

#include "io/common/slice.h"
#include "io/text/digits.h"

typedef struct number_format {
    char decimal;   /* '.' or ',' */
    char thousands; /* the other one or ' ', or 0 if digits are not grouped */
} number_format;

/* The plainer ones first. */
enum { NUMBER_FORMATS = 6 };
extern const number_format number_formats[NUMBER_FORMATS];

typedef enum number_class {
    NOT_A_NUMBER,
    TOO_LARGE, /* for a double */
    REAL_NUMBER,
    COMPLEX_NUMBER
} number_class;

/* Reads all of `text` as a real number (+1.5, 1D0, 0.1-100, with a Unicode minus) or a complex one
 * (1+2i, 2j, (1+2j), (1,2)), and sets both parts of `value`. */
number_class parse_number(slice text, number_format format, double value[2]);

/* Why a text that gave `kind` cannot be used: "is not a number". */
const char *number_fault(number_class kind);

#endif
