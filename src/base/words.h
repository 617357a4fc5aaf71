/* Putting names and messages together in buffers of a fixed size. */
#ifndef STRIA_BASE_WORDS_H
#define STRIA_BASE_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Adds to the string in `text`, ending it with "..." if `size` bytes are too few. */
void append_text(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* Adds "3 x 4". */
void append_lengths(char *text, size_t size, const int64_t *lengths, int count);

bool has_suffix(const char *text, const char *suffix); /* in either case */

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
