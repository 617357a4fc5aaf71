/* The functions that shared/stepper.h asks of the CPU. */
#ifndef STRIA_STEPPER_CPU_PLATFORM_H
#define STRIA_STEPPER_CPU_PLATFORM_H

#include "stepper/cpu/callbacks.h"

SHARED const tableau *method_of(const stepper *w)
{
    return w->own.run->method;
}

SHARED bool is_adaptive(const stepper *w)
{
    return w->own.run->adaptive;
}

SHARED bool has_algebraic(const stepper *w)
{
    return w->own.run->model->has_algebraic;
}

SHARED bool has_stop(const stepper *w)
{
    return w->own.run->model->has_stop;
}

SHARED bool is_autonomous(const stepper *w)
{
    return w->own.run->model->autonomous;
}

SHARED int states_of(const stepper *w)
{
    return w->own.lu.n;
}

SHARED int rows_held(const stepper *w)
{
    return states_of(w);
}

SHARED int state_in(const stepper *w, int i)
{
    (void)w;
    return i;
}

SHARED bool is_algebraic(const stepper *w, int state)
{
    return w->own.run->model->symbols[STRIA_SYMBOL_STATE][state].algebraic;
}

SHARED bool is_leader(const stepper *w)
{
    (void)w;
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other platforms write to it. */
SHARED void add_shares(stepper *w, real *x)
{
    (void)w, (void)x;
}

SHARED void load_parameters(stepper *w)
{
    const int count = parameter_count(w->own.run->model);

    for (int j = 0; j < count; j++)
        for (int l = 0; l < LANES; l++)
            w->own.parameters[j][l] = *element(w->job->parameters, system_in(w, l), j);
    if (calls_back(w))
        widen(w->own.parameters, w->own.wide.p, count);
}

SHARED bool store_in_pairs(strided a, integer row, lanes *values)
{
    (void)a, (void)row, (void)values;
    return false;
}

SHARED bool is_abandoned(const stepper *w)
{
    const cpu_job *run = w->own.run;

    return atomic_load(run->refusal) || (run->blocked && failed(run->blocked->q));
}

static inline void run_program(stepper *w, program_id id, const position *at, lanes *results)
{
    lanes time;
    const frame f = {
        .inputs =
            {[INPUT_TIME] = &time, [INPUT_STATE] = at->y, [INPUT_PARAMETER] = w->own.parameters},
        .outputs = {[OUTPUT_VECTOR] = results, [OUTPUT_MATRIX] = w->own.lu.a},
        .columns = states_of(w),
        .slots = w->own.slots};

    EACH_LANE (l)
        time[l] = (real)at->time[l];
    interpret(&w->own.run->model->programs[id], &f);
}

SHARED void evaluate(stepper *w, const position *at, lanes *rates)
{
    if (calls_back(w))
        call_at(w, w->own.run->model->callbacks.rates, at, rates, states_of(w));
    else
        run_program(w, PROGRAM_RATES, at, rates);
}

SHARED void test_stop(stepper *w, const position *at, real *holds)
{
    if (calls_back(w))
        call_at(w, w->own.run->model->callbacks.stop, at, (lanes *)holds, 1);
    else
        run_program(w, PROGRAM_STOP, at, (lanes *)holds);
    for (int l = 0; l < LANES; l++)
        holds[l] = (real)(absolute(holds[l]) > 0);
}

/* Turns row i of J into that of shift M - J. */
static inline void shift_row(stepper *w, int i, const real *shift, bool frozen)
{
    const real inertia = mass(w, i);
    real *row = entry(&w->own.lu, i, 0);
    const int count = states_of(w) * LANES;

    if (frozen && inertia != 0)
        memset(row, 0, (size_t)count * sizeof *row);
    for (int j = 0; j < count; j++)
        row[j] = 0 * row[j] - row[j]; /* NaN for Inf, whose quotients would pass for zero */
    EACH_LANE (l)
        entry(&w->own.lu, i, i)[l] += inertia * shift[l];
}

SHARED void factor(stepper *w, const position *at, lanes *rates, const real *shift, bool frozen)
{
    const size_t n = (size_t)states_of(w);
    const bool wants_drift = method_of(w)->family == FAMILY_ROSENBROCK && !is_autonomous(w);

    if (calls_back(w)) {
        call_derivatives(w, at, rates, wants_drift && !frozen);
    } else {
        memset(w->own.lu.a, 0, n * n * sizeof(lanes));
        memset(w->drift, 0, n * sizeof(lanes));
        run_program(w, PROGRAM_JACOBIAN, at, w->drift);
    }
    EACH_ROW (w, i)
        shift_row(w, i, shift, frozen);
    if (keeps_factors(w))
        factor_blocked(w->own.run->blocked, frozen ? 0 : shift[0]);
    else
        factor_lanes(&w->own.lu);
}

SHARED void solve(stepper *w, lanes *b)
{
    if (keeps_factors(w))
        solve_blocked(w->own.run->blocked, b);
    else
        solve_lanes(&w->own.lu, b);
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
