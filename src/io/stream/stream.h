/* The bytes of a file, or what they decompress to. Every stream can go back to any position, if
 * need be by starting again. */
#ifndef STRIA_IO_STREAM_STREAM_H
#define STRIA_IO_STREAM_STREAM_H

#include "io/common/call.h"

typedef struct stream stream;

enum { UNKNOWN_SIZE = -1, LARGEST_VIEW = 1 << 18 };

typedef struct stream_ops {
    /* Up to `size` bytes from the position: how many, 0 at the end, or -1 after a failure. */
    int64_t (*read)(stream *self, void *to, int64_t size);
    /* Goes back to the first byte. NULL if `read` works at any position. */
    bool (*restart)(stream *self);
    /* Releases what the stream holds, but for its source. May be NULL. */
    void (*close)(stream *self);
} stream_ops;

/* The first member of each kind of stream. */
struct stream {
    const stream_ops *ops;
    file_call *call;
    stream *source; /* what this stream decodes, and owns; or NULL */
    int64_t position;
    int64_t size; /* or UNKNOWN_SIZE */
    int64_t most; /* bytes that it could hold, given its compressed size */

    unsigned char *cache; /* for stream_view() */
    int64_t cache_start, cache_size;
};

/* A zeroed struct of `bytes` that begins with a stream, or NULL. It takes over `source`. */
void *stream_create(file_call *call, size_t bytes, const stream_ops *ops, stream *source);
void stream_close(stream *self);

/* Closes a stream but for its source, which it returns. */
stream *remove_filter(stream *self);

/* Reads `size` bytes, or fewer at the end: how many, or -1 after a failure. */
int64_t stream_read(stream *self, void *to, int64_t size);
bool stream_seek(stream *self, int64_t position);
int64_t stream_read_at(stream *self, int64_t position, void *to, int64_t size);

/* The `size` bytes at `position`, valid until the next view; NULL after a failure, which the end
 * of the stream is too. Up to `ahead` bytes are fetched, for the views that follow. */
const unsigned char *stream_view(stream *self, int64_t position, int64_t size, int64_t ahead);

/* Reads to the end, where a compressed stream verifies its checksum. */
bool stream_drain(stream *self);

static inline bool is_seekable(const stream *self)
{
    return !self->ops->restart;
}

/* `size` bytes of an open file from `start` on. The descriptor stays the caller's. */
stream *open_file_stream(file_call *call, int descriptor, int64_t start, int64_t size);

/* The same as stream_create() for a stream that decodes `source`, of which no byte stands for more
 * than `ratio`. Its `restart` is called before its first read. */
void *create_filter(stream *source, size_t bytes, const stream_ops *ops, int64_t ratio);

/* What an open file decompresses to: gzip, or else bzip2, xz or zstd. It takes over `file`. */
stream *open_compressed_stream(stream *file, int descriptor, bool is_gzip);

/* The bytes as UTF-8. It takes over `source`. */
stream *open_text_stream(stream *source);

/* No deflated byte stands for more than this many. */
enum { DEFLATE_RATIO = 1032 };

#endif
