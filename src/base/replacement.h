/* A file that takes the place of another whole or not at all.
 *
 * It is written without a name, so that not even a kill leaves anything behind. Where the file
 * system cannot do that, it has a hidden name, and the next writer of the same file removes what a
 * killed one left. Calls return 0 or a value of errno. */
#ifndef STRIA_BASE_REPLACEMENT_H
#define STRIA_BASE_REPLACEMENT_H

#include "base/file.h"

#include <limits.h>

typedef struct replacement {
    int descriptor;        /* open for reading and writing, or -1 */
    char draft[PATH_MAX];  /* a path to it, for libraries that open files themselves */
    bool is_hidden;        /* that path is a hidden name beside the target */
    char target[PATH_MAX]; /* with symbolic links followed */
} replacement;

/* The new file gets the permissions of an older one. Close it even after a failure. */
int open_replacement(replacement *file, const char *path);

/* Gives it the target's name. The caller has flushed it to the disk. */
int commit_replacement(replacement *file);

/* Removes the file unless it was committed. */
void close_replacement(replacement *file);

#endif
