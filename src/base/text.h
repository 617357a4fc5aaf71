/* Where the bytes of a file become UTF-8, for matrices and models alike. */
#ifndef STRIA_BASE_TEXT_H
#define STRIA_BASE_TEXT_H

#include <stdint.h>

/* Reads `size` bytes, or fewer at the end: how many, or -1 after a failure. */
typedef int64_t read_fn(void *from, void *to, int64_t size);

typedef struct text_decoder text_decoder;

/* NULL if memory runs out or `read` fails. */
text_decoder *open_decoder(read_fn *read, void *from);
void close_decoder(text_decoder *self);

/* Gives up to `size` bytes of UTF-8: how many, 0 at the end, or -1 if `read` fails. What is not
 * text comes through as it is, and a UTF-8 byte-order mark as the character U+FEFF. */
int64_t read_decoded(text_decoder *self, char *to, int64_t size);

/* For the message about a file that turns out not to be text: "text must be UTF-8, or ...". */
const char *accepted_encodings(void);

#endif
