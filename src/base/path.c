#include "base/path.h"

#include "base/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static bool names_a_file(const char *path)
{
    return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

const char *cut_input_variable(char *path)
{
    if (names_a_file(path))
        return NULL;
    for (size_t i = strlen(path); i-- > 0;) {
        if (path[i] != ':')
            continue;
        path[i] = '\0';
        if (names_a_file(path))
            return path[i + 1] ? path + i + 1 : NULL;
        path[i] = ':';
    }
    return NULL;
}

const char *cut_output_variable(char *path)
{
    for (char *colon = strchr(path, ':'); colon; colon = strchr(colon + 1, ':')) {
        *colon = '\0';
        if (has_suffix(path, ".mat") || has_suffix(path, ".h5") || has_suffix(path, ".hdf5"))
            return colon + 1;
        *colon = ':';
    }
    return NULL;
}

const char *behind_link(const char *path, char target[PATH_MAX])
{
    struct stat facts;

    return path && lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) && realpath(path, target)
               ? target
               : path;
}
