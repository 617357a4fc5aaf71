#include "backend/buffer.h"

/* Columns of a large matrix start on 128-byte lines, which the fastest products need. */
enum { LINE_BYTES = 128, SHORT_COLUMN = 256 };

static int64_t budget_left(const backend *owner)
{
    return owner->budget ? greatest(owner->budget - owner->allocated + owner->expendable, 0)
                         : INT64_MAX;
}

int64_t available_bytes(backend *owner)
{
    return least(owner->ops->free_bytes(owner), budget_left(owner));
}

void release(buffer *b)
{
    if (b->data) {
        b->owner->ops->release(b->owner, b->data);
        b->owner->allocated -= b->bytes;
    }
    *b = (buffer){0};
}

static void grow(backend *owner, buffer *b, int64_t bytes, const char *purpose)
{
    const double mebibyte = 1 << 20;

    release(b);
    /* The host's allocator promises more than it has, so a large request is weighed first. */
    if (bytes <= (bytes < LARGE_BYTES ? budget_left(owner) : available_bytes(owner)))
        b->data = owner->ops->allocate(owner, bytes);
    if (!b->data) {
        backend_fail(owner, STRIA_OUT_OF_MEMORY,
                     "out of %s memory for %s: %.4g MiB needed, %.4g MiB %s",
                     owner->device == STRIA_DEVICE_GPU ? "GPU" : "host", purpose,
                     (double)bytes / mebibyte, (double)available_bytes(owner) / mebibyte,
                     bytes > budget_left(owner) ? "left in the budget" : "free");
        return;
    }
    b->owner = owner;
    b->bytes = bytes;
    owner->allocated += bytes;
}

int64_t padded_length(stria_type type, int64_t rows)
{
    const int64_t line = LINE_BYTES / (int64_t)stria_type_size(type);

    return rows > SHORT_COLUMN ? round_up(rows, line) : rows;
}

view reserve(backend *owner, buffer *b, stria_type type, int64_t rows, int64_t cols,
             const char *purpose)
{
    view a = packed(NULL, type, rows, cols);
    int64_t bytes = 0;

    if (owner->status != STRIA_OK || is_empty(a))
        return a;
    if (cols > 1)
        a.col_stride = padded_length(type, rows);
    if (__builtin_mul_overflow(a.col_stride, cols, &bytes) ||
        __builtin_mul_overflow(bytes, element_size(a), &bytes))
        bytes = INT64_MAX;
    if (b->owner != owner || b->bytes < bytes)
        grow(owner, b, bytes, purpose);
    a.data = b->data;
    return a;
}

view reserve_like(backend *owner, buffer *b, view model, stria_type type, const char *purpose)
{
    if (is_column_major(model))
        return reserve(owner, b, type, model.rows, model.cols, purpose);
    return transposed(reserve(owner, b, type, model.cols, model.rows, purpose));
}

view reserve_on_host(queue q, backend *cpu, buffer *b, stria_type type, int64_t rows, int64_t cols,
                     const char *purpose)
{
    if (q.backend->status != STRIA_OK)
        return packed(NULL, type, rows, cols);
    cpu->status = STRIA_OK;

    const view a = reserve(cpu, b, type, rows, cols, purpose);
    if (cpu->status != STRIA_OK)
        backend_fail(q.backend, cpu->status, "%s", cpu->message);
    return a;
}
