/* The growing modes of a model that is too large for Routh's test (model/growth.h), by Arnoldi's
 * method with shift and invert.
 *
 * A mode with the rate lambda is an eigenvector of R = shift (shift M - J)^-1 M, with the
 * eigenvalue nu = shift / (shift - lambda). So stiff modes gather at 0, those that decay lie within
 * the circle through 0 and 1, and the iteration finds the slowest first. */
#ifndef STRIA_DYNAMICS_ODE_CPU_ARNOLDI_H
#define STRIA_DYNAMICS_ODE_CPU_ARNOLDI_H

#include "backend/formulas.h"
#include "dynamics/ode/cpu/callbacks.h"

enum { BALANCING_ROUNDS = 2, SHIFT_PER_STEP = 8 };

/* The iteration ends where only modes with a smaller |nu| are left. */
#define LEAST_RITZ_VALUE ((real)1e-6)

/* A mode that is slower than this times the shift is lost in rounding errors. */
#define SLOWEST_MODE 1e-3

/* See is_confirmed(). */
#define AGREEMENT 1e-3

/* Growth by less than this in a radian is within the errors of the Jacobian. */
#define LEAST_GROWTH_PER_RADIAN (IS_SINGLE ? 1e-3 : 1e-5)

static inline int krylov_dimension(int states)
{
    return states < MOST_HESSENBERG_ROWS ? states : MOST_HESSENBERG_ROWS;
}

static inline lanes *krylov_vector(const stepper *w, int j)
{
    return w->own.krylov.basis + (ptrdiff_t)j * states_of(w);
}

/* to <- R (units v) */
static inline void apply_resolvent(stepper *w, const real *shift, lanes *v, lanes *to)
{
    lanes *units = w->own.krylov.units;

    EACH_ROW (w, i) {
        const real inertia = mass(w, i);

        EACH_LANE (l)
            to[i][l] = inertia * shift[l] * v[i][l] * units[i][l];
    }
    solve(w, to);
}

static inline void fill_with_noise(const stepper *w, int seed, lanes *v)
{
    EACH_ROW (w, i) {
        const real x = (real)random_entry(i, seed);

        EACH_LANE (l)
            v[i][l] = x + REAL_MATH(copysign)(1, x);
    }
}

/* Finds units in which no state acts on another by much more than 1, as balancing would for a
 * matrix that is at hand. States that rest, and that no other disturbs, get none: they are right to
 * stay on an unstable equilibrium. */
static inline void balance_units(stepper *w, const real *shift, int seed)
{
    lanes *units = w->own.krylov.units;
    lanes *response = krylov_vector(w, 0);

    EACH_ROW (w, i)
        EACH_LANE (l) {
            const real unit = tolerance(w, i, l, absolute(w->next[i][l]));
            const bool moves = (w->rates[i][l] != 0) | (w->next[i][l] != w->y[i][l]);

            units[i][l] = moves ? unit : 0;
        }
    for (int round = 0; round < BALANCING_ROUNDS; round++) {
        fill_with_noise(w, seed + round, response);
        apply_resolvent(w, shift, response, response);
        EACH_ROW (w, i)
            EACH_LANE (l)
                units[i][l] = greater(units[i][l], absolute(response[i][l]));
    }
}

static inline void dot_product(const stepper *w, lanes *u, lanes *v, real *sum)
{
    const int n = states_of(w);
    lanes even = {0};
    lanes odd = {0};

    for (int i = 1; i < n; i += 2)
        EACH_LANE (l) {
            even[l] += u[i - 1][l] * v[i - 1][l];
            odd[l] += u[i][l] * v[i][l];
        }
    EACH_LANE (l)
        sum[l] = even[l] + odd[l] + (n % 2 ? u[n - 1][l] * v[n - 1][l] : 0);
}

/* A vector whose `norm` is too small becomes zero. */
static inline void normalize(const stepper *w, lanes *v, real *norm)
{
    lanes inverse;

    dot_product(w, v, v, norm);
    EACH_LANE (l) {
        norm[l] = REAL_MATH(sqrt)(norm[l]);
        inverse[l] = norm[l] > LEAST_RITZ_VALUE ? 1 / norm[l] : 0;
    }
    EACH_ROW (w, i)
        EACH_LANE (l)
            v[i][l] *= inverse[l];
}

/* Makes vector j + 1 orthogonal to those before it, which gives column j of the projection. Gram
 * and Schmidt's method needs its second pass, as nearly all of the vector cancels. */
static inline void orthogonalize(const stepper *w, int j)
{
    lanes *v = krylov_vector(w, j + 1);

    for (int pass = 0; pass < 2; pass++)
        for (int k = 0; k <= j; k++) {
            lanes *u = krylov_vector(w, k);
            lanes part;

            dot_product(w, u, v, part);
            EACH_ROW (w, i)
                subtract_lanes(v[i], part, u[i]);
            EACH_LANE (l)
                w->own.krylov.projection.a[k][j][l] += part[l];
        }
}

