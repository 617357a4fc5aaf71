#include "cli/picture/file.h"

#include "cli/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

stria_status check_picture_path(run *self, const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    char folder[PATH_MAX];
    char inside[PATH_MAX + 2];
    struct stat older;

    if (!dot || strcasecmp(dot, extension) != 0)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "--plot: %s must end in %s", path,
                          extension);
    if (stat(path, &older) == 0 && !S_ISREG(older.st_mode))
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "--plot: %s is not a plain file",
                          path);
    (void)snprintf(folder, sizeof folder, "%s", path);
    (void)snprintf(inside, sizeof inside, "%s/.", dirname(folder));
    if (access(inside, W_OK) != 0)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "%s: cannot write: %s", path,
                          strerror(errno));
    return check_not_an_input(self, path);
}

stria_status save_picture(run *self, const char *path, bool (*draw)(FILE *to, const void *picture),
                          const void *picture)
{
    char draft[PATH_MAX + 32];

    (void)snprintf(draft, sizeof draft, "%s.%ld.part", path, (long)getpid());

    FILE *file = fopen(draft, "wxe");
    if (file) {
        const bool is_whole = draw(file, picture) && !ferror(file);

        if (fclose(file) == 0 && is_whole && rename(draft, path) == 0)
            return STRIA_OK;
    }
    stria_fail(self->context, STRIA_IO_ERROR, "%s: cannot write: %s", path, strerror(errno));
    if (file)
        (void)unlink(draft);
    return STRIA_IO_ERROR;
}
