#include "solve/disks.h"

#include "backend/queue.h"
#include "core/arguments.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

static const double gibibyte = 1 << 30;

static void check_space(queue q, const char *folder, int64_t bytes)
{
    struct statvfs disk;

    if (!check_file(q, "use the folder", folder, statvfs(folder, &disk) ? errno : 0))
        return;

    const double unused = (double)disk.f_bavail * (double)disk.f_frsize;
    if ((double)bytes > unused)
        backend_fail(q.backend, STRIA_IO_ERROR,
                     "out of disk space in %s: %.4g GiB needed, %.4g GiB free", folder,
                     (double)bytes / gibibyte, unused / gibibyte);
}

/* The scratch folders that are on the file system of the given one, itself included. */
static int folders_beside(const stria_context *context, const char *folder)
{
    struct stat here;
    struct stat other;
    int count = 0;

    if (stat(folder, &here) != 0)
        return 1;
    for (int i = 0; i < scratch_folder_count(context); i++)
        count += stat(scratch_folder(context, i), &other) == 0 && other.st_dev == here.st_dev;
    return count;
}

void check_disks(const stria_context *context, const linear_system *s, const char *path)
{
    const int64_t bytes = planned_disk(&s->needs, &s->plan);
    char copy[PATH_MAX];
    struct stat partial;

    if (!path) {
        for (int i = 0; bytes && i < s->needs.folders; i++) {
            const char *folder = scratch_folder(context, i);
            check_space(s->q, folder, bytes / s->needs.folders * folders_beside(context, folder));
        }
        return;
    }
    (void)snprintf(copy, sizeof copy, "%s" PARTIAL_SUFFIX, path);
    const int64_t taken = stat(copy, &partial) == 0 ? 512 * (int64_t)partial.st_blocks : 0;
    check_space(s->q, dirname(copy), bytes - taken);
}

void open_scratch_files(const stria_context *context, linear_system *s)
{
    store *factors = &s->factors;

    factors->first_filed = s->plan.cached;
    factors->file_count = s->needs.folders;
    for (int i = 0; i < factors->file_count && !failed(s->q); i++) {
        const char *folder = scratch_folder(context, i);
        data_file *file = &factors->files[i];

        if (check_file(s->q, "make a scratch file in", folder, open_scratch_file(file, folder)))
            check_file(s->q, "write", file->name,
                       set_length(file, planned_disk(&s->needs, &s->plan) / factors->file_count));
    }
}

/* Files that cannot stay in the page cache would only be copied through it, and flush it. */
void choose_direct_io(const stria_context *context, linear_system *s)
{
    const int64_t bytes =
        planned_disk(&s->needs, &s->plan) + (s->matrix.file_count ? bytes_in(s->a) : 0);

    if (failed(s->q) || bytes == 0)
        return;
    if (!context->options.direct_io &&
        (bytes < LARGE_BYTES ||
         bytes < context->cpu->ops->free_bytes(context->cpu) - s->plan.bytes.host))
        return;
    if (s->matrix.file_count)
        bypass_cache(&s->matrix.files[0]);
    for (int i = 0; i < s->factors.file_count; i++)
        bypass_cache(&s->factors.files[i]);
}

stria_status stria_open_scratch(stria_context *context, int *descriptor)
{
    char words[128];

    if (!context || (!descriptor && !reject(context, "descriptor is NULL")))
        return STRIA_BAD_ARGUMENT;

    const char *folder = scratch_folder(context, 0);
    const int error = open_nameless(folder, descriptor);
    if (error)
        return stria_fail(context, STRIA_IO_ERROR, "cannot make a scratch file in %s: %s", folder,
                          strerror_r(error, words, sizeof words));
    return STRIA_OK;
}
