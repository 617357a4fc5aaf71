#include "io/stream/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *stream_create(file_call *call, size_t bytes, const stream_ops *ops, stream *source)
{
    stream *self = allocate(call, (int64_t)bytes);

    if (!self) {
        stream_close(source);
        return NULL;
    }
    *self = (stream){
        .ops = ops, .call = call, .source = source, .size = UNKNOWN_SIZE, .most = INT64_MAX};
    return self;
}

void *create_filter(stream *source, size_t bytes, const stream_ops *ops, int64_t ratio)
{
    stream *self = stream_create(source->call, bytes, ops, source);

    if (self) {
        self->position = INT64_MAX;
        self->most = source->most < INT64_MAX / ratio ? source->most * ratio : INT64_MAX;
    }
    return self;
}

stream *remove_filter(stream *self)
{
    stream *source = self->source;

    if (self->ops->close)
        self->ops->close(self);
    free(self->cache);
    free(self);
    return source;
}

void stream_close(stream *self)
{
    while (self)
        self = remove_filter(self);
}

int64_t stream_read(stream *self, void *to, int64_t size)
{
    int64_t done = 0;

    while (done < size) {
        const int64_t count = self->ops->read(self, (char *)to + done, size - done);

        if (count < 0) {
            self->position = INT64_MAX; /* a decoder that failed must start again */
            return -1;
        }
        if (count == 0)
            break;
        done += count;
        self->position += count;
    }
    return done;
}

/* Discards bytes up to `position`, or to the end if that comes first. */
static bool skip_to(stream *self, int64_t position)
{
    char discarded[1 << 14];
    int64_t count = 1;

    while (self->position < position && count > 0)
        count = stream_read(self, discarded, least(sizeof discarded, position - self->position));
    return count >= 0;
}

bool stream_seek(stream *self, int64_t position)
{
    if (is_seekable(self)) {
        self->position = position;
        return true;
    }
    if (position < self->position) {
        self->position = self->ops->restart(self) ? 0 : INT64_MAX;
        if (self->position > 0)
            return false;
    }
    return skip_to(self, position);
}

int64_t stream_read_at(stream *self, int64_t position, void *to, int64_t size)
{
    return stream_seek(self, position) ? stream_read(self, to, size) : -1;
}

bool stream_drain(stream *self)
{
    return is_seekable(self) ||
           (stream_seek(self, self->position == INT64_MAX ? 0 : self->position) &&
            skip_to(self, INT64_MAX));
}

/* Cached bytes from `position` on are kept, so that a decoder need not go back for them. */
static bool fill_cache(stream *self, int64_t position, int64_t size)
{
    const int64_t offset = position - self->cache_start;
    const int64_t kept = offset >= 0 ? greatest(self->cache_size - offset, 0) : 0;

    if (!self->cache)
        self->cache = allocate(self->call, LARGEST_VIEW);
    if (!self->cache)
        return false;
    if (kept > 0)
        memmove(self->cache, self->cache + offset, (size_t)kept);

    const int64_t count = stream_read_at(self, position + kept, self->cache + kept, size - kept);
    self->cache_start = position;
    self->cache_size = kept + greatest(count, 0);
    return count >= 0;
}

const unsigned char *stream_view(stream *self, int64_t position, int64_t size, int64_t ahead)
{
    if (!self->cache || position < self->cache_start ||
        position + size > self->cache_start + self->cache_size) {
        if (!fill_cache(self, position, least(greatest(size, ahead), LARGEST_VIEW)))
            return NULL;
        if (self->cache_size < size) {
            record_failure(self->call, STRIA_BAD_FILE, "the data is cut short before byte %" PRId64,
                           position + size);
            return NULL;
        }
    }
    return self->cache + (position - self->cache_start);
}

typedef struct file_stream {
    stream base;
    int descriptor;
    int64_t start;
} file_stream;

static int64_t read_file(stream *self, void *to, int64_t size)
{
    const file_stream *file = (const file_stream *)self;
    const int64_t wanted = least(size, self->size - self->position);

    while (wanted > 0 && report_progress(self->call, self->position, self->size)) {
        const ssize_t count =
            pread(file->descriptor, to, (size_t)wanted, file->start + self->position);

        if (count >= 0)
            return count;
        if (errno != EINTR) {
            fail_system(self->call, STRIA_IO_ERROR, "read");
            break;
        }
    }
    return wanted > 0 ? -1 : 0;
}

stream *open_file_stream(file_call *call, int descriptor, int64_t start, int64_t size)
{
    static const stream_ops ops = {.read = read_file};
    file_stream *file = stream_create(call, sizeof *file, &ops, NULL);

    if (!file)
        return NULL;
    file->descriptor = descriptor;
    file->start = start;
    file->base.size = file->base.most = size;
    return &file->base;
}
