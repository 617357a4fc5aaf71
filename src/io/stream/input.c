#include "io/stream/input.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/path.h"
#include "io/stream/output.h"
#include "io/stream/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");

    return folder && *folder ? folder : "/tmp";
}

/* Copies what is left of `from` to a new file, which is negative if it could not be made. */
static bool copy_rest(file_call *call, int from, int to)
{
    char buffer[1 << 15];

    if (to < 0)
        return fail_system(call, STRIA_IO_ERROR, "make a temporary copy in TMPDIR");
    while (report_progress(call, 0, 0)) {
        const ssize_t count = read(from, buffer, sizeof buffer);

        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR)
            return fail_system(call, STRIA_IO_ERROR, "read");
        if (!write_fully(call, to, buffer, count))
            return fail_system(call, STRIA_IO_ERROR, "write a temporary copy in TMPDIR");
    }
    return false;
}

/* Text is read twice and containers at random, which a pipe does not allow. */
static bool replace_by_copy(file_call *call, input_file *file)
{
    int copy = -1;

    errno = open_nameless(temporary_folder(), &copy);

    const bool copied = copy_rest(call, file->descriptor, copy);
    close(file->descriptor);
    file->descriptor = copy;
    file->size = lseek(copy, 0, SEEK_END);
    file->path = NULL;
    file->is_copy = true;
    return copied;
}

const char *name_input(file_call *call, input_file *file)
{
    if (file->path)
        return file->path;
    (void)snprintf(file->named_copy, PATH_MAX, "%s/stria-XXXXXX", temporary_folder());
    lseek(file->descriptor, 0, SEEK_SET);

    const int copy = mkostemp(file->named_copy, O_CLOEXEC);
    copy_rest(call, file->descriptor, copy);
    if (copy < 0)
        file->named_copy[0] = '\0';
    else
        close(copy);
    return file->named_copy;
}

void drop_input_name(const input_file *file)
{
    if (file->named_copy[0])
        unlink(file->named_copy);
}

bool open_input(file_call *call, const char *path, input_file *file)
{
    struct stat status;

    file->path = file->text = strdup(path);
    file->name = strdup(strcmp(path, "-") == 0 ? "standard input" : path);
    if (!file->text || !file->name)
        return fail(call, STRIA_OUT_OF_MEMORY, "out of memory");
    call->name = file->name;
    file->variable = cut_input_variable(file->text);

    const bool is_standard = strcmp(file->path, "-") == 0;
    file->descriptor = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                   : open(file->path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return (errno != EINTR || report_progress(call, 0, 0)) &&
               fail_system(call, STRIA_BAD_FILE, "open");
    if (S_ISDIR(status.st_mode))
        return malformed(call, "it is a directory, not a file");
    file->size = status.st_size;
    file->written = status.st_mtim;
    if (!S_ISREG(status.st_mode) || lseek(file->descriptor, 0, SEEK_CUR) != 0)
        return replace_by_copy(call, file);
    if (is_standard)
        file->path = NULL;
    return true;
}

static bool is_open_on(const input_file *file, const struct stat *wanted)
{
    struct stat facts;

    return fstat(file->descriptor, &facts) == 0 && is_same_inode(&facts, wanted);
}

bool link_input(file_call *call, input_file *file, const char *path)
{
    const char *name = call->name;
    struct stat wanted;
    input_file **end = &file;

    if (stat(path, &wanted) != 0 || !S_ISREG(wanted.st_mode))
        return true; /* reading will tell */
    for (; *end; end = &(*end)->next)
        if (is_open_on(*end, &wanted))
            return true;
    *end = allocate(call, sizeof(input_file));
    if (!*end)
        return false;
    **end = (input_file){.descriptor = -1};

    const bool is_open = open_input(call, path, *end);
    call->name = name;
    return is_open;
}

/* A writer that has mapped the file leaves no trace but the bytes themselves. */
static bool sum_contents(file_call *call, const input_file *file, uint64_t *sum)
{
    stream *bytes = open_file_stream(call, file->descriptor, 0, file->size);
    bool is_read = bytes != NULL;

    *sum = 0;
    for (int64_t done = 0; is_read && done < file->size; done += LARGEST_VIEW) {
        const int64_t count = least(LARGEST_VIEW, file->size - done);
        const unsigned char *part = stream_view(bytes, done, count, 0);

        is_read = part != NULL;
        *sum = is_read ? checksum(part, count, *sum) : 0;
    }
    stream_close(bytes);
    return is_read;
}

bool watch_input(file_call *call, input_file *file)
{
    for (; file && call->status == STRIA_OK; file = file->next)
        file->is_watched = !file->is_copy && sum_contents(call, file, &file->sum);
    return call->status == STRIA_OK;
}

static bool check_one_unchanged(file_call *call, const input_file *file, bool compares_contents)
{
    struct stat now;
    uint64_t sum = file->sum;
    const bool is_rewritten = !file->is_copy && fstat(file->descriptor, &now) == 0 &&
                              (now.st_size != file->size ||
                               memcmp(&now.st_mtim, &file->written, sizeof now.st_mtim) != 0);

    if (!is_rewritten && compares_contents && file->is_watched && !sum_contents(call, file, &sum))
        return false;
    if (!is_rewritten && sum == file->sum)
        return true;
    call->status = STRIA_OK; /* this is the cause of any other failure */
    return malformed(call, "the file changed while it was being read");
}

bool check_unchanged(file_call *call, const input_file *file, bool compares_contents)
{
    while (file && check_one_unchanged(call, file, compares_contents))
        file = file->next;
    return !file;
}

void close_input(input_file *file)
{
    for (input_file *each = file, *next = NULL; each; each = next) {
        next = each->next;
        if (each->descriptor >= 0)
            close(each->descriptor);
        free(each->name);
        free(each->text);
        if (each != file)
            free(each);
    }
}
