/* Buffered writing to a file that appears whole or not at all, or to a pipe or a device. */
#ifndef STRIA_IO_STREAM_OUTPUT_H
#define STRIA_IO_STREAM_OUTPUT_H

#include "base/replacement.h"
#include "io/common/call.h"

/* Start from zeros. */
typedef struct output_file {
    file_call *call; /* NULL when closed */
    replacement disk;
    bool is_direct; /* a pipe or a device, which cannot be replaced: `disk` has only a descriptor */
    void *compressor;
    char *buffer;
    int64_t buffered;
} output_file;

enum { OUTPUT_BUFFER = 1 << 20 };

/* Writes every byte, or sets errno. An interruption lets the progress callback cancel. */
bool write_fully(file_call *call, int descriptor, const void *bytes, int64_t size);

/* Whether `path` is standard output, a pipe or a device. */
bool is_direct_output(const char *path);

/* Close it even after a failure. */
bool open_output(output_file *file, file_call *call, const char *path);

/* From here on the bytes go through gzip. */
bool compress_output(output_file *file);

/* Fails if the disk has less than `bytes` free. */
bool check_space(const output_file *file, int64_t bytes);

/* Space for `size` bytes, at most OUTPUT_BUFFER; add those that were used to `buffered`. */
char *output_space(output_file *file, int64_t size);
bool write_output(output_file *file, const void *bytes, int64_t size);

bool flush_output(output_file *file);
bool commit_output(output_file *file);

/* Removes the file unless it was committed. */
void close_output(output_file *file);

#endif
