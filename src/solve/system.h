/* A matrix with its factors and all that is known of it: the state behind <stria/solve.h>.
 *
 * The factors are those of S = R A C, where R and C are diagonal powers of two (the identity unless
 * A is badly scaled). A X = B is solved as S Y = R B, X = C Y. */
#ifndef STRIA_SOLVE_SYSTEM_H
#define STRIA_SOLVE_SYSTEM_H

#include "lu/factor.h"
#include "solve/workspace.h"
#include "stria/solve.h"

#include <float.h>
#include <math.h>

/* A diagonal scaling. Its views have no data if it is the identity. */
typedef struct scaling {
    view forward, inverse;
    const double *host; /* the forward factors */
} scaling;

/* Wide enough that a sum of doubles cannot overflow. */
typedef struct matrix_norms {
    long double one, infinity, largest;
} matrix_norms;

typedef struct linear_system {
    queue q; /* the main queue of the back end that holds it */
    const stria_options *options;
    workspace memory;

    view a;
    scaling row_scaling, col_scaling;
    matrix_norms norms, scaled_norms;

    lu_work lu;
    mirror pivots, zero_pivot;
    bool factored; /* false while the factors are being made, and if that failed */

    stria_report report; /* the figures of the matrix and its factors */
} linear_system;

static inline bool is_mixed(const linear_system *s)
{
    return s->lu.a.type != s->a.type;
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

/* The power of two that takes x > 0 into [1, 2), kept well inside the range of a double; else 1. */
static inline double normalizer(double x)
{
    const int limit = 1000;
    return x > 0 && isfinite(x) ? ldexp(1, (int)greatest(-limit, least(-ilogb(x), limit))) : 1;
}

/* equilibrate.c: measures s->a and chooses R and C. It fails on NaN or Inf. */
void equilibrate(linear_system *s);

/* factorize.c: scales and factors s->a, and fills the report. With `try_mixed` the factors are in
 * single precision unless that fails. A zero pivot makes the call fail with STRIA_SINGULAR. */
void factorize(linear_system *s, bool try_mixed);

/* Replaces single-precision factors by full ones, and notes the reason. */
void fall_back(linear_system *s, const char *reason);

void note_fallback(stria_report *report, const char *note);

/* determinant.c */
void report_determinant(linear_system *s);

/* condition.c: fills both estimates of the report. */
void report_condition(linear_system *s);

/* Whether single-precision factors are close enough to S for their estimates to be those of S. */
bool factors_resolve_matrix(linear_system *s);

/* What decides the status of a call. */
typedef struct findings {
    stria_report report;
    double likely_error; /* of the answer, from its residual and one rounding of the data; or 0 */
} findings;

/* right_sides.c: solves op(A) X = B into `x`. Both are on the back end; a `b` with no data is the
 * identity. */
findings solve_right_sides(linear_system *s, stria_operation operation, view b, view x);

#endif
