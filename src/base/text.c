/* ICU reads the byte-order mark and converts. It is large, and absent from many compute nodes, so
 * it is loaded on demand. Bytes without a mark are UTF-8 already. */
#include "base/text.h"

#include "base/module.h"
#include "base/span.h"

#include <stdbool.h>
#include <stdlib.h>

#if STRIA_HAVE_ICU
#include <unicode/ucnv.h>
#endif

enum { BUFFER_BYTES = 1 << 16, PIVOT_UNITS = 1 << 10 };

struct text_decoder {
    read_fn *read;
    void *from;
    const char *next, *end; /* the bytes of `buffer` that have not been used */
    char buffer[BUFFER_BYTES];
#if STRIA_HAVE_ICU
    void *icu;
    UConverter *source, *target; /* NULL if the bytes need no conversion */
    UChar pivot[PIVOT_UNITS], *pivot_next, *pivot_end;
#endif
};

static int64_t refill(text_decoder *self)
{
    const int64_t count = self->read(self->from, self->buffer, BUFFER_BYTES);

    self->next = self->buffer;
    self->end = self->buffer + greatest(count, 0);
    return count;
}

static int64_t read_unconverted(text_decoder *self, char *to, int64_t size)
{
    const int64_t count = least(size, self->end - self->next);

    memcpy(to, self->next, (size_t)count);
    self->next += count;
    return count > 0 ? count : self->read(self->from, to, size);
}

#if STRIA_HAVE_ICU
static void *load_icu(void)
{
    return open_library("libicuuc.so." U_ICU_VERSION_SHORT);
}

static bool open_converters(text_decoder *self)
{
    UErrorCode error = U_ZERO_ERROR;
    int32_t mark = 0;

    self->icu = load_icu();

    const char *charset = self->icu
                              ? FROM_LIBRARY(self->icu, ucnv_detectUnicodeSignature)(
                                    self->next, (int32_t)(self->end - self->next), &mark, &error)
                              : NULL;
    if (!charset || strcmp(charset, "UTF-8") == 0)
        return true;
    self->next += mark;
    self->pivot_next = self->pivot_end = self->pivot;
    self->source = FROM_LIBRARY(self->icu, ucnv_open)(charset, &error);
    self->target = FROM_LIBRARY(self->icu, ucnv_open)("UTF-8", &error);
    return U_SUCCESS(error);
}

static void close_converters(const text_decoder *self)
{
    if (self->icu) {
        FROM_LIBRARY(self->icu, ucnv_close)(self->source);
        FROM_LIBRARY(self->icu, ucnv_close)(self->target);
    }
}

/* A damaged character becomes U+FFFD, so ICU's only complaint is that `to` is full. */
int64_t read_decoded(text_decoder *self, char *to, int64_t size)
{
    char *end = to;

    if (!self->source)
        return read_unconverted(self, to, size);
    for (int64_t count = 1; end == to && count > 0;) {
        UErrorCode error = U_ZERO_ERROR;

        count = self->next < self->end ? 1 : refill(self);
        if (count < 0)
            return -1;
        FROM_LIBRARY(self->icu, ucnv_convertEx)
        (self->target, self->source, &end, to + least(size, INT32_MAX), &self->next, self->end,
         self->pivot, &self->pivot_next, &self->pivot_end, self->pivot + PIVOT_UNITS, false,
         (UBool)(count == 0), &error);
    }
    return end - to;
}
#else
#define load_icu() NULL
#define open_converters(self) true
#define close_converters(self) (void)(self)

int64_t read_decoded(text_decoder *self, char *to, int64_t size)
{
    return read_unconverted(self, to, size);
}
#endif

text_decoder *open_decoder(read_fn *read, void *from)
{
    text_decoder *self = calloc(1, sizeof *self);

    if (!self)
        return NULL;
    self->read = read;
    self->from = from;

    if (refill(self) >= 0 && open_converters(self))
        return self;
    close_decoder(self);
    return NULL;
}

void close_decoder(text_decoder *self)
{
    if (self)
        close_converters(self);
    free(self);
}

const char *accepted_encodings(void)
{
    return load_icu() ? "text must be UTF-8, or UTF-16 with a byte-order mark"
                      : "text must be UTF-8, as UTF-16 needs the ICU library, which Stria was "
                        "built without or cannot find";
}
