#include "io/stream/output.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if STRIA_HAVE_ZLIB
#include <zlib.h>
#endif

bool write_fully(file_call *call, int descriptor, const void *bytes, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t count = write(descriptor, (const char *)bytes + done, (size_t)(size - done));

        if (count < 0 && errno != EINTR)
            return false;
        done += greatest(count, 0);
        if (done < size && !report_progress(call, 0, 0))
            return false;
    }
    return true;
}

bool is_direct_output(const char *path)
{
    struct stat status;

    return is_standard_output(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* A path that cannot be used is the caller's mistake; anything else is the machine's. */
static bool fail_to(const output_file *file, const char *action)
{
    const bool is_bad_path = errno == ENOENT || errno == ENOTDIR || errno == EISDIR ||
                             errno == EACCES || errno == EROFS || errno == ENAMETOOLONG ||
                             errno == EPERM || errno == ELOOP;

    return fail_system(file->call, is_bad_path ? STRIA_BAD_ARGUMENT : STRIA_IO_ERROR, action);
}

bool open_output(output_file *file, file_call *call, const char *path)
{
    file->call = call;
    file->disk.descriptor = -1;
    file->is_direct = is_direct_output(path);
    file->buffer = allocate(call, OUTPUT_BUFFER);
    if (!file->buffer)
        return false;
    if (!file->is_direct) {
        errno = open_replacement(&file->disk, path);
        return errno == 0 || fail_to(file, "create the file");
    }
    file->disk.descriptor = is_standard_output(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                     : open(path, O_WRONLY | O_CLOEXEC);
    return file->disk.descriptor >= 0 || fail_to(file, "open");
}

#if STRIA_HAVE_ZLIB
bool compress_output(output_file *file)
{
    const int copy = fcntl(file->disk.descriptor, F_DUPFD_CLOEXEC, 0);

    file->compressor = copy >= 0 ? gzdopen(copy, "wb") : NULL;
    if (copy >= 0 && !file->compressor)
        close(copy);
    return file->compressor || fail_system(file->call, STRIA_IO_ERROR, "compress");
}

static bool write_compressed(const output_file *file)
{
    return gzwrite(file->compressor, file->buffer, (unsigned)file->buffered) == file->buffered;
}

static bool close_compressor(output_file *file)
{
    gzFile compressor = file->compressor;

    file->compressor = NULL;
    return !compressor || gzclose(compressor) == Z_OK;
}
#else
bool compress_output(output_file *file)
{
    return fail(file->call, STRIA_UNSUPPORTED, "this build of Stria has no zlib: drop the .gz");
}
#define write_compressed(file) false
#define close_compressor(file) true
#endif

bool check_space(const output_file *file, int64_t bytes)
{
    const int64_t unused = file->is_direct ? INT64_MAX : free_space(file->disk.draft);

    return file->compressor || bytes <= unused ||
           fail(file->call, STRIA_IO_ERROR,
                "it needs at least %" PRId64 " bytes, and the disk has %" PRId64 " free", bytes,
                unused);
}

bool flush_output(output_file *file)
{
    const bool is_written = file->compressor ? write_compressed(file)
                                             : write_fully(file->call, file->disk.descriptor,
                                                           file->buffer, file->buffered);

    file->buffered = 0;
    return is_written || fail_system(file->call, STRIA_IO_ERROR, "write");
}

char *output_space(output_file *file, int64_t size)
{
    return file->buffered + size <= OUTPUT_BUFFER || flush_output(file)
               ? file->buffer + file->buffered
               : NULL;
}

bool write_output(output_file *file, const void *bytes, int64_t size)
{
    for (int64_t done = 0, count = 0; done < size; done += count) {
        count = least(OUTPUT_BUFFER, size - done);
        if (!output_space(file, count))
            return false;
        memcpy(file->buffer + file->buffered, (const char *)bytes + done, (size_t)count);
        file->buffered += count;
    }
    return true;
}

bool commit_output(output_file *file)
{
    if (!flush_output(file))
        return false;
    if (!close_compressor(file) || (!file->is_direct && fsync(file->disk.descriptor) != 0))
        return fail_system(file->call, STRIA_IO_ERROR, "write");
    if (file->is_direct)
        return true;
    if (!report_progress(file->call, 1, 1))
        return false;
    errno = commit_replacement(&file->disk);
    return errno == 0 || fail_to(file, "rename");
}

void close_output(output_file *file)
{
    (void)close_compressor(file);
    if (file->call)
        close_replacement(&file->disk);
    free(file->buffer);
    *file = (output_file){0};
}
