#include "io/base/descriptor.h"

#include <errno.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

descriptor_path path_of(int descriptor)
{
    descriptor_path path;

    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

bool write_fully(job *work, int descriptor, const void *bytes, int64_t size)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t count = write(descriptor, (const char *)bytes + done, (size_t)(size - done));

        if (count < 0 && errno != EINTR)
            return false;
        done += larger(count, 0);
        if (done < size && !proceed(work, 0, 0))
            return false;
    }
    return true;
}

/* Some network and user-space file systems report no blocks at all. */
int64_t free_space(int descriptor)
{
    struct statvfs disk;
    int64_t bytes = 0;

    if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0 || disk.f_frsize == 0 ||
        __builtin_mul_overflow(geteuid() == 0 ? disk.f_bfree : disk.f_bavail, disk.f_frsize,
                               &bytes))
        return INT64_MAX;
    return bytes;
}
