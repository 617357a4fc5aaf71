/* From a path such as "data.mat:A" or "-" to a regular file that is open for reading. */
#ifndef STRIA_IO_STREAM_INPUT_H
#define STRIA_IO_STREAM_INPUT_H

#include "io/common/call.h"

#include <limits.h>
#include <time.h>

typedef struct input_file {
    char *name;           /* as messages give it */
    char *path;           /* without the variable; NULL for the nameless copy of a pipe */
    const char *variable; /* or NULL */
    char *text;           /* holds `variable` */
    int descriptor;
    int64_t size;
    bool is_copy; /* of a pipe, which nobody else can change */
    char named_copy[PATH_MAX];
    struct timespec written;
    bool is_watched;
    uint64_t sum;            /* of its contents when the watch began */
    struct input_file *next; /* another file that holds some of its numbers, or NULL */
} input_file;

/* Also points the call's name at the input's. Close the input even after a failure. */
bool open_input(file_call *call, const char *path, input_file *file);
void close_input(input_file *file);

/* Adds the file at `path` to those that are watched, checked and closed with `file`. */
bool link_input(file_call *call, input_file *file, const char *path);

/* Takes a checksum of the file's contents, for check_unchanged() to compare. */
bool watch_input(file_call *call, input_file *file);

/* Fails if the file's size or time of writing is not what it was when it was opened. */
bool check_unchanged(file_call *call, const input_file *file, bool compares_contents);

/* A path to the contents, for libraries that open files themselves, unless the call fails. If the
 * file has none, it is that of a copy, which the second function removes. */
const char *name_input(file_call *call, input_file *file);
void drop_input_name(const input_file *file);

#endif
