/* A file that appears whole or not at all.
 *
 * It is written without a name where the file system allows, so that not even a kill leaves
 * anything behind, and under a hidden name otherwise. */
#ifndef STRIA_IO_BASE_OUTPUT_H
#define STRIA_IO_BASE_OUTPUT_H

#include "io/base/job.h"

#include <limits.h>

typedef struct output {
    job *work;
    int descriptor;           /* -1 when closed */
    bool is_direct;           /* a pipe or a device, which cannot be replaced */
    char target[PATH_MAX];    /* with symbolic links followed */
    char temporary[PATH_MAX]; /* "" while the file has no name */
    void *compressor;
    char *buffer;
    int64_t buffered;
} output;

enum { OUTPUT_BUFFER = 1 << 20 };

/* Whether `path` is standard output, a pipe or a device. */
bool is_direct_output(const char *path);

/* `needs_name` is for libraries that open `temporary` themselves. Close it even after a failure. */
bool open_output(output *file, job *work, const char *path, bool needs_name);

/* From here on the bytes go through gzip. */
bool compress_output(output *file);

/* Fails if the disk has less than `bytes` free. */
bool check_space(const output *file, int64_t bytes);

/* Room for `size` bytes, at most OUTPUT_BUFFER; add those that were used to `buffered`. */
char *output_room(output *file, int64_t size);
bool write_output(output *file, const void *bytes, int64_t size);

bool flush_output(output *file);
bool commit_output(output *file);

/* Removes the file unless it was committed. */
void close_output(output *file);

#endif
