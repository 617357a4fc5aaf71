#include "out_of_core/file_errors.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

bool open_input(queue q, data_file *file, const char *path, const char *name)
{
    const int error = open_file(file, path, O_RDONLY, name);
    char words[128];

    if (error)
        backend_fail(q.backend, STRIA_BAD_FILE, "cannot open %s: %s", name,
                     strerror_r(error, words, sizeof words));
    return !error;
}

bool check_file(queue q, const char *verb, const char *name, int error)
{
    char words[128];

    if (error == FILE_IS_ALTERED)
        backend_fail(q.backend, STRIA_BAD_FILE, "%s is damaged: a checksum does not match", name);
    else if (error == FILE_HAS_CHANGED)
        backend_fail(q.backend, STRIA_BAD_FILE, "%s changed while it was being read", name);
    else if (error == FILE_ENDS_EARLY)
        backend_fail(q.backend, STRIA_IO_ERROR, "cannot %s %s: it ends early", verb, name);
    else if (error)
        backend_fail(q.backend, error == ENOMEM ? STRIA_OUT_OF_MEMORY : STRIA_IO_ERROR,
                     "cannot %s %s: %s", verb, name, strerror_r(error, words, sizeof words));
    return !error;
}
