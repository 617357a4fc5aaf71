/* A back end, its queues, and the operands of what is put on them. C and C++ share it.
 *
 * One queue runs its operations in order; two queues are ordered only by events. table.h lists the
 * operations, and drivers call them through queue.h. */
#ifndef STRIA_BACKEND_BACKEND_H
#define STRIA_BACKEND_BACKEND_H

#include "base/view.h"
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

/* A point in a queue's work. All zeros is one that has been passed. */
typedef struct event {
    queue_id queue;
    int64_t serial; /* the back end's own number for it */
} event;

typedef struct backend backend;

typedef struct queue {
    struct backend *backend;
    queue_id id;
} queue;

/* The last may return at once, and leave the host's memory to be written by the next sync. */
typedef enum transfer_direction { TO_BACKEND, TO_HOST, TO_HOST_BY_SYNC } transfer_direction;

/* to(i, j) <- [to(i, j) +] (row_scale(i) * [conj] from(i, j)) * col_scale(j), worked in double.
 * A scale is a column of doubles with stride 1, or has no data and is 1. */
typedef struct copy_mode {
    view row_scale, col_scale;
    bool conjugate;
    bool add;
} copy_mode;

/* Row interchanges as a panel leaves them: row k of the operand with row pivots(k) - 1 - offset,
 * which is not above it. `offset` is the index of the operand's first row in the whole matrix. */
typedef struct interchanges {
    view pivots;
    int64_t offset;
} interchanges;

typedef enum swap_order { SWAP_FORWARD, SWAP_BACKWARD } swap_order;

/* Which half of a square operand counts, and whether its diagonal is taken as ones. */
typedef struct triangle {
    view matrix;
    bool upper;
    bool unit;
} triangle;

typedef enum gemm_kind {
    GEMM_NATIVE, /* in the operands' own precision */
    GEMM_FP16X3, /* single precision: may be formed from FP16 halves, accurate only in norm */
    GEMM_INT8    /* double precision: may be formed from int8 residues, where that is as accurate */
} gemm_kind;

/* What products of the kind GEMM_INT8 may take. With no room they are native. */
typedef struct int8_allowance {
    int64_t bytes;  /* of scratch memory */
    bool is_shared; /* with the panel queue; otherwise the main one has it all */
    int64_t serial; /* counts the allowances */
} int8_allowance;

/* For each column j, the largest and the sum of weights(i) * |a(i, j)|, with |.| the modulus. A NaN
 * term makes both NaN. Weights are as the scales of a copy. Results are columns of doubles, and one
 * that has no data is left out. */
typedef struct norm_request {
    view weights;
    bool upper_only; /* only the rows i <= j */
    bool accumulate; /* the results already hold those of other rows */
    view largest, sum;
    view unit_scales; /* two columns: unit_scale() of the largest, and its reciprocal */
} norm_request;

typedef enum norm_kind { NORM_ONE, NORM_INFINITY } norm_kind;

/* A step of a norm estimator. With w = scale * weights, each column x gives way to the gradient of
 * |diag(w) x| at x, which is a gain times what is stored:
 *
 *     1-norm          w(i) sign x(i)                           gain 1
 *     infinity norm   e_k, where w(k) |x(k)| is the largest    gain w(k)
 *
 * The sign of 0 is 1, and of equals the first is the largest. A NaN in x makes its norm NaN. */
typedef struct gradient_request {
    norm_kind kind;
    view weights;
    double scale;
    view norms, gains; /* columns of doubles, with a row for each x */
} gradient_request;

/* The head of every back end's state. */
struct backend {
    const struct backend_ops *ops;
    stria_device device;
    char name[256];
    int64_t row_major_from; /* rows from which exchanges want a row-major matrix, or 0 if never */
    int64_t int8_from; /* rows of doubles from which int8 products repay, or 0 if it has none */
    int fp32_per_fp64; /* the ratio of a GPU's rates, from which that follows */
    bool swaps_late;   /* a column stays in a cache, so it best takes its exchanges at once */

    /* Scratch memory that counts as allocated, but gives way to any other need. */
    int64_t expendable;

    /* The serial of the last allowance under which int8 products have run, once they have. */
    const volatile int64_t *int8_used;

    stria_status status; /* the first error of the present call */
    char message[MESSAGE_SIZE];

    /* Kept by the core, not by the implementation. */
    int64_t allocated, budget; /* bytes; a budget of 0 is none */
    int8_allowance int8;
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
