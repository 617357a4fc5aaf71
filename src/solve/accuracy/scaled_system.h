/* A system as this folder sees it: an operator, a factorization, and what is known of the two.
 *
 * The factors are those of S = R A C, where R and C are diagonal powers of two (the identity unless
 * A is badly scaled). A X = B is solved as S Y = R B, X = C Y. */
#ifndef STRIA_SOLVE_ACCURACY_SCALED_SYSTEM_H
#define STRIA_SOLVE_ACCURACY_SCALED_SYSTEM_H

#include "backend/queue.h"
#include "solve/factorization.h"
#include "solve/operator.h"

#include <float.h>
#include <math.h>

/* A diagonal scaling. Its views have no data if it is the identity. */
typedef struct scaling {
    view forward, inverse;
    const double *host;       /* the forward factors */
    double largest, smallest; /* of those */
} scaling;

/* Wide enough that a sum of doubles cannot overflow. */
typedef struct matrix_norms {
    long double one, infinity, largest;
} matrix_norms;

/* The values are those of the factor file. */
typedef enum regularity { REGULARITY_UNTESTED, REGULARITY_PROVEN, REGULARITY_DOUBTFUL } regularity;

/* What certificate.c finds. A figure that was not worked out is NaN. */
typedef struct certificate {
    regularity regularity;
    double trial_error;     /* the backward error of unrefined solves with the factors */
    double inverse_error;   /* their relative error */
    double inverse_norm[2]; /* of S, by norm_kind */
    double rcond, rcond_equilibrated;
    bool has_unsolved_vector; /* refinement fell short on one of the estimator's */
    bool needs_refinement;    /* only refined solves act as S^-1 */
} certificate;

typedef struct scaled_system {
    queue q;    /* the main queue */
    queue side; /* for work that may run beside it; the main queue again where none may */
    const stria_options *options;
    workspace *memory;
    int64_t rhs_width; /* right-hand sides that are refined at once */
    double solved;     /* the fraction of them that is done */

    char name[256]; /* of the matrix, for messages */
    view a;         /* its size and type */

    /* Out of core, a file by rows can be read only by columns of its transpose. That is then the A
     * of this folder, and the caller's operations and diagnostics are turned round. */
    bool flipped;

    /* As the caller stated it, or as it was found; AUTO until then. A matrix that was only found to
     * be Hermitian with a positive diagonal counts as DEFINITE until Cholesky fails. */
    stria_structure structure;
    bool is_stated;
    bool may_be_definite; /* it was found to be Hermitian, with a positive diagonal */
    mirror diagonal;      /* of A, as complex doubles; if it has a structure; for one call */

    matrix_operator matrix;
    factorization factors;

    mirror scales;
    scaling row_scaling, col_scaling;
    matrix_norms norms, scaled_norms;
    certificate certificate;
} scaled_system;

static inline bool has_matrix(const scaled_system *s)
{
    return s->matrix.ops != NULL;
}

static inline bool is_equilibrated(const scaled_system *s)
{
    return s->row_scaling.host != NULL;
}

static inline bool is_mixed(const scaled_system *s)
{
    return s->factors.is_mixed;
}

/* Of the updates in the factorization. */
static inline gemm_kind products_for(const scaled_system *s)
{
    return is_mixed(s) && s->options->products != STRIA_PRODUCTS_NATIVE ? GEMM_FP16X3 : GEMM_INT8;
}

static inline scaling no_scaling(void)
{
    return (scaling){no_view(), no_view(), NULL, 1, 1};
}

/* The distance from 1 to the next number. */
static inline double epsilon_of(stria_type type)
{
    return is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

/* The larger, or NaN if either is: a NaN figure must never pass for a good one. */
static inline double worse(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

static inline double factor_at(const double *factors, int64_t i)
{
    return factors ? factors[i] : 1;
}

/* S or its transpose, as something to multiply and to solve by. */
typedef struct scaled_matrix {
    scaled_system *system;
    bool transposed;
    scaling left, right;           /* S = left A right, as the transposition has them */
    long double norm, scaled_norm; /* the infinity norms of A and S */
} scaled_matrix;

scaled_matrix scaled_matrix_of(scaled_system *s, bool transpose);

/* R <- R - S Y, from A itself. */
void subtract_scaled_product(const scaled_matrix *m, queue q, view y, view r);

/* Z <- S^-1 R, as nearly as the factors give it. */
void apply_inverse(const scaled_matrix *m, queue q, view r, view z);

#endif
