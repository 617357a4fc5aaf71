#include "base/replacement.h"

#include "base/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_TARGET = PATH_MAX - 64 }; /* leaves space for the hidden name */

/* The length of a path's folder with its slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash + 1 - path) : 0;
}

/* A writer holds this lock for as long as it lives. 0 or a value of errno. */
static int lock(int descriptor)
{
    const struct flock all = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

    return fcntl(descriptor, F_OFD_SETLK, &all) == 0 ? 0 : errno;
}

static bool has_name(int descriptor, const char *path)
{
    struct stat opened;
    struct stat named;

    return fstat(descriptor, &opened) == 0 && lstat(path, &named) == 0 &&
           is_same_inode(&opened, &named);
}

static void remove_if_abandoned(const char *path)
{
    const int descriptor = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (descriptor < 0)
        return;
    if (lock(descriptor) == 0 && has_name(descriptor, path))
        (void)unlink(path);
    (void)close(descriptor);
}

/* Gives the open file a hidden name beside the target, or if none is open creates one there. */
static int take_hidden_name(replacement *file)
{
    const int folder = folder_length(file->target);
    const char *name = file->target + folder;

    for (uint64_t attempt = 0; !file->is_hidden; attempt++) {
        (void)snprintf(file->draft, sizeof file->draft, "%.*s.stria-%016" PRIx64 ".tmp", folder,
                       file->target, checksum(name, (int64_t)strlen(name), attempt));
        remove_if_abandoned(file->draft);
        if (file->descriptor >= 0) {
            file->is_hidden = linkat(AT_FDCWD, path_of(file->descriptor).text, AT_FDCWD,
                                     file->draft, AT_SYMLINK_FOLLOW) == 0;
        } else {
            file->descriptor = open(file->draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            file->is_hidden = file->descriptor >= 0;
        }
        if (!file->is_hidden && errno != EEXIST)
            return errno;
    }
    return 0;
}

static int open_draft(replacement *file)
{
    file->descriptor = open_folder_of(file->target, O_TMPFILE | O_RDWR);
    (void)snprintf(file->draft, sizeof file->draft, "%s", path_of(file->descriptor).text);
    if (access(file->draft, F_OK) == 0)
        return 0;
    close_replacement(file);
    return take_hidden_name(file);
}

int open_replacement(replacement *file, const char *path)
{
    struct stat older;
    const bool exists = stat(path, &older) == 0;

    file->descriptor = -1;
    file->is_hidden = false;
    if (exists ? access(path, W_OK) != 0 || !realpath(path, file->target) : errno != ENOENT)
        return errno;
    if (exists && S_ISDIR(older.st_mode))
        return EISDIR;
    if (!exists)
        (void)snprintf(file->target, sizeof file->target, "%s", path);

    const int error = strlen(file->target) > LONGEST_TARGET ? ENAMETOOLONG : open_draft(file);
    if (error)
        return error;

    /* Some file systems have no locks, or no permissions to set. */
    (void)lock(file->descriptor);
    if (exists)
        (void)fchmod(file->descriptor, older.st_mode & 0777);
    return 0;
}

/* Where locks do not reach other machines, a writer there may have taken the hidden name. */
static int take_target_name(replacement *file)
{
    const int error = take_hidden_name(file);

    if (error)
        return error;
    file->is_hidden = has_name(file->descriptor, file->draft);
    if (!file->is_hidden)
        return EBUSY;
    if (rename(file->draft, file->target) != 0)
        return errno;
    file->is_hidden = false;
    return 0;
}

/* Signals wait meanwhile, or one could leave the hidden name behind. */
int commit_replacement(replacement *file)
{
    sigset_t all;
    sigset_t before;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &before);

    const int error = take_target_name(file);
    close_replacement(file);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        sync_folder_of(file->target);
    return error;
}

void close_replacement(replacement *file)
{
    if (file->is_hidden)
        (void)unlink(file->draft);
    if (file->descriptor >= 0)
        (void)close(file->descriptor);
    file->is_hidden = false;
    file->descriptor = -1;
}
