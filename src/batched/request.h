/* A call on a batch. Each of its arrays is described as a batch, so that one code can check it, cut
 * it and move it. */
#ifndef STRIA_BATCHED_REQUEST_H
#define STRIA_BATCHED_REQUEST_H

#include "backend/batched.h"

typedef enum batch_task {
    TASK_SOLVE,
    TASK_FACTOR,
    TASK_CHOLESKY,
    TASK_SUBSTITUTE,
    TASK_INVERSE,
    TASK_DETERMINANT,
    TASK_TRIDIAGONAL
} batch_task;

/* Those before ROLE_PIVOTS are the caller's batches; the others are plain arrays. */
typedef enum role {
    ROLE_A, /* or the diagonal */
    ROLE_LOWER,
    ROLE_UPPER,
    ROLE_B,
    ROLE_X,
    ROLE_PIVOTS,
    ROLE_VALUES,
    ROLE_LOG_ABS,
    ROLE_INFO,
    ROLE_ERROR,
    ROLE_RCOND,
    ROLE_SIZES,
    ROLE_COUNT
} role;

/* Arrays of int32_t are only ever copied, and so pose as floats. */
#define INT32_BITS STRIA_FLOAT

typedef struct argument {
    const char *name; /* NULL if it is left out */
    batch items;
    bool reads, writes;
    bool square;
    bool on_gpu, pointers_on_gpu;
} argument;

typedef struct batch_request {
    batch_task task;
    stria_operation operation;
    bool pivoting, periodic;
    bool is_checked; /* failed items are retried, so the call always waits */
    item_checks checks;
    int64_t count;
    argument arguments[ROLE_COUNT];
} batch_request;

/* `entries` elements for each item, with no gaps. */
static inline batch flat_batch(const void *data, stria_type type, int64_t count, int64_t entries)
{
    return stria_batch_view(data, type, count, entries, 1, entries, 1, 1);
}

/* A matrix as a batch of one. `size` may be NULL. */
static inline batch as_batch(view a, const int64_t *size)
{
    batch one = stria_batch_view(a.data, a.type, 1, a.rows, a.cols, 0, a.row_stride, a.col_stride);

    one.sizes = size;
    return one;
}

/* Column-major items with no gaps, in the shape of `model`. */
static inline batch packed_like(batch model, void *data)
{
    batch a = stria_batch_view(data, model.type, model.count, model.rows, model.cols,
                               model.rows * model.cols, 1, greatest(model.rows, 1));

    a.sizes = model.sizes;
    return a;
}

static inline int64_t item_bytes(batch a)
{
    return a.rows * a.cols * (int64_t)stria_type_size(a.type);
}

static inline bool has_elements(batch a)
{
    return a.count > 0 && a.rows > 0 && a.cols > 0;
}

static inline batch batch_in(const batch_request *r, role which)
{
    return r->arguments[which].items;
}

static inline void *array_in(const batch_request *r, role which)
{
    return r->arguments[which].items.data;
}

static inline int64_t bytes_per_item(const batch_request *r)
{
    int64_t bytes = 0;

    for (role which = ROLE_A; which < ROLE_COUNT; which++)
        bytes += item_bytes(batch_in(r, which));
    return bytes;
}

/* Once the sizes have moved, points the batches to them. */
static inline void adopt_sizes(batch_request *r)
{
    for (role which = ROLE_A; which < ROLE_PIVOTS; which++)
        if (batch_in(r, which).sizes)
            r->arguments[which].items.sizes = array_in(r, ROLE_SIZES);
}

/* The same request for the items in `range`. */
static inline batch_request part_of(const batch_request *r, span range)
{
    batch_request part = *r;

    part.count = length(range);
    for (argument *each = part.arguments; each < part.arguments + ROLE_COUNT; each++)
        if (each->name)
            each->items = items(each->items, range);
    return part;
}

#endif
