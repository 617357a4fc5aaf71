/* Compressed files. gzip goes through zlib, because libarchive does not verify its checksum. The
 * others go through libarchive, which brings a dozen libraries and so is loaded on demand. */
#include "base/module.h"
#include "io/stream/stream.h"

#include <fcntl.h>

#if STRIA_HAVE_ZLIB
#include <zlib.h>
#endif
#if STRIA_HAVE_LIBARCHIVE
#include <archive.h>
#endif

/* No byte stands for more than `MOST_RATIO`, which bzip2 reaches. */
enum { BUFFER_BYTES = 1 << 16, STEP_BYTES = 1 << 20, MOST_RATIO = 46000000 };

typedef struct compressed {
    stream base;
    int descriptor;
    void *library, *handle;
} compressed;

static inline bool damaged(const compressed *self, const char *cause)
{
    return malformed(self->base.call, "the compressed data is damaged or cut short: %s",
                     cause ? cause : "it cannot be decoded");
}

static inline bool report_position(const compressed *self)
{
    return report_progress(self->base.call, lseek(self->descriptor, 0, SEEK_CUR),
                           self->base.source->size);
}

#if STRIA_HAVE_ZLIB
static void close_gzip(stream *base)
{
    gzclose(((compressed *)base)->handle);
}

static bool restart_gzip(stream *base)
{
    compressed *self = (compressed *)base;

    if (!self->handle && lseek(self->descriptor, 0, SEEK_SET) == 0)
        self->handle = gzdopen(fcntl(self->descriptor, F_DUPFD_CLOEXEC, 0), "rb");
    gzclearerr(self->handle);
    return gzrewind(self->handle) == 0 || fail_system(base->call, STRIA_IO_ERROR, "read");
}

static int64_t read_gzip(stream *base, void *to, int64_t size)
{
    const compressed *self = (compressed *)base;
    const int count = gzread(self->handle, to, (unsigned)least(size, STEP_BYTES));
    int error = Z_OK;
    const char *cause = strchr(gzerror(self->handle, &error), ' '); /* it starts with "<fd:3>: " */

    return (error == Z_OK || damaged(self, cause ? cause + 1 : NULL)) && report_position(self)
               ? count
               : -1;
}

static const stream_ops gzip_ops = {read_gzip, restart_gzip, close_gzip};
#else
static const stream_ops gzip_ops = {0};
#endif

#if STRIA_HAVE_LIBARCHIVE
#define ARCHIVE(self, name) FROM_LIBRARY((self)->library, archive_##name)

static void close_archive(stream *base)
{
    const compressed *self = (compressed *)base;

    ARCHIVE(self, read_free)(self->handle);
}

static bool restart_archive(stream *base)
{
    compressed *self = (compressed *)base;
    struct archive_entry *entry = NULL;

    close_archive(base);
    self->handle = ARCHIVE(self, read_new)();
    if (!self->handle || lseek(self->descriptor, 0, SEEK_SET) != 0)
        return fail_system(base->call, STRIA_IO_ERROR, "read");
    ARCHIVE(self, read_support_filter_bzip2)(self->handle);
    ARCHIVE(self, read_support_filter_xz)(self->handle);
    ARCHIVE(self, read_support_filter_zstd)(self->handle);
    ARCHIVE(self, read_support_format_raw)(self->handle);
    return (ARCHIVE(self, read_open_fd)(self->handle, self->descriptor, BUFFER_BYTES) == 0 &&
            ARCHIVE(self, read_next_header)(self->handle, &entry) == 0) ||
           damaged(self, ARCHIVE(self, error_string)(self->handle));
}

static int64_t read_archive(stream *base, void *to, int64_t size)
{
    const compressed *self = (compressed *)base;
    const int64_t count = ARCHIVE(self, read_data)(self->handle, to, least(size, STEP_BYTES));

    return (count >= 0 || damaged(self, ARCHIVE(self, error_string)(self->handle))) &&
                   report_position(self)
               ? count
               : -1;
}

static const stream_ops archive_ops = {read_archive, restart_archive, close_archive};
#else
static const stream_ops archive_ops = {0};
#endif

stream *open_compressed_stream(stream *file, int descriptor, bool is_gzip)
{
    const stream_ops *ops = is_gzip ? &gzip_ops : &archive_ops;
    void *library = is_gzip || !ops->read ? NULL : open_library("libarchive.so.13");

    if (!ops->read || (!is_gzip && !library)) {
        record_failure(file->call, STRIA_UNSUPPORTED,
                       "it needs %s, which this build of Stria lacks or cannot find: decompress "
                       "the file first",
                       is_gzip ? "zlib" : "libarchive");
        stream_close(file);
        return NULL;
    }

    compressed *self = create_filter(file, sizeof *self, ops, is_gzip ? DEFLATE_RATIO : MOST_RATIO);
    if (self) {
        self->descriptor = descriptor;
        self->library = library;
    }
    return (stream *)self;
}
