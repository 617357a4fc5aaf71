/* The checked solve of a matrix that another library holds and factors: ScaLAPACK, on a cluster.
 *
 * Scaling, refinement, the estimates and the verdict stay in this folder, and work on vectors in
 * host memory. Only what touches the n x n entries goes through the table. */
#ifndef STRIA_SOLVE_EXTERNAL_H
#define STRIA_SOLVE_EXTERNAL_H

#include "backend/backend.h"
#include "stria/source.h"

/* What factoring tells of P S = L U: a column of n for each. */
typedef struct external_factors {
    view pivots;   /* integers, as in <stria/lu.h> */
    view diagonal; /* of U, as complex doubles */
    view largest;  /* modulus in each column of U */
} external_factors;

/* An operation reports a failure to the back end of the call, and does nothing after one. Scales,
 * weights and norms are as in backend.h. */
typedef struct external_matrix {
    stria_type type;
    int64_t n;
    const char *name;   /* for messages */
    int64_t side_width; /* the most columns in an operand */
    void *holder;

    /* The column norms of A, or of its transpose. */
    void (*measure)(void *holder, bool transpose, norm_request request);
    void (*read_column)(void *holder, int64_t j, view to);

    /* r <- r - A x, or r - A^T x. */
    void (*subtract_product)(void *holder, bool transpose, view x, view r);

    /* Factors S = diag(row_scale) A diag(col_scale), with partial pivoting. */
    void (*factor)(void *holder, view row_scale, view col_scale, external_factors found);

    /* b <- op(L U)^-1 b */
    void (*substitute)(void *holder, stria_operation operation, view b);
} external_matrix;

/* What such a library needs of the core: its own calls of these names, and a solve. */
typedef struct external_calls {
    queue (*begin_call)(stria_context *context, backend *engine);
    stria_status (*end_call)(stria_context *context, backend *engine);
    bool (*check_source)(stria_context *context, const stria_source *given, bool may_be_empty,
                         stria_source *source);
    stria_status (*solve)(stria_context *context, stria_operation operation,
                          const external_matrix *a, view b, view x, stria_report *report);
} external_calls;

/* NULL unless `version` is the core's own, as nothing in this header is stable. */
STRIA_API const external_calls *stria_private_external_calls(const char *version);

#endif
