/* The back end's operations on batches. C, C++ and CUDA share this header.
 *
 * Operands are in the back end's own memory, pointers and sizes included, and have at least one
 * item. A batch of type 0 or a NULL array is left out. Where one batch has sizes, all have them. */
#ifndef STRIA_BACKEND_BATCHED_H
#define STRIA_BACKEND_BATCHED_H

#include "backend/backend.h"
#include "stria/batched.h"

#ifdef __CUDACC__
#define EVERYWHERE static __host__ __device__ __forceinline__
#else
#define EVERYWHERE static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef stria_batch batch;

/* As in stria_batch_determinant(). A singular item's info becomes 0. */
typedef struct determinants {
    void *values;
    double *log_abs;
} determinants;

/* For each item: P A = L U, then X <- op(A)^-1 B. Where a pivot is zero or not finite, X <- NaN. */
typedef struct batched_job {
    batch a;
    bool pivoting;
    bool factored; /* `a` holds L and U already, and `pivots` is read; a bad one is ignored */
    stria_operation operation; /* plain, unless `factored` */
    batch lu;                  /* receives the factors; it may be `a` */
    int32_t *pivots;           /* a.rows for each item, counting from 1 */
    batch b;                   /* if it is left out and `x` is not, the identity */
    batch x;                   /* it may be `b`, or else `a` */
    determinants det;          /* only with `pivoting`, and no other result */
    int32_t *info;
} batched_job;

/* As stria_batch_tridiagonal(), with bands that have b's shape, which is not empty. */
typedef struct tridiagonal_job {
    stria_bands a;
    batch b, x;
    int32_t *info;
} tridiagonal_job;

/* The work round an elimination. It takes items of any size, and chores.h has its one text. */
typedef enum chore_kind {
    CHORE_JUDGE,     /* info, det and the NaNs in x, as a job leaves them, from the factors a */
    CHORE_CONDITION, /* rcond from a and its inverse x */
    CHORE_SCALE,     /* a good info <- inaccurate, if the lines of a are far out of scale */
    CHORE_VERDICT    /* backward_error from a, b and x; a good info <- what it and rcond say */
} chore_kind;

typedef struct chore {
    chore_kind kind;
    batch a, b, x;
    bool square;           /* whether x is, so that sizes apply to its columns too */
    const int64_t *pivots; /* a.rows for each item */
    int32_t *info;
    determinants det;
    double *rcond, *backward_error;
} chore;

typedef struct batched_ops {
    /* The largest item that `solve` takes. It passes over larger ones in a batch with sizes. */
    int64_t (*largest_size)(backend *self, stria_type type);

    void (*solve)(queue q, const batched_job *job);
    void (*tridiagonal)(queue q, const tridiagonal_job *job);
    void (*do_chore)(queue q, const chore *task);

    /* Copies bits between any two layouts. Sizes apply to the columns too if `square`. */
    void (*copy)(queue q, const batch *from, const batch *to, bool square);

    /* Outside any call: queues the job on the caller's stream itself, which saves the hand-overs
     * of `begin` and `end`. False, with nothing done, if the job needs them. It may be NULL. */
    bool (*solve_directly)(backend *self, const stria_options *options, const batched_job *job);

    /* Takes all the scratch memory that `solve` and `tridiagonal` can need. It may be NULL. */
    void (*reserve)(backend *self);
} batched_ops;

extern const batched_ops cpu_batched_ops;

EVERYWHERE bool is_given(const batch *a)
{
    return (int)a->type != 0;
}

EVERYWHERE bool is_transposed(const batched_job *job)
{
    return job->operation != STRIA_PLAIN;
}

EVERYWHERE bool has_bad_size(const batch *a, int64_t t)
{
    return a->sizes != NULL && (a->sizes[t] < 0 || a->sizes[t] > a->rows);
}

/* The rows of item t. One with a bad size has none. */
EVERYWHERE int64_t size_of(const batch *a, int64_t t)
{
    if (!a->sizes)
        return a->rows;
    return has_bad_size(a, t) ? 0 : a->sizes[t];
}

/* Item t, which has n rows of elements that take `bytes`. */
EVERYWHERE view item_of(const batch *a, int64_t t, int64_t n, int64_t bytes)
{
    view item = {a->data, a->type, n, a->cols, a->row_stride, a->col_stride};

    if (a->data)
        item.data =
            a->indirect ? ((void **)a->data)[t] : (char *)a->data + t * a->item_stride * bytes;
    if (a->sizes) {
        item.row_stride = item.row_stride ? item.row_stride : n;
        item.col_stride = item.col_stride ? item.col_stride : n;
    }
    return item;
}

/* The items in `range`. */
static inline batch items(batch a, span range)
{
    const int64_t step =
        a.indirect ? (int64_t)sizeof(void *) : a.item_stride * (int64_t)stria_type_size(a.type);

    a.count = length(range);
    a.data = a.data ? (char *)a.data + range.begin * step : NULL;
    a.sizes = a.sizes ? a.sizes + range.begin : NULL;
    return a;
}

/* Taken in the order 0, n - 1, 1, n - 2, ..., the unknowns of a periodic tridiagonal matrix give a
 * plain band of half-width 2, in which pivoting bounds the growth. This is the unknown at place r
 * of that order, and the place of unknown i. */
EVERYWHERE int64_t folded_unknown(int64_t r, int64_t n)
{
    return r % 2 ? n - 1 - r / 2 : r / 2;
}

EVERYWHERE int64_t folded_place(int64_t i, int64_t n)
{
    return 2 * i < n ? 2 * i : 2 * (n - 1 - i) + 1;
}

#ifdef __cplusplus
}
#endif

#endif
