/* The factorization: all that the checked solve asks of the factors of its scaled matrix S.
 *
 * methods/ implements it for each method and tier, and src/distributed for ScaLAPACK. */
#ifndef STRIA_SOLVE_FACTORIZATION_H
#define STRIA_SOLVE_FACTORIZATION_H

#include "solve/workspace.h"

struct scaled_system;

typedef enum factor_form {
    FORM_GENERAL,  /* LU or QR */
    FORM_CHOLESKY, /* each pivot counts twice, and one that is not positive ends the work */
    FORM_TRIANGLE, /* the matrix is its own factor */
    FORM_COUNT
} factor_form;

typedef struct factorization_ops {
    const char *name; /* as in the report */
    factor_form form;
    bool has_pivots; /* the option `pivoting` applies, and the growth is worth reporting */
    bool is_serial;  /* two solves cannot run side by side */

    /* Optional: bytes that it takes beside the factors, if they are more than a few vectors. */
    int64_t (*workspace_bytes)(const struct scaled_system *s);

    /* Queues the work, which also fills the pivot table. */
    void (*factor)(struct scaled_system *s);

    /* B <- op(S)^-1 B, as nearly as the factors give it. B has their type. */
    void (*solve)(const struct scaled_system *s, queue q, stria_operation operation, view b);

    /* Optional: X <- S^-1, in fewer operations than a solve with the identity. */
    void (*invert)(const struct scaled_system *s, view x);
} factorization_ops;

/* The methods of one tier. Without one for triangles, they count as general. */
typedef struct method_set {
    const factorization_ops *of_form[FORM_COUNT];
} method_set;

/* What the diagnostics need of the triangular factor U: a row for each of its columns. Only a
 * general form fills `largest` and `interchanges`. */
typedef struct pivot_table {
    mirror whole;        /* those below, to be moved at once */
    mirror largest;      /* modulus in the column */
    mirror interchanges; /* integers, as in <stria/lu.h> */
    mirror diagonal;     /* complex doubles, whose product is det S but for the interchanges */
    mirror bad_pivot;    /* 1 x 1, as in <stria/cholesky.h> */
} pivot_table;

/* Of the columns that have been read from the pivot table. The determinant is that of A. */
typedef struct factor_diagnostics {
    int64_t columns;
    int64_t zero_pivot;  /* the first, counting from 1, or 0; for Cholesky, its bad pivot */
    bool has_tiny_pivot; /* Cholesky met one that may be nothing but rounding error */
    double pivot_growth, log_abs_det, det_sign[2];
} factor_diagnostics;

typedef struct factorization {
    const factorization_ops *ops;
    void *owner; /* for the implementation */
    stria_type type;
    bool is_mixed; /* less precise than S: of floats, and on a GPU from FP16 products */
    bool pivoting;
    view in_core;    /* the factors, if the back end holds them whole */
    void *workspace; /* that it laid out for stripes of this width */
    int64_t stripe_width;
    pivot_table table;
    factor_diagnostics diagnostics;
} factorization;

/* Whether Cholesky has found that the matrix is not positive definite. */
static inline bool has_bad_pivot(const factorization *f)
{
    return f->ops->form == FORM_CHOLESKY && f->diagnostics.zero_pivot;
}

#endif
