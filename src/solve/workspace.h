/* The memory of a checked solve: one buffer for each purpose, kept from call to call. */
#ifndef STRIA_SOLVE_WORKSPACE_H
#define STRIA_SOLVE_WORKSPACE_H

#include "backend/buffer.h"

typedef enum work_purpose {
    /* The matrix and its factors. */
    FOR_MATRIX,
    FOR_FACTORS,
    FOR_FACTORING, /* what a factorization needs beside them */
    FOR_PIVOT_TABLE,
    FOR_CACHE,
    FOR_CHECKSUMS,
    FOR_SCALES,
    FOR_SCAN,
    FOR_FREE_SCAN, /* which is never added to, and so may be far from the device */

    /* Right-hand sides: as given, the answer, and the blocks of refinement. */
    FOR_GIVEN,
    FOR_CONVERTED,
    FOR_ANSWER,
    FOR_ANSWER_BLOCK,
    FOR_B,
    FOR_Y,
    FOR_TRIAL,
    FOR_RESIDUAL,
    FOR_BLOCK_NORMS,
    FOR_ERRORS,
    FOR_KRYLOV,
    FOR_KRYLOV_TERMS,
    FOR_KRYLOV_SCALARS,

    /* The certificate and the error bound. */
    FOR_PROBES,
    FOR_IMAGES,
    FOR_ESTIMATOR,
    FOR_ESTIMATES,
    FOR_ENVELOPE,

    /* Within one function. */
    FOR_UNSCALED,
    FOR_PRODUCT,
    FOR_ROUNDED,
    FOR_DIAGONAL_BLOCK,
    FOR_NORMS,
    FOR_WEIGHTS,
    FOR_VECTOR,
    PURPOSE_COUNT
} work_purpose;

/* The main queue has one set of buffers, and work that runs beside it another. */
typedef struct workspace {
    backend *cpu;
    buffer shared[2][PURPOSE_COUNT], host[2][PURPOSE_COUNT];
} workspace;

/* A small array that both the back end and the driver work on. On the CPU, and in mapped memory,
 * the two sides are one. */
typedef struct mirror {
    view shared, host;
} mirror;

/* Column-major matrices on the back end, on the host, and on both. They make the back end of `q`
 * fail if memory runs out. */
view work_matrix(queue q, workspace *w, work_purpose purpose, stria_type type, int64_t rows,
                 int64_t cols);
view host_matrix(queue q, workspace *w, work_purpose purpose, stria_type type, int64_t rows,
                 int64_t cols);
mirror work_mirror(queue q, workspace *w, work_purpose purpose, stria_type type, int64_t rows,
                   int64_t cols);

/* One on the back end, with the shape, the type and the order of `model`. */
view work_like(queue q, workspace *w, work_purpose purpose, view model);

static inline mirror mirror_block(mirror m, span row_range, span col_range)
{
    return (mirror){block(m.shared, row_range, col_range), block(m.host, row_range, col_range)};
}

static inline mirror mirror_column(mirror m, int64_t j)
{
    return (mirror){column(m.shared, j), column(m.host, j)};
}

/* The host's side of column j of a mirror of doubles. */
static inline double *host_column(mirror m, int64_t j)
{
    return column(m.host, j).data;
}

/* To the host's side. False if the call has failed, and the host's side is not to be read. */
bool fetch_mirror(queue q, mirror m);

/* To the back end's side. */
void publish_mirror(queue q, mirror m);

/* Bytes that the workspace holds on `owner`. */
int64_t workspace_bytes(const workspace *w, const backend *owner);

void clear_workspace(workspace *w);

/* Frees the blocks that solves and certificates have left behind: FOR_GIVEN to FOR_ROUNDED. */
void clear_solve_blocks(workspace *w);

#endif
