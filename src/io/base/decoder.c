#include "io/base/decoder.h"

#include <stddef.h>
#include <string.h>

enum { BUFFER_SIZE = 1 << 16 };

typedef struct decoder {
    stream base;
    const codec *method;
    const char *setting;
    bool is_begun, may_end;
    buffers data;
    size_t delivered, decoded; /* positions in `output` */
    char input[BUFFER_SIZE], output[BUFFER_SIZE];
    max_align_t state[];
} decoder;

static void close_decoder(stream *base)
{
    decoder *self = (decoder *)base;

    if (self->is_begun)
        self->method->end(self->state);
    self->is_begun = false;
}

static bool restart_decoder(stream *base)
{
    decoder *self = (decoder *)base;

    close_decoder(base);
    memset(self->state, 0, self->method->state_size);
    self->data = (buffers){.in = self->input};
    self->delivered = self->decoded = 0;
    self->may_end = false;
    self->is_begun = self->method->begin(self->state, self->setting);
    if (!self->is_begun)
        return fail(base->work, STRIA_OUT_OF_MEMORY, "cannot start to decode %s",
                    self->method->name);
    return stream_seek(base->source, 0);
}

/* Tops up the input behind what the codec left: how many bytes came, or -1. */
static int64_t refill(decoder *self)
{
    buffers *data = &self->data;

    memmove(self->input, data->in, data->in_size);
    data->in = self->input;

    const int64_t count = stream_read(self->base.source, self->input + data->in_size,
                                      (int64_t)(BUFFER_SIZE - data->in_size));
    data->in_size += (size_t)larger(count, 0);
    return count;
}

/* Decodes at least one byte into `output`, unless the data has ended. */
static bool decode_more(decoder *self)
{
    buffers *data = &self->data;

    self->delivered = self->decoded = 0;
    data->out = self->output;
    data->out_size = BUFFER_SIZE;
    while (data->out_size == BUFFER_SIZE) {
        const size_t offered = data->in_size;

        if (offered > 0 || !self->may_end) {
            const decoder_step step = self->method->step(self->state, data);

            if (step == STEP_DAMAGED)
                return malformed(self->base.work, "the %s data is damaged before byte %" PRId64,
                                 self->method->name, self->base.source->position);
            self->may_end = step == STEP_FINISHED;
        }
        if (data->in_size < offered || data->out_size < BUFFER_SIZE)
            continue;

        const int64_t count = refill(self);
        if (count < 0)
            return false;
        if (count == 0)
            return (self->may_end && data->in_size == 0) ||
                   malformed(self->base.work, "the %s data is cut short", self->method->name);
    }
    self->decoded = BUFFER_SIZE - data->out_size;
    return true;
}

static int64_t read_decoded(stream *base, void *to, int64_t size)
{
    decoder *self = (decoder *)base;

    if (self->delivered == self->decoded && !decode_more(self))
        return -1;

    const int64_t count = smaller(size, (int64_t)(self->decoded - self->delivered));
    memcpy(to, self->output + self->delivered, (size_t)count);
    self->delivered += (size_t)count;
    return count;
}

stream *open_decoder(stream *source, const codec *method, const char *setting, int64_t ratio)
{
    static const stream_ops ops = {read_decoded, restart_decoder, close_decoder};
    decoder *self =
        source ? stream_create(source->work, sizeof *self + method->state_size, &ops, source)
               : NULL;

    if (!self)
        return NULL;
    self->method = method;
    self->setting = setting;
    self->base.most = source->most < INT64_MAX / ratio ? source->most * ratio : INT64_MAX;
    if (restart_decoder(&self->base))
        return &self->base;
    stream_close(&self->base);
    return NULL;
}
