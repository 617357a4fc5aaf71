// A thread has a system to itself: its parameters, its vectors and its matrix are in registers.
#pragma once

#define STRIA_SMALL_UNROLLED STATES
#include "stria/small.h"

constexpr int ORDER = HAS_MATRIX ? STATES : 1;

struct platform {
    real parameters[PARAMETERS + 1];
    real a[ORDER * ORDER];
    int pivots[ORDER];
    bool singular, is_negative;
};

#include "jit/ode/programs.cuh"

struct inputs : common_inputs {
    const real *parameters;
    const lanes *lower, *upper;

    SHARED real state(int i) const
    {
        return i < STATES ? lower[i][0] : upper[i - STATES][0];
    }
    SHARED real parameter(int i) const
    {
        return parameters[i];
    }
};

SHARED inputs inputs_at(const stepper *w, const position *at)
{
    return {inputs_between(w, at->time[0], at->time[0]), w->own.parameters, at->y, at->y};
}

struct outputs {
    lanes *values;
    real *a;
    const lanes *states;
    bool frozen;

    SHARED void vector(int i, real x) const
    {
        values[i][0] = x;
    }
    SHARED void matrix(int i, int j, real x) const
    {
        a[i * ORDER + j] = negated_entry(i, j, x, states[i][0], frozen);
    }
};

SHARED void sum_over_group(stepper *, real *) {}

SHARED void load_parameters(stepper *w)
{
    UNROLLED
    for (int j = 0; j < PARAMETERS; j++)
        w->own.parameters[j] = *element(w->launch->parameters, w->first, j);
}

SHARED void evaluate(stepper *w, const position *at, lanes *rates, const bool *)
{
    run_part<PART_RATES>(inputs_at(w, at), outputs{rates});
}

SHARED void reset_states(stepper *w, const position *at, lanes *states, const bool *)
{
    run_part<PART_RESETS>(inputs_at(w, at), outputs{states});
}

SHARED void examine(stepper *w, question what, const region *where, const bool *)
{
    answer(w, what,
           inputs{inputs_between(w, where->from[0], where->to[0]), w->own.parameters, where->lower,
                  where->upper});
}

SHARED void factor(stepper *w, const position *at, lanes *, const real *shift, bool frozen,
                   const bool *)
{
    real *a = w->own.a;

    UNROLLED
    for (int i = 0; i < ORDER * ORDER; i++)
        a[i] = 0;
    EACH_ROW (w, i)
        w->dfdt[i][0] = 0;
    run_part<PART_JACOBIAN>(inputs_at(w, at), outputs{w->dfdt, a, at->y, frozen});
    UNROLLED
    for (int i = 0; i < ORDER; i++)
        a[i * ORDER + i] += mass(w, i) * shift[0];
    w->own.singular = stria_small_factor(ORDER, a, w->own.pivots) != 0;
    w->own.is_negative = false;
    UNROLLED
    for (int k = 0; k < ORDER; k++)
        w->own.is_negative ^= (a[k * ORDER + k] < 0) != (w->own.pivots[k] != k + 1);
}

SHARED void solve(stepper *w, lanes *b)
{
    real x[ORDER];

    UNROLLED
    for (int i = 0; i < ORDER; i++)
        x[i] = b[i][0];
    stria_small_substitute(ORDER, w->own.a, w->own.pivots, x);
    x[0] = w->own.singular ? NOT_A_NUMBER : x[0];
    UNROLLED
    for (int i = 0; i < ORDER; i++)
        b[i][0] = x[i];
}
