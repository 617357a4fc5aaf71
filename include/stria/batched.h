/* Many systems in one call. docs/batched.md is the guide.
 *
 * Every array may be in host or GPU memory, and a host batch may be larger than the GPU. All the
 * batches of a call have one type and one count. The context's `pivoting` option applies. An item's
 * result does not depend, even in its last bit, on the other items, their order or their number.
 *
 * A call whose arrays are all in GPU memory, unless it is a checked one, only queues work on the
 * context's stream, and can be captured in a CUDA graph. It returns STRIA_OK whatever the items
 * hold: look at `info`. A graph may use the context's working memory, so it must not outlive
 * stria_trim(), a change of a memory budget or stria_destroy(), nor run beside another call of that
 * context.
 *
 * Any other call has finished when it returns. If items failed, all others are done even so, and it
 * returns the numerical status of the first that failed. After STRIA_BAD_ARGUMENT nothing has
 * changed, unless it is the status of an item: see STRIA_ITEM_BAD_SIZE. */
#ifndef STRIA_BATCHED_H
#define STRIA_BATCHED_H

#include "stria/cholesky.h"
#include "stria/context.h"
#include "stria/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `count` matrices, as a view that is passed by value. Element (i, j) of item t is
 *
 *     data[t * item_stride + i * row_stride + j * col_stride]     or, if `indirect`,
 *     data[t][i * row_stride + j * col_stride].
 *
 * No stride is negative. One of an input may be 0, which repeats it: one matrix for every item, for
 * example. The items of one batch are all in host memory or all in GPU memory, and they must be in
 * GPU memory if their pointers are. Pointers to outputs are trusted not to overlap anything.
 *
 * Where the matrices of a call have `sizes`, item t of every batch in that call has sizes[t] rows,
 * from 0 to `rows`, and a square one as many columns. A row or column stride of 0 then stands for
 * sizes[t], which suits items with no gaps. */
typedef struct stria_batch {
    void *data;
    stria_type type;
    int indirect;
    int64_t count, rows, cols;
    int64_t item_stride, row_stride, col_stride;
    const int64_t *sizes;
} stria_batch;

/* A batch in one array, with any strides. They count elements, not bytes. */
static inline stria_batch stria_batch_view(const void *data, stria_type type, int64_t count,
                                           int64_t rows, int64_t cols, int64_t item_stride,
                                           int64_t row_stride, int64_t col_stride)
{
    const stria_batch batch = {(void *)data, type,        0,          count,      rows,
                               cols,         item_stride, row_stride, col_stride, NULL};
    return batch;
}

/* `items` is an array of `count` pointers. `sizes` may be NULL. */
static inline stria_batch stria_batch_pointers(const void *items, stria_type type, int64_t count,
                                               int64_t rows, int64_t cols, int64_t row_stride,
                                               int64_t col_stride, const int64_t *sizes)
{
    const stria_batch batch = {(void *)items, type, 1,          count,      rows,
                               cols,          0,    row_stride, col_stride, sizes};
    return batch;
}

/* Batches with no gaps, which take their type from the pointer. As C arrays they are
 * [count][rows][cols], [count][cols][rows] and [rows][cols][count]. */
#define stria_batch_row_major(data, count, rows, cols)                                             \
    stria_batch_view(data, stria_type_of(data), count, rows, cols, (int64_t)(rows) * (cols), cols, \
                     1)
#define stria_batch_col_major(data, count, rows, cols)                                             \
    stria_batch_view(data, stria_type_of(data), count, rows, cols, (int64_t)(rows) * (cols), 1,    \
                     rows)
#define stria_batch_interleaved(data, count, rows, cols)                                           \
    stria_batch_view(data, stria_type_of(data), count, rows, cols, 1, (int64_t)(cols) * (count),   \
                     count)

/* An item's `info` is 0 if it is good, or the first column whose pivot is exactly zero, counting
 * from 1, or one of these. */
enum {
    STRIA_ITEM_NON_FINITE = -1,      /* NaN or Inf in its input, or an overflow */
    STRIA_ITEM_ILL_CONDITIONED = -2, /* singular to working precision; never for a determinant */
    STRIA_ITEM_INACCURATE = -3,      /* a large backward error, or pivot growth that allows one */
    STRIA_ITEM_BAD_SIZE = -4         /* `sizes` is in GPU memory, and this one is out of range */
};

/* The status that an item's `info` stands for. */
STRIA_API stria_status stria_item_status(int32_t info);

/* Start from `{.size = sizeof(stria_batch_report)}`. Each array that you give, with room for every
 * item, is filled. */
typedef struct stria_batch_report {
    size_t size;
    int32_t *info;
    /* |b - A x| / (|A| |x| + |b|) in the infinity norm, for the worst right-hand side; NaN where
     * there is no answer. For stria_batch_solve() and its checked form only. */
    double *backward_error;
    /* 1 / (|A| |A^-1|) in the 1-norm. It costs an inverse, which the check behind `info` does not
     * need. Not for stria_batch_substitute() or stria_batch_tridiagonal(). */
    double *rcond;

    /* Set by the call. The counts are -1 if it did not wait. */
    stria_device device;
    int64_t failures;      /* items whose info is not 0 */
    int64_t first_failure; /* counting from 0, or -1 */
    /* The first item of the most serious kind, or -1, and its info. In that order, the kinds are
     * a bad size, a zero pivot, NaN or Inf, ill-conditioned and inaccurate. */
    int64_t gravest_failure;
    int32_t gravest_info;
} stria_batch_report;

