#include "io/base/output.h"

#include "io/base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if STRIA_HAVE_ZLIB
#include <zlib.h>
#endif

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool is_direct_output(const char *path)
{
    struct stat status;

    return is_standard_output(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* A path that cannot be used is the caller's mistake; anything else is the machine's. */
static bool fail_to(const output *file, const char *action)
{
    const bool is_mistake = errno == ENOENT || errno == ENOTDIR || errno == EISDIR ||
                            errno == EACCES || errno == EROFS || errno == ENAMETOOLONG ||
                            errno == EPERM || errno == ELOOP;

    return fail_system(file->work, is_mistake ? STRIA_BAD_ARGUMENT : STRIA_IO_ERROR, action);
}

/* The length of the target's folder with its slash. */
static int folder_length(const output *file)
{
    const char *slash = strrchr(file->target, '/');

    return slash ? (int)(slash + 1 - file->target) : 0;
}

static int open_folder(const output *file, int flags)
{
    char folder[PATH_MAX + 1];

    (void)snprintf(folder, sizeof folder, "%.*s.", folder_length(file), file->target);
    return open(folder, flags | O_CLOEXEC, 0666);
}

/* Gives the open file a hidden name beside the target, or if none is open creates one there. */
static bool take_temporary_name(output *file)
{
    for (int attempt = 0;; attempt++) {
        int result = 0;

        (void)snprintf(file->temporary, sizeof file->temporary, "%.*s.stria-%ld-%d.tmp",
                       folder_length(file), file->target, (long)getpid(), attempt);
        if (file->descriptor >= 0)
            result = linkat(AT_FDCWD, path_of(file->descriptor).text, AT_FDCWD, file->temporary,
                            AT_SYMLINK_FOLLOW);
        else
            result = file->descriptor =
                open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (result >= 0)
            return true;
        file->temporary[0] = '\0';
        if (errno != EEXIST)
            return fail_to(file, "create the file");
    }
}

static void open_nameless(output *file)
{
    file->descriptor = open_folder(file, O_TMPFILE | O_RDWR);
    if (file->descriptor >= 0 && access(path_of(file->descriptor).text, F_OK) != 0) {
        close(file->descriptor);
        file->descriptor = -1;
    }
}

/* The new file takes the place of an older one: behind its links, and with its permissions. */
static bool open_replacement(output *file, const char *path, bool needs_name)
{
    enum { LONGEST_PATH = PATH_MAX - 64 }; /* leaves room for the hidden name */
    struct stat older;
    const bool exists = stat(path, &older) == 0;

    if (!exists && errno != ENOENT)
        return fail_to(file, "create the file");
    if (exists && S_ISDIR(older.st_mode))
        return fail(file->work, STRIA_BAD_ARGUMENT, "it is a directory, not a file");
    if (exists && (access(path, W_OK) != 0 || !realpath(path, file->target)))
        return fail_to(file, "replace the file");
    if (!exists)
        append_text(file->target, sizeof file->target, "%s", path);
    if (strlen(file->target) > LONGEST_PATH)
        return fail(file->work, STRIA_BAD_ARGUMENT, "the path is too long");
    if (!needs_name)
        open_nameless(file);
    if (file->descriptor < 0 && !take_temporary_name(file))
        return false;
    if (exists) /* some file systems have no permissions to set */
        (void)fchmod(file->descriptor, older.st_mode & 0777);
    return true;
}

bool open_output(output *file, job *work, const char *path, bool needs_name)
{
    file->work = work;
    file->is_direct = is_direct_output(path);
    file->buffer = allocate(work, OUTPUT_BUFFER);
    if (!file->buffer)
        return false;
    if (!file->is_direct)
        return open_replacement(file, path, needs_name);
    file->descriptor = is_standard_output(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : open(path, O_WRONLY | O_CLOEXEC);
    return file->descriptor >= 0 || fail_to(file, "open");
}

#if STRIA_HAVE_ZLIB
bool compress_output(output *file)
{
    const int copy = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);

    file->compressor = copy >= 0 ? gzdopen(copy, "wb") : NULL;
    if (copy >= 0 && !file->compressor)
        close(copy);
    return file->compressor || fail_system(file->work, STRIA_IO_ERROR, "compress");
}

static bool write_compressed(const output *file)
{
    return gzwrite(file->compressor, file->buffer, (unsigned)file->buffered) == file->buffered;
}

static bool close_compressor(output *file)
{
    gzFile compressor = file->compressor;

    file->compressor = NULL;
    return !compressor || gzclose(compressor) == Z_OK;
}
#else
bool compress_output(output *file)
{
    return fail(file->work, STRIA_UNSUPPORTED, "this build of Stria has no zlib: drop the .gz");
}
#define write_compressed(file) false
#define close_compressor(file) true
#endif

bool check_space(const output *file, int64_t bytes)
{
    const int64_t unused = file->is_direct ? INT64_MAX : free_space(file->descriptor);

    return file->compressor || bytes <= unused ||
           fail(file->work, STRIA_IO_ERROR,
                "it needs at least %" PRId64 " bytes, and the disk has %" PRId64 " free", bytes,
                unused);
}

bool flush_output(output *file)
{
    const bool is_written =
        file->compressor ? write_compressed(file)
                         : write_fully(file->work, file->descriptor, file->buffer, file->buffered);

    file->buffered = 0;
    return is_written || fail_system(file->work, STRIA_IO_ERROR, "write");
}

char *output_room(output *file, int64_t size)
{
    return file->buffered + size <= OUTPUT_BUFFER || flush_output(file)
               ? file->buffer + file->buffered
               : NULL;
}

bool write_output(output *file, const void *bytes, int64_t size)
{
    char *room = output_room(file, size);

    if (!room)
        return false;
    memcpy(room, bytes, (size_t)size);
    file->buffered += size;
    return true;
}

static void remove_temporary(output *file)
{
    if (file->temporary[0])
        unlink(file->temporary);
    file->temporary[0] = '\0';
}

/* Signals wait meanwhile, or one could leave the hidden name behind. */
static bool take_target_name(output *file)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);

    const bool is_named = (file->temporary[0] || take_temporary_name(file)) &&
                          (rename(file->temporary, file->target) == 0 || fail_to(file, "rename"));
    if (is_named)
        file->temporary[0] = '\0';
    remove_temporary(file);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_named;
}

/* Makes the new name survive a power cut, on those file systems that can. */
static void sync_folder(const output *file)
{
    const int folder = open_folder(file, O_RDONLY | O_DIRECTORY);

    if (folder >= 0) {
        (void)fsync(folder);
        close(folder);
    }
}

bool commit_output(output *file)
{
    if (!flush_output(file))
        return false;
    if (!close_compressor(file) || (!file->is_direct && fsync(file->descriptor) != 0))
        return fail_system(file->work, STRIA_IO_ERROR, "write");
    if (file->is_direct)
        return true;
    if (!proceed(file->work, 1, 1) || !take_target_name(file))
        return false;
    sync_folder(file);
    return true;
}

void close_output(output *file)
{
    (void)close_compressor(file);
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
    remove_temporary(file);
    free(file->buffer);
    file->buffer = NULL;
}
