/* The back-end interface: the one table that the CPU and the GPU implement. C and C++ share it.
 *
 * Operations are put on queues. One queue runs its operations in order; two queues are ordered only
 * by record and wait. Operands are views of the back end's own memory, and are never empty. Drivers
 * call the table through queue.h, which skips empty work and everything after the first error. */
#ifndef STRIA_BACKEND_BACKEND_H
#define STRIA_BACKEND_BACKEND_H

#include "backend/view.h"
#include "stria/context.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { MESSAGE_SIZE = 1024 };

typedef enum queue_id {
    QUEUE_UPDATE, /* the main one, where a call starts and ends; the others take priority */
    QUEUE_PANEL,  /* the look-ahead */
    QUEUE_COPY_IN,
    QUEUE_COPY_OUT,
    QUEUE_COUNT
} queue_id;

/* A wait refers to the latest record of its event that was queued before it. */
typedef enum event_id {
    EVENT_PANEL_DONE,
    EVENT_UPDATE_DONE,
    EVENT_BLOCK_USED,
    EVENT_BLOCK_READY,
    EVENT_COPIED_IN,
    EVENT_COPIED_OUT,
    EVENT_COUNT
} event_id;

typedef struct backend backend;

typedef struct queue {
    struct backend *backend;
    queue_id id;
} queue;

typedef enum transfer_direction { TO_BACKEND, TO_HOST } transfer_direction;

/* to(i, j) <- [to(i, j) +] (row_scale(i) * [conj] from(i, j)) * col_scale(j), worked in double.
 * A scale is a column of doubles with stride 1, or has no data and is 1. */
typedef struct copy_mode {
    view row_scale, col_scale;
    bool conjugate;
    bool add;
} copy_mode;

/* Row exchanges as a panel leaves them: row k of the operand with row pivots(k) - 1 - offset, which
 * is not above it. `offset` is the index of the operand's first row in the whole matrix. */
typedef struct exchanges {
    view pivots;
    int64_t offset;
} exchanges;

typedef enum swap_order { SWAP_FORWARD, SWAP_BACKWARD } swap_order;

/* Which half of a square operand counts, and whether its diagonal is taken as ones. */
typedef struct triangle {
    view matrix;
    bool upper;
    bool unit;
} triangle;

typedef enum product_kind {
    PRODUCT_EXACT, /* in the operands' own precision */
    PRODUCT_SPLIT  /* single precision: may be formed from FP16 halves, accurate only in norm */
} product_kind;

/* For each column j, the largest and the sum of weights(i) * |a(i, j)|, with |.| the modulus. A NaN
 * term makes both NaN. Weights are as the scales of a copy; results are columns of doubles. */
typedef struct norm_request {
    view weights;
    bool upper_only; /* only the rows i <= j */
    view largest, sum;
} norm_request;

typedef struct backend_ops {
    void (*destroy)(backend *self);

    /* Memory. `allocate` returns NULL, and sets no error, when there is no room. `release` waits
     * for work that may use the memory. `owns` tells its memory from the host's. */
    void *(*allocate)(backend *self, int64_t bytes);
    void (*release)(backend *self, void *memory);
    int64_t (*free_bytes)(backend *self);
    bool (*owns)(backend *self, const void *pointer);
    void (*trim)(backend *self); /* frees scratch memory that operations took for themselves */

    /* Bracket a call: QUEUE_UPDATE follows the caller's stream, which then follows it. */
    void (*begin)(backend *self, const stria_options *options);
    void (*end)(backend *self);

    /* Ordering. `sync` blocks the host until the queue is empty. */
    void (*record)(queue q, event_id event);
    void (*wait)(queue q, event_id event);
    void (*sync)(queue q);

    /* Profiling: `stamp` notes when the queue gets here; indices count up from 0 in each call.
     * `stamp_seconds` waits for a stamp and gives its time since stamp 0. */
    void (*stamp)(queue q, int64_t index);
    double (*stamp_seconds)(backend *self, int64_t index);

    /* Moves elements between host memory and the back end's. The views have one shape and type, and
     * are both column-major. The host's side is finished with when this returns. */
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
    void (*factor_panel)(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot);

    /* Applies any number of exchanges to the rows of `a`; backward undoes forward. */
    void (*swap_rows)(queue q, view a, exchanges chosen, swap_order order);

    /* B <- T^-1 B by substitution, for T no larger than `triangle_width`. */
    void (*solve_triangle)(queue q, triangle t, view b);

    /* C <- C - A B, each in either order. */
    void (*subtract_product)(queue q, view a, view b, view c, product_kind kind);

    void (*column_norms)(queue q, view a, const norm_request *request);

    /* The sizes at which this back end works best. Drivers halve larger panels and triangles. */
    int64_t (*stripe_width)(backend *self, view remaining, product_kind kind);
    int64_t (*panel_width)(backend *self, view panel);
    int64_t (*triangle_width)(backend *self, view t, view b);

    const struct batched_ops *batched;                /* batched.h */
    const struct runtime_kernel_ops *runtime_kernels; /* runtime_kernels.h; NULL if it has none */
} backend_ops;

/* The head of every back end's state. */
struct backend {
    const backend_ops *ops;
    stria_device device;
    char name[256];
    int64_t row_major_from; /* rows from which exchanges want a row-major matrix, or 0 if never */
    bool swaps_late;        /* a column stays in a cache, so it best takes its exchanges at once */

    stria_status status; /* the first error of the present call */
    char message[MESSAGE_SIZE];

    /* Kept by the core, not by the implementation. */
    int64_t allocated, budget; /* bytes; a budget of 0 is none */
    struct profiler *profiler;
};

/* Notes an error, unless the call has one already. Back ends in modules link their own copy. */
void backend_fail(backend *self, stria_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The CPU back end, or NULL if memory ran out. */
backend *cpu_backend_create(void);

/* The GPU module's one symbol. `version` must be the module's own, as the table is not stable.
 * `ordinal` is a CUDA device, or -1 for the current one. On failure it fills `why`. */
typedef backend *gpu_backend_create_fn(const char *version, int ordinal, char why[MESSAGE_SIZE]);
STRIA_API gpu_backend_create_fn stria_gpu_backend_create;

#ifdef __cplusplus
}
#endif

#endif
