/* Solving S Y = B to a backward error at working precision. */
#ifndef STRIA_SOLVE_ACCURACY_REFINE_H
#define STRIA_SOLVE_ACCURACY_REFINE_H

#include "solve/accuracy/scaled_system.h"

/* Diagnostics for each right-hand side of a block. A norm is the infinity norm. Those of the given
 * system are measured only if it was scaled. */
enum {
    B_NORM, /* which the caller measures, before SHRINK */
    Y_NORM,
    Y_SUM,
    R_NORM,
    GIVEN_B_NORM, /* likewise, as it does the next two */
    SHRINK,       /* the power of two that B was scaled by */
    RESTORE,      /* its reciprocal */
    GIVEN_Y_NORM, /* |C y| */
    GIVEN_R_NORM, /* |R^-1 r| */
    BLOCK_DIAGNOSTICS
};

/* Columns of n rows that a block takes for each right-hand side, with its way in and out. */
enum { COLUMNS_PER_RHS = 10 };

/* A block of right-hand sides of the scaled system. Its views are the workspace's. */
typedef struct refinement {
    view b, y, r; /* r = b - S y */
    mirror norms;
    bool is_given;  /* b is a caller's, with GIVEN_B_NORM and SHRINK */
    double *errors; /* the backward error of each column */
    double error;   /* the worst of them */
    int64_t steps;

    /* A residual that is small in norm may be large beside the terms of its own row. With this,
     * refine() takes a few more steps, which mend that (Skeel). */
    bool is_componentwise;
} refinement;

/* |r| / (|A| |x| + |b|) */
static inline double backward_error(double r, long double a, double x, long double b)
{
    if (!isfinite(x))
        return NAN;
    return r == 0 ? 0 : (double)(r / (a * x + b));
}

/* The backward error that is still called good: what rounding in the residual can leave. */
static inline double tolerated_error(view a)
{
    return fmax(4, sqrt((double)a.rows)) * epsilon_of(a.type);
}

/* What refinement can reach. */
static inline double strictest_goal(view a)
{
    return 2 * epsilon_of(a.type);
}

/* What a stable elimination reaches by itself. */
static inline double plain_goal(view a)
{
    return fmax(strictest_goal(a), tolerated_error(a) * 2 / 3);
}

/* The caller then fills `b`, and measures it. */
refinement start_refinement(const scaled_matrix *m, int64_t count);

/* Y from the factors, with its norms and, if there is a matrix, its residual. */
void solve_once(const scaled_matrix *m, refinement *block);

/* Then finds the best Y that it can. */
void refine(const scaled_matrix *m, refinement *block);

/* Recomputes the residual, the norms and the errors from `block->y`. */
void take_residual(const scaled_matrix *m, refinement *block);

/* |C y| for each column, on the host. */
const double *given_y_norms(const scaled_matrix *m, const refinement *block);

/* The worst backward error of the block in the system that was given. */
double given_error(const scaled_matrix *m, const refinement *block);

#endif
