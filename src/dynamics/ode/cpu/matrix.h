/* The matrix shift M - J on the CPU: what shared/stepper.h asks to factor and to solve with.
 *
 * A model's fixed order of elimination is tried first. The lanes in which that is unstable get
 * partial pivoting, and the others keep their factors, so that no system changes another's bits. */
#ifndef STRIA_DYNAMICS_ODE_CPU_MATRIX_H
#define STRIA_DYNAMICS_ODE_CPU_MATRIX_H

#include "dynamics/ode/cpu/platform.h"

static inline bool is_ordered(const stepper *w)
{
    return w->own.sparse.pattern->n > 0;
}

/* Of the Jacobian's program, in the order of its `entries`. */
static inline lanes *derivatives_of(const stepper *w)
{
    return w->own.file.registers + code_of(w)->map.matrix;
}

/* NaN for Inf, whose quotients would pass for zero. */
static inline void negate(const real *from, real *to)
{
    EACH_LANE (l)
        to[l] = 0 * from[l] - from[l];
}

/* A hub's equation has a 1 on the diagonal. */
static inline void shift_diagonal(const stepper *w, int i, const real *shift, real *diagonal)
{
    const real inertia = i < states_of(w) ? mass(w, i) : 0;
    const real constant = i < states_of(w) ? 0 : 1;

    EACH_LANE (l)
        diagonal[l] += inertia * shift[l] + constant;
}

/* The rate of a state that keeps its sign and is zero is zero, whatever the other states are. That
 * leaves the derivatives by the state itself, and by the hubs that it is a part of. */
static inline void drop_dormant_modes(stepper *w, lanes *y)
{
    const bytecode *jacobian = &code_of(w)->programs[PROGRAM_JACOBIAN];
    const int n = states_of(w);

    for (int e = 0; e < jacobian->entry_count; e++) {
        const matrix_position at = jacobian->entries[e];
        real *derivative = derivatives_of(w)[e];

        if (at.row < n && (at.col == at.row || at.col >= n) &&
            sign_rule_in(w, at.row) == SIGN_KEPT) {
            EACH_LANE (l)
                derivative[l] = is_dormant(SIGN_KEPT, y[at.row][l]) ? 0 : derivative[l];
        }
    }
}

static inline void find_derivatives(stepper *w, const position *at, bool wants_dfdt,
                                    const bool *need)
{
    if (wants_dfdt)
        memset(vector_of(w), 0, (size_t)states_of(w) * sizeof(lanes));
    run_program(w, PROGRAM_JACOBIAN, at, wants_dfdt ? w->dfdt : NULL, need);
    if (has_sign_rules(w))
        drop_dormant_modes(w, at->y);
}

/* Sets which lanes need pivoting after all. */
static inline void factor_in_order(stepper *w, const real *shift, const bool *need)
{
    const sparse_lu *lu = &w->own.sparse;
    const lu_pattern *p = lu->pattern;
    const int count = code_of(w)->programs[PROGRAM_JACOBIAN].entry_count;
    lanes *derivatives = derivatives_of(w);
    lanes excess;

    memset(lu->values, 0, (size_t)p->count * sizeof(lanes));
    for (int e = 0; e < count; e++)
        negate(derivatives[e], lu->values[p->places[e]]);
    for (int i = 0; i < p->n; i++)
        shift_diagonal(w, i, shift, lu->values[p->rows[i].diagonal]);
    factor_sparse(lu, excess);
    for (int l = 0; l < LANES; l++)
        w->own.is_pivoted[l] = need[l] && excess[l] != 0;
    w->own.pivots = any_of(w->own.is_pivoted);
}

static inline void scatter_derivatives(stepper *w)
{
    const bytecode *jacobian = &code_of(w)->programs[PROGRAM_JACOBIAN];
    const lanes_lu *lu = &w->own.lu;

    memset(lu->a, 0, (size_t)lu->n * (size_t)lu->n * sizeof(lanes));
    for (int e = 0; e < jacobian->entry_count; e++)
        memcpy(entry(lu, jacobian->entries[e].row, jacobian->entries[e].col), derivatives_of(w)[e],
               sizeof(lanes));
}

