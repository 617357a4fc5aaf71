/* The one table of operations that the CPU and the GPU implement. C and C++ share it.
 *
 * Operands are views of the back end's own memory, and are never empty. */
#ifndef STRIA_BACKEND_TABLE_H
#define STRIA_BACKEND_TABLE_H

#include "backend/backend.h"

/* How a product takes its operands. A^H is transposed(a), conjugated. */
typedef struct gemm_mode {
    gemm_kind kind;
    bool conjugate_a, conjugate_b;
} gemm_mode;

/* The results of `measure`, in columns with stride 1. The last two may both have no data. */
typedef struct measure_request {
    view column_largest, column_sum, row_largest, row_sum;
    view diagonal; /* as complex doubles */
    view sums;     /* set, not added to; each is zero only where that of structure.h is */
} measure_request;

struct small_diagnostics;

enum { MAPPED_SLOTS = 10, MAPPED_BYTES = 64 << 10, MAPPED_INT8_SLOT = MAPPED_SLOTS - 2 };

typedef struct backend_ops {
    void (*destroy)(backend *self);

    /* Memory. `allocate` returns NULL, and sets no error, when there is no room. `release` waits
     * for work that may use the memory. `owns` tells its memory from the host's. */
    void *(*allocate)(backend *self, int64_t bytes);
    void (*release)(backend *self, void *memory);
    int64_t (*free_bytes)(backend *self);
    bool (*owns)(backend *self, const void *pointer);
    void (*trim)(backend *self); /* frees scratch memory that operations took for themselves */

    /* Optional: one of a few pieces of host memory that operations can write, so that a small
     * result needs only a sync. Its contents last for one call. NULL, and no error, if there is
     * none. */
    void *(*mapped_memory)(backend *self, int slot);

    /* Bracket a call: QUEUE_UPDATE follows the caller's stream, which then follows it. */
    void (*begin)(backend *self, const stria_options *options);
    void (*end)(backend *self);

    /* Ordering. `wait` holds the queue until the event's queue has got that far; for an old event
     * it may hold it until a later one. `sync` blocks the host until the queue is empty. */
    event (*record)(queue q);
    void (*wait)(queue q, event e);
    void (*sync)(queue q);

    /* Optional: the main queue is about to update this much of a matrix, beside a panel. If the
     * panel is the slower, the queue may leave it a part of the device, until it is given no
     * matrix. */
    void (*make_way_for_panels)(queue q, view remaining, gemm_kind kind);

    /* Profiling: `stamp` notes when the queue gets here; indices count up from 0 in each call.
     * `stamp_seconds` waits for a stamp and gives its time since stamp 0. */
    void (*stamp)(queue q, int64_t index);
    double (*stamp_seconds)(backend *self, int64_t index);

    /* Moves elements between host memory and the back end's. The views have one shape and type, and
     * are both column-major. The host's side is finished with when this returns, unless the
     * direction says otherwise. */
    void (*transfer)(queue q, view from, view to, transfer_direction direction);

    /* Copies between any two floating types and any strides; a real `to` takes the real part. The
     * views are the same one or do not overlap. */
    void (*copy)(queue q, view from, view to, const copy_mode *mode);

    /* Transposes a square matrix in place. Needed only where `row_major_from` is set. */
    void (*transpose)(queue q, view a);

    /* Sets the main diagonal to `on_diagonal` and the rest to zero. Any type, integers too. */
    void (*fill)(queue q, view a, double on_diagonal);

    /* Factors a panel no wider than `panel_width` and no wider than it is tall, exchanging its own
     * rows. It writes `chosen.pivots`, with `pivoting` or without. If a pivot is zero it skips the
     * division, and sets the 1 x 1 `zero_pivot` to offset + column + 1 unless that is nonzero. */
    void (*getrf_panel)(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot);

    /* A = L L1^H, for a panel no wider than `potrf_width` and no wider than it is tall. Nothing
     * above the diagonal is read or written, and imaginary parts on it count as zero. At a pivot
     * that is not positive it sets the 1 x 1 `bad_pivot` to offset + column + 1, and leaves that
     * and the later columns unspecified. If `bad_pivot` is already nonzero, all of them are. */
    void (*potrf_panel)(queue q, view a, int64_t offset, view bad_pivot);

    /* Applies any number of interchanges to the rows of `a`; backward undoes forward. */
    void (*laswp)(queue q, view a, interchanges chosen, swap_order order);

    /* B <- T^-1 B by substitution, for T no larger than `trsm_width`. */
    void (*trsm)(queue q, triangle t, view b);

    /* C <- C - A B, each in either order. A GPU copies a conjugated operand first, unless its
     * order is the opposite of C's. */
    void (*gemm)(queue q, view a, view b, view c, gemm_mode mode);

    /* SYRK or HERK: C <- C - A A1^H on and below the diagonal of C, which is no wider than it is
     * tall. A1 is as many of A's first rows as C has columns. Nothing above the diagonal is read or
     * written, and the imaginary parts on it are unspecified. A GPU copies a complex A first,
     * unless it has C's order. */
    void (*herk)(queue q, view a, view c, gemm_kind kind);

    /* Optional: laswp on B, and then trsm on its first rows by the unit lower triangle of `l11`, as
     * one. False, and it does nothing, for sizes at which that saves no time. */
    bool (*laswp_trsm)(queue q, view l11, interchanges chosen, view b);

    /* Optional: laswp, trsm and gemm as one, with their bits. `l` is L11 over L21, with an L11 that
     * `trsm` could take. Rows of B are exchanged; then B1 <- L11^-1 B1 and B2 <- B2 - L21 B1. */
    void (*getrf_update)(queue q, view l, interchanges chosen, view b);

    /* Householder QR of a panel no wider than `geqrf_width` and no wider than it is tall. It leaves
     * R, and below it the vectors v of the reflections I - 2 v v^H / (v^H v), without their leading
     * 1. The lower triangle of the square `t` gets that of -V^H V, with half its diagonal. */
    void (*geqrf_panel)(queue q, view a, view t);
    int64_t geqrf_width;

    /* Sets all that lies outside a triangle to zero, and a unit diagonal to one. The matrix may
     * have any shape. */
    void (*keep_triangle)(queue q, triangle t);

    /* norms(j) <- hypot(norms(j), the 2-norm of column j), in a column of doubles. No square leaves
     * the range, so a norm is finite unless it overflows or an entry is not. */
    void (*nrm2)(queue q, view a, view norms);

    /* Makes a square matrix Hermitian, from its lower triangle. */
    void (*mirror_lower)(queue q, view a);

    /* For the block of a square matrix whose corner is (row, col), adds to a column of integers
     * that structure.h describes. */
    void (*sum_structure)(queue q, view a, int64_t row, int64_t col, view sums);

    void (*column_norms)(queue q, view a, const norm_request *request);

    /* Optional: column_norms of a square matrix and of its transpose, and sum_structure, from one
     * reading. It takes 2 KiB of scratch memory for each row. */
    void (*measure)(queue q, view a, const measure_request *request);

    /* For the norm estimators, on column-major blocks. The first sets a(i, j) to random_entry(). */
    void (*fill_random)(queue q, view a);
    void (*norm_gradient)(queue q, view x, const gradient_request *request);

    /* Optional: solves A X = B for a system within the limits of small_system.h, and finds all that
     * a report needs. False, and it does nothing, if the system is too large for this device. */
    bool (*gesv_small)(queue q, view a, view b, view x, struct small_diagnostics *found);

    /* The sizes at which this back end works best. Drivers halve larger panels and triangles. */
    int64_t (*stripe_width)(backend *self, view remaining, gemm_kind kind);
    int64_t (*panel_width)(backend *self, view panel);
    int64_t (*potrf_width)(backend *self, view panel);
    int64_t (*trsm_width)(backend *self, view t, view b);

    const struct batched_ops *batched;                /* batched.h */
    const struct runtime_kernel_ops *runtime_kernels; /* runtime_kernels.h; NULL if it has none */
} backend_ops;

#endif