/* Solves A X = B for each n x n item of `a` and n x k item of `b`, leaving both intact. `x` may be
 * the very same view as `b`, but overlaps nothing otherwise. Where A is singular or not finite, X
 * is NaN. An item that is nearly singular, or spoilt by pivot growth, is flagged in `info`, unless
 * the option `skip_condition` is set. In every call `report` may be NULL. */
STRIA_API stria_status stria_batch_solve(stria_context *context, stria_batch a, stria_batch b,
                                         stria_batch x, stria_batch_report *report);

/* The same, but flagged items are solved again with scaling, a stable factorization and refinement.
 * Their X, `info` and diagnostics are then those of the second attempt, so a good item may have a
 * tiny `rcond`, which is that of A as it was given. For such items, and for large ones, it is an
 * estimate. With the option `skip_condition`, a nearly singular item passes unless the report asks
 * for `rcond`, but one with pivot growth is still solved again. The call always waits. */
STRIA_API stria_status stria_batch_solve_checked(stria_context *context, stria_batch a,
                                                 stria_batch b, stria_batch x,
                                                 stria_batch_report *report);

/* Overwrites each item with L and U as stria_lu_factor() does, and stores its exchanges from
 * pivots[t * a.rows] on. They have 32 bits, as cuBLAS's batched calls do, which halves their
 * traffic. With STRIA_PIVOT_NONE, `pivots` may be NULL. */
STRIA_API stria_status stria_batch_factor(stria_context *context, stria_batch a, int32_t *pivots,
                                          stria_batch_report *report);

/* As stria_batch_solve(), for the system that `operation` names, from what stria_batch_factor()
 * left. NULL pivots mean no exchanges. */
STRIA_API stria_status stria_batch_substitute(stria_context *context, stria_operation operation,
                                              stria_batch lu, const int32_t *pivots, stria_batch b,
                                              stria_batch x, stria_batch_report *report);

/* Overwrites one triangle of each item with its factor, as stria_cholesky_factor() does. A positive
 * `info` is here the first column whose pivot is not positive, NaN included, and stands for
 * STRIA_NOT_DEFINITE. */
STRIA_API stria_status stria_batch_cholesky(stria_context *context, stria_triangle half,
                                            stria_batch a, stria_batch_report *report);

/* Solves A X = I, and flags items as stria_batch_solve() does. `inverse` may be the very same view
 * as `a`. */
STRIA_API stria_status stria_batch_inverse(stria_context *context, stria_batch a,
                                           stria_batch inverse, stria_batch_report *report);

/* Stores det A in `values`, an array of a's type. If `log_abs` is given, det A is instead
 * values[t] * exp(log_abs[t]), and the product of the pivots can neither overflow nor underflow. A
 * singular item gives 0 and -Inf, and is good. Rows are exchanged whatever the options say.
 *
 * Items are not scaled. Where entries are near the ends of the type's range or far apart in size, a
 * pivot itself may overflow, which is STRIA_ITEM_NON_FINITE, or vanish, which gives 0. Pivot growth
 * that may have spoilt the result is STRIA_ITEM_INACCURATE, unless the option `skip_condition` is
 * set. */
STRIA_API stria_status stria_batch_determinant(stria_context *context, stria_batch a, void *values,
                                               double *log_abs, stria_batch_report *report);

/* The same, but such an item is factored again, with scaling and a stable factorization. So is one
 * whose rows or columns are far out of scale. The call always waits. */
STRIA_API stria_status stria_batch_determinant_checked(stria_context *context, stria_batch a,
                                                       void *values, double *log_abs,
                                                       stria_batch_report *report);

/* Tridiagonal matrices, whose row i is lower(i) x(i - 1) + diagonal(i) x(i) + upper(i) x(i + 1). If
 * they are `periodic`, x(-1) is x(n - 1) and x(n) is x(0); if not, those two terms are not read. */
typedef struct stria_bands {
    stria_batch lower, diagonal, upper;
    int periodic;
} stria_bands;

/* Solves one tridiagonal system, with partial pivoting whatever the options say, for each column of
 * each item of `b`. Two strides thus lead from line to line, which reaches along any axis of a 3-D
 * grid. A band has b's shape, or one column that serves all of an item's. `x` is as for
 * stria_batch_solve(). `info` has an entry for each line: t * b.cols + j. No batch has `sizes`.
 *
 * As in LAPACK's gtsv, only a pivot of exactly zero counts as singular. The condition is not
 * estimated, so a singular matrix, such as a periodic Laplacian, may have an `info` of 0. */
STRIA_API stria_status stria_batch_tridiagonal(stria_context *context, stria_bands a, stria_batch b,
                                               stria_batch x, stria_batch_report *report);

/* Opens the GPU and takes now the working memory that calls on GPU memory would take when they
 * first need it: 512 MiB, or 3/8 of the option `gpu_memory`. Until stria_trim() they then allocate
 * nothing, but for checked calls, and items of more than 512 rows. */
STRIA_API stria_status stria_batch_reserve(stria_context *context);

#ifdef __cplusplus
}
#endif

#endif
