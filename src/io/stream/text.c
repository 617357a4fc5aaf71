/* A stream's bytes as UTF-8. */
#include "base/text.h"
#include "io/stream/stream.h"

typedef struct text_stream {
    stream base;
    text_decoder *decoder;
} text_stream;

static int64_t read_source(void *source, void *to, int64_t size)
{
    return stream_read(source, to, size);
}

static void close_text(stream *base)
{
    close_decoder(((text_stream *)base)->decoder);
}

static bool restart_text(stream *base)
{
    text_stream *self = (text_stream *)base;

    close_text(base);
    self->decoder = stream_seek(base->source, 0) ? open_decoder(read_source, base->source) : NULL;
    return self->decoder || fail(base->call, STRIA_OUT_OF_MEMORY, "out of memory");
}

static int64_t read_text(stream *base, void *to, int64_t size)
{
    return read_decoded(((text_stream *)base)->decoder, to, size);
}

stream *open_text_stream(stream *source)
{
    static const stream_ops ops = {read_text, restart_text, close_text};

    return create_filter(source, sizeof(text_stream), &ops, 2);
}
