/* What is done to an open file, be it an input, an output or a copy. */
#ifndef STRIA_IO_BASE_DESCRIPTOR_H
#define STRIA_IO_BASE_DESCRIPTOR_H

#include "io/base/job.h"

/* A name for an open file, which may have no other, or lose it. */
typedef struct descriptor_path {
    char text[32];
} descriptor_path;

descriptor_path path_of(int descriptor);

/* Writes every byte, or sets errno. An interruption lets the progress callback cancel. */
bool write_fully(job *work, int descriptor, const void *bytes, int64_t size);

/* The bytes that this process may still put on the file's disk; INT64_MAX if it does not tell. */
int64_t free_space(int descriptor);

#endif
