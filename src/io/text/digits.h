/* Doubles to and from decimal digits: correctly rounded, and the same in every locale. */
#ifndef STRIA_IO_TEXT_DIGITS_H
#define STRIA_IO_TEXT_DIGITS_H

#ifdef __cplusplus
extern "C" {
#endif

enum { LONGEST_DOUBLE = 32 };

/* Reads a number in C's spelling, without a plus sign, from the start of [first, end). Returns
 * where it stops, or NULL if there is none or it is beyond the range of a double. */
const char *read_digits(const char *first, const char *end, double *value);

/* The same for a string, where such a number becomes zero or infinite. `first` if there is none. */
const char *read_extreme(const char *first, double *value);

/* Writes the fewest digits that read back as `value`, and returns their end. */
char *write_digits(char *to, double value);

#ifdef __cplusplus
}
#endif

#endif
