#include "solve/disks.h"

#include "backend/queue.h"
#include "core/arguments.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double gibibyte = 1 << 30;

static bool share_a_disk(const char *first, const char *second)
{
    struct stat facts[2];

    return stat(first, &facts[0]) != 0 ||
           (stat(second, &facts[1]) == 0 && facts[0].st_dev == facts[1].st_dev);
}

/* What the job's own working memory leaves. */
static int64_t spare_memory(const stria_context *context, const linear_system *s)
{
    backend *cpu = context->cpu;

    return greatest(cpu->ops->free_bytes(cpu) - greatest(s->plan.bytes.host - cpu->allocated, 0),
                    0);
}

static void check_space(const stria_context *context, const linear_system *s, const char *folder,
                        int64_t bytes, int64_t staged)
{
    const queue q = s->q;
    const bool has_staged = staged > 0 && share_a_disk(folder, scratch_folder(context, 0));
    const double needed = (double)bytes + (has_staged ? (double)staged : 0);

    if (!check_file(q, "use the folder", folder, access(folder, X_OK) ? errno : 0))
        return;

    const bool in_memory = is_in_memory(folder);
    const double unused =
        (double)least(free_space(folder), in_memory ? spare_memory(context, s) : INT64_MAX);
    if (needed > unused)
        backend_fail(q.backend, STRIA_IO_ERROR,
                     "out of disk space in %s: %.5g GiB needed%s, %.5g GiB free%s", folder,
                     needed / gibibyte, has_staged ? " with the staged matrix" : "",
                     unused / gibibyte,
                     in_memory ? "; its files take main memory, so choose a folder on a disk" : "");
}

/* The scratch folders that are on the file system of the given one, itself included. */
static int folders_beside(const stria_context *context, const char *folder)
{
    int count = 0;

    for (int i = 0; i < scratch_folder_count(context); i++)
        count += share_a_disk(folder, scratch_folder(context, i));
    return count;
}

void check_disks(const stria_context *context, const linear_system *s, const char *path,
                 int64_t staged)
{
    const int64_t bytes = s->needs.factored ? 0 : planned_disk(&s->needs, &s->plan);
    char copy[PATH_MAX];
    struct stat partial;

    if (path && !s->needs.factored) {
        (void)snprintf(copy, sizeof copy, "%s" PARTIAL_SUFFIX, path);

        const int64_t taken = stat(copy, &partial) == 0 ? 512 * (int64_t)partial.st_blocks : 0;
        check_space(context, s, dirname(copy), greatest(bytes - taken, 0), staged);
    }
    for (int i = 0; !path && bytes && i < s->needs.folders; i++) {
        const char *folder = scratch_folder(context, i);

        check_space(context, s, folder, bytes / s->needs.folders * folders_beside(context, folder),
                    staged);
    }
    if (staged > 0)
        check_space(context, s, scratch_folder(context, 0), 0, staged);
}

void open_scratch_files(const stria_context *context, linear_system *s)
{
    store *factors = &s->stored_factors;

    factors->first_filed = s->plan.cached;
    factors->file_count = s->needs.folders;
    for (int i = 0; i < factors->file_count && !failed(s->q); i++) {
        const char *folder = scratch_folder(context, i);

        check_file(s->q, "make a scratch file in", folder,
                   open_scratch_file(&factors->files[i], folder));
    }
}

void size_scratch_files(linear_system *s)
{
    const store *factors = &s->stored_factors;

    for (const data_file *file = factors->files;
         file < factors->files + factors->file_count && !failed(s->q); file++)
        check_file(
            s->q, "write", file->name,
            set_length(file, filed_bytes(factors->shape, factors->panel_width, factors->first_filed,
                                         factors->file_count, factors->lower_only)));
}

/* Files that cannot stay in the page cache would only be copied through it, and flush it. */
void choose_direct_io(const stria_context *context, linear_system *s)
{
    const int64_t bytes = planned_disk(&s->needs, &s->plan) +
                          (s->matrix.entries.file_count ? bytes_in(s->scaled.a) : 0);

    if (failed(s->q) || bytes == 0)
        return;
    if (!context->options.direct_io &&
        (bytes < LARGE_BYTES ||
         bytes < context->cpu->ops->free_bytes(context->cpu) - s->plan.bytes.host))
        return;
    if (s->matrix.entries.file_count) {
        bypass_cache(&s->matrix.entries.files[0]);
        /* Direct reads would flush it anyway. A file in the cache is sooner read again. */
        s->matrix.entries.stamp = start_watching(&s->matrix.entries.files[0]);
    }
    for (int i = 0; i < s->stored_factors.file_count; i++)
        bypass_cache(&s->stored_factors.files[i]);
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
