/* A matrix with its factors and all that is known of it: the state behind <stria/solve.h>.
 *
 * The factors are those of S = R A C, where R and C are diagonal powers of two (the identity unless
 * A is badly scaled). A X = B is solved as S Y = R B, X = C Y.
 *
 * Out of core, a file by rows can be read only by columns of its transpose. That is then the A of
 * this folder, and `flipped` turns the caller's operations and figures round. */
#ifndef STRIA_SOLVE_SYSTEM_H
#define STRIA_SOLVE_SYSTEM_H

#include "lu/factor.h"
#include "slabs/pipeline.h"
#include "slabs/plan.h"
#include "solve/external.h"
#include "solve/saving.h"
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

    pipeline pipe;
    demand needs;
    layout plan;

    char name[256]; /* of the matrix, for messages */
    view a;         /* its size and type; its entries are in `matrix` */
    store matrix;
    bool matrix_resident;   /* the caller's own is in the back end's memory */
    bool has_matrix;        /* saved factors may come without */
    bool stored_transposed; /* the columns of `matrix` are the rows of A */
    bool flipped;
    uint64_t fingerprint;
    const external_matrix *external; /* if not NULL, it stands for both stores */

    mirror scales;
    scaling row_scaling, col_scaling;
    matrix_norms norms, scaled_norms;

    lu_work lu; /* its `a` has data only in core */
    store factors;
    saving saved;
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

enum { ROW_FORWARD, COL_FORWARD, ROW_INVERSE, COL_INVERSE, SCALE_COLUMNS };

/* equilibrate.c: measures A and chooses R and C. It fails on NaN or Inf. */
void equilibrate(linear_system *s);

/* Makes room for R and C, which are the identity until adopt_scales() takes them from the forward
 * columns of `s->scales` on the host. */
void reserve_scales(linear_system *s);
void adopt_scales(linear_system *s);

/* factorize.c: scales and factors A, and fills the report. With `try_mixed` the factors are in
 * single precision unless that fails. A zero pivot makes the call fail with STRIA_SINGULAR. */
void factorize(linear_system *s, bool try_mixed);

/* Replaces single-precision factors by full ones, and notes the reason. */
void fall_back(linear_system *s, const char *reason);

/* Makes room for the pivots of factors of that type, and names the method in the report. */
void prepare_factors(linear_system *s, stria_type type);

void note_fallback(stria_report *report, const char *note);

/* factor_figures.c: the pivot growth and the determinant, gathered as columns become final. The
 * second queues work on those columns, given whole; the third adds what it found to the report. */
void start_factor_figures(linear_system *s);
void inspect_factors(linear_system *s, view whole, span range);
void report_factor_figures(linear_system *s, span range);

/* Has the holder of an external matrix factor S, and takes the figures from it. */
void factor_externally(linear_system *s);

/* condition.c: fills both estimates of the report. */
void report_condition(linear_system *s);

/* Whether single-precision factors are close enough to S for their estimates to be those of S. */
bool factors_resolve_matrix(linear_system *s);

/* The backward error that the factors leave in S Y = B before any refinement, for one B. */
double trial_error(linear_system *s);

/* What decides the status of a call. */
typedef struct findings {
    stria_report report;
    double likely_error; /* of the answer, from its residual and one rounding of the data; or 0 */
} findings;

/* A matrix in the back end's memory, or else in the host's. */
typedef struct located {
    view matrix;
    bool resident;
} located;

/* right_sides.c: fails at the first NaN or Inf in `b`. */
void check_right_sides(linear_system *s, located b);

/* Solves op(A) X = B into `x`. A `b` with no data is the identity. */
findings solve_right_sides(linear_system *s, stria_operation operation, located b, located x);

#endif
