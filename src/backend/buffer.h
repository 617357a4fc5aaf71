/* Working memory on a back end. A buffer only grows, so a repeated call allocates nothing. */
#ifndef STRIA_BACKEND_BUFFER_H
#define STRIA_BACKEND_BUFFER_H

#include "backend/table.h"

/* Asking the system how much is free costs more than a smaller allocation is worth. */
enum { LARGE_BYTES = 16 << 20 };

/* All zeros is an empty buffer. */
typedef struct buffer {
    backend *owner;
    void *data;
    int64_t bytes;
} buffer;

/* A column-major matrix of unspecified contents in `b`. If there is no room, the back end fails
 * with a message about `purpose` and the view has no data. */
view reserve(backend *owner, buffer *b, stria_type type, int64_t rows, int64_t cols,
             const char *purpose);

/* The same, with the shape and the order of `model`. */
view reserve_like(backend *owner, buffer *b, view model, stria_type type, const char *purpose);

/* As reserve(), in host memory, for a call that runs on any back end. */
view reserve_on_host(queue q, backend *cpu, buffer *b, stria_type type, int64_t rows, int64_t cols,
                     const char *purpose);

/* The leading dimension that those give a column of `rows`. */
int64_t padded_length(stria_type type, int64_t rows);

static inline int64_t held_on(const buffer *b, const backend *owner)
{
    return b->owner == owner ? b->bytes : 0;
}

void release(buffer *b);

/* Bytes that `owner` may still allocate: what is free, within its budget. */
int64_t available_bytes(backend *owner);

#endif
