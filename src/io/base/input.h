/* From a path such as "data.mat:A" or "-" to a regular file that is open for reading. */
#ifndef STRIA_IO_BASE_INPUT_H
#define STRIA_IO_BASE_INPUT_H

#include "io/base/job.h"

typedef struct input {
    char *name;           /* as messages give it */
    char *path;           /* without the variable; NULL for the nameless copy of a pipe */
    const char *variable; /* or NULL */
    char *text;           /* holds `variable` */
    int descriptor;
    int64_t size;
} input;

/* Also points the job's name at the input's. Close the input even after a failure. */
bool open_input(job *work, const char *path, input *file);
void close_input(input *file);

/* Calls `use` with a name that the file has meanwhile, for libraries that open files themselves. */
bool with_input_path(job *work, const input *file, bool (*use)(void *data, const char *path),
                     void *data);

bool has_suffix(const char *text, const char *suffix); /* in either case */

#endif
