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

/* What may turn the info of an item whose pivots are good: see certificate.h. Each of the later
 * ones comes only with the first. */
typedef struct item_checks {
    bool growth;    /* inaccurate, if the elimination was unstable */
    bool condition; /* ill-conditioned, if A is singular to working precision */
    bool underflow; /* inaccurate, if an entry of B is so small that X might underflow */
} item_checks;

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
    item_checks checks; /* only with `info`, and not if `factored` or with `lu` */
} batched_job;

/* As stria_batch_tridiagonal(), with bands that have b's shape, which is not empty. */
typedef struct tridiagonal_job {
    stria_bands a;
    batch b, x;
    int32_t *info;
} tridiagonal_job;

/* The work round an elimination. It takes items of any size, and postprocess.h has its one text. */
typedef enum postprocess_kind {
    POST_INFO,      /* info, det and the NaNs in x, as a job leaves them, from lu */
    POST_NORM,      /* rcond <- |a|, for POST_CONDITION */
    POST_CONDITION, /* rcond from that and the inverse x */
    POST_SCALE,     /* a good info <- inaccurate, if the scale of a may have spoilt det */
    POST_ERROR,     /* backward_error from a, b and x; a good info <- what it and rcond say */

    /* The steps of certificate.h, for factors that no `solve` has made. */
    POST_PROBE,  /* norms from a, and y <- w */
    POST_SIGNS,  /* z <- the signs of y */
    POST_CERTIFY /* a good info <- what `checks` find from a, lu, b, y and z; rcond <- an estimate
                  */
} postprocess_kind;

typedef struct postprocess_job {
    postprocess_kind kind;
    batch a, lu, b, x;
    bool square;           /* whether x is, so that sizes apply to its columns too */
    const int64_t *pivots; /* a.rows for each item */
    int32_t *info;
    determinants det;
    double *rcond, *backward_error;
    batch y, z; /* one column each */
    double *norms;
    item_checks checks;
} postprocess_job;

/* The items whose info is not 0. `first` and `gravest` are the largest failure_key() without and
 * with the gravity, or 0. */
typedef struct failure_keys {
    uint64_t count, first, gravest;
} failure_keys;

enum { MOST_COUNTED = 1 << 28 }; /* infos in one count */

/* Solves the items that have failed again, or finds their determinants, by the stable method of
 * retry.h. An item that this cannot help is left as it is. */
typedef struct retry_job {
    batch a, b, x; /* x overlaps nothing */
    determinants det;
    int32_t *info;
    double *rcond, *backward_error;
    bool pivoting;  /* whether the first attempt had it */
    bool condition; /* whether to report an ill-conditioned item */
    const int32_t *failed;
    int64_t failures; /* indices in `failed` */
    int64_t largest;  /* it passes over items with more rows */
    void *workspace;  /* of retry_bytes() for each group of threads */
    int64_t groups;
} retry_job;

/* Items that are too large for `solve`, but of which a device takes several to be busy. They are
 * row-major, on lines that start at multiples of 128 bytes, and have no sizes. */
typedef struct side_by_side_ops {
    int64_t largest_size;

    /* P A = L U in place, with a.rows pivots for each item. */
    void (*getrf)(queue q, const batch *a, int64_t *pivots, bool pivoting);

    /* X <- A^-1 X or A^-T X. NULL pivots mean no interchanges, and a bad one is ignored. */
    void (*getrs)(queue q, bool transposed, const batch *lu, const int64_t *pivots, const batch *x);
} side_by_side_ops;

typedef struct batched_ops {
    /* The largest item that `solve` takes. It passes over larger ones in a batch with sizes. */
    int64_t (*largest_size)(backend *self, stria_type type);

    void (*solve)(queue q, const batched_job *job);
    void (*tridiagonal)(queue q, const tridiagonal_job *job);

    /* Cholesky of the lower triangles of items of any size. `info` may be NULL. */
    void (*potrf)(queue q, const batch *a, int32_t *info);

    void (*postprocess)(queue q, const postprocess_job *task);
    void (*retry)(queue q, const retry_job *job);

    /* Fills `found`, and `failed` with their indices in any order unless it is NULL. */
    void (*count_failures)(queue q, const int32_t *info, int64_t count, failure_keys *found,
                           int32_t *failed);

    /* Copies bits between any two layouts. Sizes apply to the columns too if `square`. */
    void (*copy)(queue q, const batch *from, const batch *to, bool square);

    /* Outside any call: queues the job on the caller's stream itself, which saves the hand-overs
     * of `begin` and `end`. False, with nothing done, if the job needs them. It may be NULL. */
    bool (*solve_directly)(backend *self, const stria_options *options, const batched_job *job);

    /* Takes all the scratch memory that `solve` and `tridiagonal` can need. It may be NULL. */
    void (*reserve)(backend *self);

    const side_by_side_ops *side_by_side; /* it may be NULL */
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

/* Bad sizes are the gravest, and then zero pivots, NaN or Inf, and the two that have an answer. */
EVERYWHERE int gravity_of(int32_t info)
{
    if (info == STRIA_ITEM_BAD_SIZE)
        return 5;
    return info > 0 ? 4 : 4 + info;
}

/* From its highest bits down: a gravity, the index counted backwards, and the info. */
EVERYWHERE uint64_t failure_key(int gravity, int64_t index, int32_t info)
{
    return (uint64_t)gravity << 61 | (uint64_t)(MOST_COUNTED - index) << 32 | (uint32_t)info;
}

static inline int64_t index_in_key(uint64_t key)
{
    return MOST_COUNTED - (int64_t)(key << 3 >> 35);
}

/* The info of a failed item that a retry finds singular. Its first X stays. */
EVERYWHERE int32_t info_if_singular(int32_t before)
{
    return before == STRIA_ITEM_INACCURATE ? (int32_t)STRIA_ITEM_ILL_CONDITIONED : before;
}

/* Two matrices and three vectors in double, and the order and scale of the rows and columns. */
EVERYWHERE int64_t retry_bytes(stria_type type, int64_t n)
{
    const int64_t parts = type == STRIA_FLOAT || type == STRIA_DOUBLE ? 1 : 2;
    return n * ((2 * n + 3) * parts + 2) * (int64_t)sizeof(double);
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
