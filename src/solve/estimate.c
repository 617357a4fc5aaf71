/* Hager's method, with Higham's safeguards.
 *
 * |M x|_1 is convex in x, so over |x|_1 = 1 it is greatest at some unit vector. From x, the
 * gradient is M^H sign(M x), and its largest entry names the unit vector to try next. */
#include "solve/estimate.h"

#include "backend/queue.h"
#include "solve/measure.h"
#include "solve/operator.h"

#include <complex.h>

enum { MOST_STEPS = 4 };

/* Weights are divided by their largest, so that no vector leaves the range of the factors' type. */
typedef struct weights {
    const double *factors;
    double largest;
} weights;

typedef struct estimator {
    linear_system *system;
    weights left, right;
    bool adjoint;
    int64_t n;
    mirror vector;
    double complex *x; /* its host side */
    view rounded;      /* the same in the factors' type */
} estimator;

static weights weights_of(const double *factors, int64_t n)
{
    return (weights){factors, factors ? largest_of(factors, n) : 1};
}

static void weigh(const estimator *e, weights by)
{
    for (int64_t i = 0; by.factors && i < e->n; i++)
        e->x[i] *= by.factors[i] / by.largest;
}

/* x <- M x or M^H x */
static void multiply(const estimator *e, bool by_adjoint)
{
    linear_system *s = e->system;

    weigh(e, by_adjoint ? e->left : e->right);
    publish_mirror(s->q, e->vector);
    copy(s->q, e->vector.shared, e->rounded);
    substitute(s, by_adjoint == e->adjoint ? STRIA_PLAIN : STRIA_CONJUGATE_TRANSPOSE, e->rounded);
    copy(s->q, e->rounded, e->vector.shared);
    fetch_mirror(s->q, e->vector);
    weigh(e, by_adjoint ? e->right : e->left);
}

static double modulus(double complex z)
{
    return cimag(z) == 0 ? fabs(creal(z)) : cabs(z);
}

/* Replaces x by the signs of M x, and returns |M x|_1. */
static double take_image(const estimator *e)
{
    double sum = 0;

    multiply(e, false);
    for (int64_t i = 0; i < e->n; i++) {
        const double size = modulus(e->x[i]);
        sum += size;
        e->x[i] = size > 0 ? e->x[i] / size : 1;
    }
    return sum;
}

/* The unit vector along which the norm grows fastest; `present` wins a tie. */
static int64_t steepest(const estimator *e, int64_t present)
{
    multiply(e, true);

    int64_t best = greatest(present, 0);
    double slope = modulus(e->x[best]);
    for (int64_t i = 0; i < e->n; i++) {
        if (modulus(e->x[i]) > slope) {
            best = i;
            slope = modulus(e->x[i]);
        }
    }
    return best;
}

static double climb(const estimator *e)
{
    int64_t corner = -1;

    for (int64_t i = 0; i < e->n; i++)
        e->x[i] = 1 / (double)e->n;

    double best = take_image(e);
    for (int step = 0; step < MOST_STEPS && e->n > 1; step++) {
        const int64_t next = steepest(e, corner);
        if (next == corner)
            break;
        corner = next;
        for (int64_t i = 0; i < e->n; i++)
            e->x[i] = i == corner;

        const double reached = take_image(e);
        if (!(reached > best))
            return worse(best, reached);
        best = reached;
    }
    return best;
}

/* A vector of alternating signs and growing size catches the matrices that mislead the climb. */
static double try_alternating(const estimator *e)
{
    const double n = (double)e->n;

    for (int64_t i = 0; i < e->n; i++)
        e->x[i] = (i % 2 ? -1 : 1) * (1 + (double)i / fmax(n - 1, 1));
    return take_image(e) / (1.5 * n);
}

long double estimate_norm(linear_system *s, weighted_inverse m)
{
    const int64_t n = s->a.rows;
    const mirror vector = mirror_for(s->q, &s->memory, MIRROR_VECTOR, STRIA_COMPLEX_DOUBLE, n, 1);
    const estimator e = {
        .system = s,
        .left = weights_of(m.left, n),
        .right = weights_of(m.right, n),
        .adjoint = m.adjoint,
        .n = n,
        .vector = vector,
        .x = vector.host.data,
        .rounded = room_for(s->q, &s->memory, ROOM_ROUNDED, s->lu.a.type, n, 1),
    };

    if (failed(s->q))
        return NAN;
    if (e.left.largest == 0 || e.right.largest == 0)
        return 0;

    const double climbed = climb(&e);
    return (long double)worse(climbed, try_alternating(&e)) * e.left.largest * e.right.largest;
}
