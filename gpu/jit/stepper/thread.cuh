// A thread has a system to itself: its parameters, its vectors and its matrix are in registers.
#pragma once

#define STRIA_SMALL_UNROLLED STATES
#include "stria/small.h"

constexpr int ORDER = HAS_MATRIX ? STATES : 1;

struct platform {
    real parameters[PARAMETERS + 1];
    real a[ORDER * ORDER];
    int pivots[ORDER];
    bool singular;
};

#include "stepper/shared/advance.h"

struct inputs {
    const stepper *w;
    const position *at;

    SHARED real time(int) const
    {
        return real(at->time[0]);
    }
    SHARED real state(int i) const
    {
        return at->y[i][0];
    }
    SHARED real parameter(int i) const
    {
        return w->own.parameters[i];
    }
};

struct outputs {
    lanes *values;
    real *a;
    bool frozen;

    SHARED void vector(int i, real x) const
    {
        values[i][0] = x;
    }
    SHARED void matrix(int i, int j, real x) const
    {
        a[i * ORDER + j] = frozen && !ALGEBRAIC[i] ? 0 : -x;
    }
};

SHARED void add_shares(stepper *, real *) {}

SHARED void load_parameters(stepper *w)
{
    UNROLLED
    for (int j = 0; j < PARAMETERS; j++)
        w->own.parameters[j] = *element(w->job->parameters, w->first, j);
}

SHARED void evaluate(stepper *w, const position *at, lanes *rates)
{
    model_rates(inputs{w, at}, outputs{rates});
}

SHARED void test_stop(stepper *w, const position *at, real *holds)
{
    lanes result[1] = {};

    model_stop(inputs{w, at}, outputs{result});
    holds[0] = result[0][0];
}

SHARED void factor(stepper *w, const position *at, lanes *, const real *shift, bool frozen)
{
    real *a = w->own.a;

    UNROLLED
    for (int i = 0; i < ORDER * ORDER; i++)
        a[i] = 0;
    EACH_ROW (w, i)
        w->drift[i][0] = 0;
    model_jacobian(inputs{w, at}, outputs{w->drift, a, frozen});
    UNROLLED
    for (int i = 0; i < ORDER; i++)
        a[i * ORDER + i] += mass(w, i) * shift[0];
    w->own.singular = stria_small_factor(ORDER, a, w->own.pivots) != 0;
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
