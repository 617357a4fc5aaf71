/* The frame of a stream that decodes another: it feeds a codec and notices a missing end. */
#ifndef STRIA_IO_BASE_DECODER_H
#define STRIA_IO_BASE_DECODER_H

#include "io/base/stream.h"

typedef struct buffers {
    char *in, *out;
    size_t in_size, out_size;
} buffers;

typedef enum decoder_step {
    STEP_UNFINISHED, /* the data may not end here */
    STEP_FINISHED,   /* it may end here, or go on with another member */
    STEP_DAMAGED
} decoder_step;

typedef struct codec {
    const char *name;
    size_t state_size;
    bool (*begin)(void *state, const char *setting);
    decoder_step (*step)(void *state, buffers *data); /* advances the pointers */
    void (*end)(void *state);
} codec;

/* Takes over `source`, which may be NULL. No byte of it stands for more than `ratio`. */
stream *open_decoder(stream *source, const codec *method, const char *setting, int64_t ratio);

#endif
