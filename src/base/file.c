#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static int adopt(data_file *file, int descriptor, const char *prefix, const char *name)
{
    if (asprintf(&file->name, "%s%s", prefix, name) < 0) {
        file->name = NULL;
        (void)close(descriptor);
        return ENOMEM;
    }
    file->descriptor = file->direct = descriptor;
    return 0;
}

/* O_NONBLOCK means nothing to a regular file, and keeps a pipe given by mistake from hanging. */
int open_file(data_file *file, const char *path, int flags, const char *name)
{
    const int descriptor = open(path, flags | O_CLOEXEC | O_NONBLOCK, 0666);

    return descriptor < 0 ? errno : adopt(file, descriptor, "", name);
}

int open_nameless(const char *folder, int *descriptor)
{
    char path[PATH_MAX];

    *descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*descriptor >= 0)
        return 0;
    if (snprintf(path, sizeof path, "%s/stria-XXXXXX", folder) >= (int)sizeof path)
        return ENAMETOOLONG;
    *descriptor = mkostemp(path, O_CLOEXEC);
    if (*descriptor < 0)
        return errno;
    (void)unlink(path);
    return 0;
}

int open_scratch_file(data_file *file, const char *folder)
{
    int descriptor = -1;
    const int error = open_nameless(folder, &descriptor);

    return error ? error : adopt(file, descriptor, "a scratch file in ", folder);
}

void close_file(data_file *file)
{
    if (!file->name)
        return;
    if (bypasses_cache(file))
        (void)close(file->direct);
    (void)close(file->descriptor);
    free(file->name);
    *file = (data_file){0};
}

descriptor_path path_of(int descriptor)
{
    descriptor_path path;

    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

int open_folder_of(const char *path, int flags)
{
    char copy[PATH_MAX];

    (void)snprintf(copy, sizeof copy, "%s", path);
    return open(dirname(copy), flags | O_CLOEXEC, 0666);
}

void sync_folder_of(const char *path)
{
    const int folder = open_folder_of(path, O_RDONLY | O_DIRECTORY);

    if (folder >= 0) {
        (void)fsync(folder);
        (void)close(folder);
    }
}

/* Some network and user-space file systems report no blocks at all. */
int64_t free_space(const char *path)
{
    struct statvfs disk;
    int64_t bytes = 0;

    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0 || disk.f_frsize == 0 ||
        __builtin_mul_overflow(geteuid() == 0 ? disk.f_bfree : disk.f_bavail, disk.f_frsize,
                               &bytes))
        return INT64_MAX;
    return bytes;
}

bool is_in_memory(const char *path)
{
    struct statfs disk;

    return statfs(path, &disk) == 0 && (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC);
}

int64_t page_bytes(void)
{
    return getpagesize();
}

void bypass_cache(data_file *file)
{
    const int mode = fcntl(file->descriptor, F_GETFL) & O_ACCMODE;
    const int direct = open(path_of(file->descriptor).text, mode | O_DIRECT | O_CLOEXEC);

    if (direct >= 0)
        file->direct = direct;
}

