/* How a binary file stores one number. */
#ifndef STRIA_IO_COMMON_DTYPE_H
#define STRIA_IO_COMMON_DTYPE_H

#include "io/common/call.h"

/* The values are NumPy's letters. */
typedef enum number_kind {
    BOOLEAN = 'b',
    SIGNED = 'i',
    UNSIGNED = 'u',
    FLOATING = 'f',
    COMPLEX = 'c',
    BYTES = 'S' /* a string, which is written but never decoded */
} number_kind;

typedef struct dtype {
    number_kind kind;
    int size;     /* in bytes, of both parts of a complex number */
    bool swapped; /* its byte order is not this machine's */
} dtype;

#define MACHINE_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Understands "<f8", "float64" and "double", and their like for every numeric type. */
bool parse_dtype(const char *text, dtype *result);

/* Appends its name: "float64", "big-endian int32". */
void describe_dtype(dtype stored, char *text, size_t size);

dtype dtype_of(stria_type type);

/* Whether the bytes are those of `type` in memory, and so need no conversion. */
bool is_native(dtype stored, stria_type type);

/* The type that numbers stored like this are read as. */
stria_type type_for(dtype stored);

/* Converts `count` numbers to doubles, two for each complex one. False if one is too large. */
bool decode(dtype stored, const unsigned char *bytes, int64_t count, double *values);

/* The 32-bit word at `bytes`. */
uint32_t word_at(const unsigned char *bytes, bool big_endian);

#endif