/* The dense matrix holds J. */
static inline void factor_with_pivoting(stepper *w, const real *shift, bool frozen)
{
    const lanes_lu *lu = &w->own.lu;

    for (int i = 0; i < lu->n; i++) {
        if (frozen && mass(w, i) != 0)
            memset(entry(lu, i, 0), 0, (size_t)lu->n * sizeof(lanes));
        for (int j = 0; j < lu->n; j++)
            negate(entry(lu, i, j), entry(lu, i, j));
        shift_diagonal(w, i, shift, entry(lu, i, i));
    }
    if (keeps_factors(w))
        factor_blocked(w->own.run->blocked, frozen ? 0 : shift[0]);
    else
        factor_lanes(lu);
}

SHARED void factor(stepper *w, const position *at, lanes *rates, const real *shift, bool frozen,
                   const bool *need)
{
    const bool wants_dfdt = method_of(w)->family == FAMILY_ROSENBROCK && !is_autonomous(w);

    w->own.has_dropped_factors = false;
    if (calls_back(w)) {
        call_derivatives(w, at, rates, wants_dfdt && !frozen);
        if (knows_growth(w))
            widen_lanes(w->own.lu.a, wide_input(w, INPUT_STATE) + states_of(w),
                        states_of(w) * states_of(w));
    } else {
        find_derivatives(w, at, wants_dfdt, need);
        if (is_ordered(w))
            factor_in_order(w, shift, need);
        if (is_ordered(w) && !w->own.pivots)
            return;
        scatter_derivatives(w);
    }
    factor_with_pivoting(w, shift, frozen);
}

SHARED void find_negative_determinants(stepper *w, bool *is_negative)
{
    const sparse_lu *sparse = &w->own.sparse;
    const lanes_lu *dense = &w->own.lu;
    lanes in_order;
    lanes pivoted;

    if (keeps_factors(w)) {
        is_negative[0] = has_negative_determinant(w->own.run->blocked);
        return;
    }
    EACH_LANE (l)
        in_order[l] = pivoted[l] = 1;
    for (int i = 0; i < sparse->pattern->n; i++) {
        const real *pivot = sparse->values[sparse->pattern->rows[i].diagonal];

        EACH_LANE (l)
            in_order[l] = pivot[l] < 0 ? -in_order[l] : in_order[l];
    }
    for (int k = 0; (!is_ordered(w) || w->own.pivots) && k < dense->n; k++)
        EACH_LANE (l) {
            const real turned = entry(dense, k, k)[l] < 0 ? -pivoted[l] : pivoted[l];
            pivoted[l] = dense->pivots[k][l] != (real)k ? -turned : turned;
        }
    for (int l = 0; l < LANES; l++)
        is_negative[l] = (!is_ordered(w) || w->own.is_pivoted[l] ? pivoted[l] : in_order[l]) < 0;
}

/* b, and zeros for the hubs. */
static inline lanes *extend(stepper *w, lanes *b, lanes *to)
{
    copy_vector(w, b, to);
    for (int i = states_of(w); i < w->own.lu.n; i++)
        memset(to[i], 0, sizeof(lanes));
    return to;
}

static inline void solve_in_order(stepper *w, lanes *b)
{
    lanes *x = code_of(w)->hub_count ? extend(w, b, w->own.sparse.row) : b;

    if (w->own.pivots)
        solve_lanes(&w->own.lu, extend(w, b, w->own.pivoted_solution));
    solve_sparse(&w->own.sparse, x);
    if (x != b)
        copy_vector(w, x, b);
    if (w->own.pivots)
        copy_lanes(w, w->own.pivoted_solution, b, w->own.is_pivoted);
}

SHARED void solve(stepper *w, lanes *b)
{
    if (keeps_factors(w))
        solve_blocked(w->own.run->blocked, b);
    else if (is_ordered(w))
        solve_in_order(w, b);
    else
        solve_lanes(&w->own.lu, b);
}

SHARED bool has_dropped_factors(const stepper *w)
{
    return w->own.has_dropped_factors;
}

SHARED bool keeps_factors(const stepper *w)
{
    return LANES == 1 && w->own.run->blocked;
}

/* A call's last step differs from the others by rounding. */
SHARED bool holds_factors(const stepper *w, real shift)
{
    return fabs(w->own.run->blocked->shift - shift) < 0.01 * shift;
}

#endif
