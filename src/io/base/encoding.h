/* How a binary file stores one number. */
#ifndef STRIA_IO_BASE_ENCODING_H
#define STRIA_IO_BASE_ENCODING_H

#include "io/base/job.h"

/* The values are NumPy's letters. */
typedef enum number_kind {
    BOOLEAN = 'b',
    SIGNED = 'i',
    UNSIGNED = 'u',
    FLOATING = 'f',
    COMPLEX = 'c',
    BYTES = 'S' /* a string, which is written but never decoded */
} number_kind;

typedef struct encoding {
    number_kind kind;
    int size;     /* in bytes, of both parts of a complex number */
    bool swapped; /* its byte order is not this machine's */
} encoding;

#define MACHINE_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Understands "<f8", "float64" and "double", and their like for every numeric type. */
bool parse_encoding(const char *text, encoding *result);

/* Appends its name: "float64", "big-endian int32". */
void describe_encoding(encoding stored, char *text, size_t size);

encoding encoding_of(stria_type type);

/* The type that numbers stored like this are read as. */
stria_type type_for(encoding stored);

/* Converts `count` numbers to doubles, two for each complex one. False if one is too large. */
bool decode(encoding stored, const unsigned char *bytes, int64_t count, double *values);

/* The 32-bit word at `bytes`. */
uint32_t word_at(const unsigned char *bytes, bool big_endian);

#endif