/* The projection V' R V, on the Krylov space V of a random vector. */
static inline void project_resolvent(stepper *w, const real *shift, int seed, const bool *need)
{
    lanes_hessenberg *h = &w->own.krylov.projection;
    lanes *units = w->own.krylov.units;
    const int most = krylov_dimension(states_of(w));
    bool goes_on[LANES];
    lanes norm;

    memset(h->a, 0, (size_t)(most + 1) * sizeof *h->a);
    memcpy(goes_on, need, sizeof goes_on);
    fill_with_noise(w, seed, krylov_vector(w, 0));
    normalize(w, krylov_vector(w, 0), norm);
    for (h->n = 0; any_of(goes_on); h->n++) {
        const int j = h->n;
        lanes *v = krylov_vector(w, j + 1);

        apply_resolvent(w, shift, krylov_vector(w, j), v);
        EACH_ROW (w, i)
            EACH_LANE (l)
                v[i][l] = units[i][l] > 0 ? v[i][l] / units[i][l] : 0;
        orthogonalize(w, j);
        normalize(w, v, norm);
        for (int l = 0; l < LANES; l++) {
            goes_on[l] = goes_on[l] && norm[l] > LEAST_RITZ_VALUE && j + 1 < most;
            h->a[j + 1][j][l] = goes_on[l] ? norm[l] : 0;
        }
    }
}

static inline void find_ritz_values(stepper *w, const real *shift, int run, const bool *need,
                                    spectrum *found)
{
    const int seed = run * (BALANCING_ROUNDS + 1);

    balance_units(w, shift, seed + 1);
    project_resolvent(w, shift, seed, need);
    find_eigenvalues(&w->own.krylov.projection, found);
}

/* lambda / shift */
static inline eigenvalue rate_of_mode(eigenvalue nu)
{
    const double square = nu.re * nu.re + nu.im * nu.im;

    return (eigenvalue){1 - nu.re / square, nu.im / square};
}

static inline double modulus(eigenvalue z)
{
    return sqrt(z.re * z.re + z.im * z.im);
}

/* A Ritz value that has not converged may seem to grow, and so may one that is ill conditioned, as
 * those of a long chain of equal stages are. But no `other` run finds it again. */
static inline bool is_confirmed(eigenvalue rate, const spectrum *other, int l)
{
    const double most = fmin(rate.re / 4, AGREEMENT * modulus(rate));
    bool is_found = false;

    for (int k = 0; k < other->count; k++) {
        const eigenvalue twin = rate_of_mode(other->of[k][l]);

        is_found |= modulus((eigenvalue){rate.re - twin.re, rate.im - twin.im}) < most;
    }
    return is_found;
}

typedef struct mode_summary {
    double fastest; /* the greatest modulus of those that grow, or 0 */
    bool rings;     /* one turns by a radian before it decays by e */
} mode_summary;

/* Of lane l, in units of the shift. Growth must pass `least`, and be confirmed by any `other`. */
static inline mode_summary summarize_modes(const spectrum *found, const spectrum *other,
                                           double least, int l)
{
    mode_summary modes = {0};

    for (int k = 0; k < found->count; k++) {
        const eigenvalue rate = rate_of_mode(found->of[k][l]);
        const double speed = modulus(rate);

        if (!(speed > SLOWEST_MODE && speed < 1 / LEAST_RITZ_VALUE))
            continue;
        modes.rings |= rate.im > fmax(-rate.re, 0);
        if (rate.re > fmax(least, LEAST_GROWTH_PER_RADIAN * speed) &&
            (!other || is_confirmed(rate, other, l)))
            modes.fastest = fmax(modes.fastest, speed);
    }
    return modes;
}

/* Modes near the shift are found best: the one that holds the step back, or else those that the
 * step does not resolve. */
static inline real choose_shift(const stepper *w, const system_state *c)
{
    return (real)(is_held_by_growth(w, c) ? c->growing_mode / 2 : SHIFT_PER_STEP / c->size);
}

/* Answers ASK_GROWTH. The step's factors give way to those at its end. */
static inline void find_growth_by_arnoldi(stepper *w, const region *where, const bool *need)
{
    const position end = along_step(w, 1, w->next);
    spectrum first;
    spectrum second;
    double least[LANES];
    bool is_suspect[LANES];
    lanes shift;

    for (int l = 0; l < LANES; l++) {
        shift[l] = choose_shift(w, &w->system[l]);
        least[l] = 1 / (shift[l] * (where->to[l] - where->from[l]));
    }
    if (calls_back(w))
        find_rates(w, &end, w->spare, need);
    factor(w, &end, w->spare, shift, false, need);
    w->own.has_dropped_factors = true;

    find_ritz_values(w, shift, 0, need, &first);
    for (int l = 0; l < LANES; l++) {
        const mode_summary modes = summarize_modes(&first, NULL, least[l], l);

        is_suspect[l] = need[l] && modes.fastest > 0;
        w->results[GROWTH_MODULUS][l] = 0;
        w->results[GROWTH_RINGS][l] = modes.rings;
    }
    if (!any_of(is_suspect))
        return;
    find_ritz_values(w, shift, 1, is_suspect, &second);
    for (int l = 0; l < LANES; l++)
        w->results[GROWTH_MODULUS][l] =
            is_suspect[l] ? shift[l] * summarize_modes(&first, &second, least[l], l).fastest : 0;
}

#endif