int64_t file_length(const data_file *file)
{
    struct stat facts;

    return fstat(file->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : -1;
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

uint64_t last_change(const data_file *file)
{
    struct stat facts;

    return fstat(file->descriptor, &facts) == 0 ? nanoseconds(facts.st_mtim) : 0;
}

/* These protect a mapped page when they flush it, and stamp the file at the fault that the next
 * write then causes. */
static bool stamps_mapped_writes(const data_file *file)
{
    struct statfs disk;

    return fstatfs(file->descriptor, &disk) == 0 &&
           (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC);
}

/* No program can set the time of the last status change. A write might leave it as it is only
 * within the same tick of the clock, or the same second if the file system keeps no fractions. */
uint64_t start_watching(const data_file *file)
{
    struct timespec now;
    struct stat facts;

    if (!stamps_mapped_writes(file) || clock_gettime(CLOCK_REALTIME_COARSE, &now) != 0 ||
        fstat(file->descriptor, &facts) != 0 || facts.st_ctim.tv_nsec == 0 ||
        nanoseconds(facts.st_ctim) >= nanoseconds(now) || flush_file(file))
        return 0;
    return nanoseconds(facts.st_ctim);
}

bool is_unwritten_since(const data_file *file, uint64_t stamp)
{
    struct stat facts;

    return stamp && fstat(file->descriptor, &facts) == 0 && nanoseconds(facts.st_ctim) == stamp;
}

int set_length(const data_file *file, int64_t bytes)
{
    if (ftruncate(file->descriptor, bytes) != 0)
        return errno;
    while (bytes > 0 && fallocate(file->descriptor, 0, 0, bytes) != 0)
        if (errno != EINTR)
            return errno == EOPNOTSUPP ? 0 : errno;
    return 0;
}

/* Both move as much as they can, add that to `*done`, and return why they stopped short. */
static int read_some(int descriptor, char *data, int64_t bytes, int64_t offset, int64_t *done)
{
    while (*done < bytes) {
        const ssize_t got =
            pread(descriptor, data + *done, (size_t)(bytes - *done), offset + *done);
        if (got == 0)
            return FILE_ENDS_EARLY;
        if (got < 0 && errno != EINTR)
            return errno;
        *done += greatest(got, 0);
    }
    return 0;
}

static int write_some(int descriptor, const char *data, int64_t bytes, int64_t offset,
                      int64_t *done)
{
    while (*done < bytes) {
        const ssize_t put =
            pwrite(descriptor, data + *done, (size_t)(bytes - *done), offset + *done);
        if (put == 0)
            return ENOSPC;
        if (put < 0 && errno != EINTR)
            return errno;
        *done += greatest(put, 0);
    }
    return 0;
}

int read_at(const data_file *file, void *data, int64_t bytes, int64_t offset)
{
    int64_t done = 0;
    return read_some(file->descriptor, data, bytes, offset, &done);
}

int write_at(const data_file *file, const void *data, int64_t bytes, int64_t offset)
{
    int64_t done = 0;
    return write_some(file->descriptor, data, bytes, offset, &done);
}

int flush_file(const data_file *file)
{
    return fdatasync(file->descriptor) == 0 ? 0 : errno;
}

/* What direct I/O does not take goes through the cache: the end of a file, or all of it on a file
 * system that wants a coarser alignment. */
static bool is_declined(int error)
{
    return error == 0 || error == EINVAL || error == FILE_ENDS_EARLY;
}

int read_pages(const data_file *file, char *data, int64_t bytes, int64_t offset)
{
    const int64_t lead = offset % page_bytes();
    int64_t done = 0;
    int error = 0;

    if (bypasses_cache(file))
        error = read_some(file->direct, data - lead, round_up(lead + bytes, page_bytes()),
                          offset - lead, &done);
    done = greatest(done - lead, 0);
    return is_declined(error) ? read_some(file->descriptor, data, bytes, offset, &done) : error;
}

/* The first and last pages are shared with the neighbours, so only those between go direct. */
int write_pages(const data_file *file, const char *data, int64_t bytes, int64_t offset)
{
    const int64_t head = least(bytes, round_up(offset, page_bytes()) - offset);
    int64_t done = 0;
    int error = 0;

    if (bypasses_cache(file)) {
        error = write_some(file->descriptor, data, head, offset, &done);
        if (!error)
            error = write_some(file->direct, data, bytes - (bytes - head) % page_bytes(), offset,
                               &done);
    }
    return is_declined(error) ? write_some(file->descriptor, data, bytes, offset, &done) : error;
}

static bool has_byte_at_once(const data_file *file, int64_t offset)
{
    char byte = 0;

    return preadv2(file->descriptor, &(struct iovec){&byte, 1}, 1, offset, RWF_NOWAIT) == 1;
}

bool is_cached(const data_file *file, int64_t bytes, int64_t offset)
{
    return !bypasses_cache(file) && has_byte_at_once(file, offset) &&
           has_byte_at_once(file, offset + bytes - 1);
}
