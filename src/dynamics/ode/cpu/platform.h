/* The functions that shared/stepper.h asks of the CPU. */
#ifndef STRIA_DYNAMICS_ODE_CPU_PLATFORM_H
#define STRIA_DYNAMICS_ODE_CPU_PLATFORM_H

#include "dynamics/ode/cpu/callbacks.h"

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

SHARED bool has_forcing(const stepper *w)
{
    return w->own.run->model->programs[PROGRAM_FORCING].count > 0;
}

SHARED bool has_domain(const stepper *w)
{
    return w->own.run->model->has_domain;
}

SHARED bool has_sign_rules(const stepper *w)
{
    return w->own.run->has_sign_rules;
}

SHARED int modes_of(const stepper *w)
{
    return mode_count(w->own.run->model);
}

SHARED int events_of(const stepper *w)
{
    return w->own.run->model->event_count;
}

SHARED bool seeks_switches(const stepper *w)
{
    return w->own.run->seeks_switches;
}

SHARED bool has_bounds(const stepper *w)
{
    return !calls_back(w);
}

SHARED bool has_switch_times(const stepper *w)
{
    return LANES == 1 && w->own.run->model->callbacks.switch_count > 0;
}

SHARED double next_switch_time(const stepper *w, double time)
{
    const stria_model_callbacks *callbacks = &w->own.run->model->callbacks;

    if (!has_switch_times(w))
        return INFINITY;

    const int64_t passed = switches_passed(callbacks, time);
    return passed < callbacks->switch_count ? callbacks->switch_times[passed] : INFINITY;
}

SHARED sign_rule sign_rule_of(const stepper *w, int state)
{
    return w->own.run->model->symbols[STRIA_SYMBOL_STATE][state].sign;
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
SHARED void sum_over_group(stepper *w, real *x)
{
    (void)w, (void)x;
}

static inline void widen_lanes(lanes *from, wide_lanes *to, int count)
{
    for (int i = 0; i < count; i++)
        EACH_LANE (l)
            to[i][l] = from[i][l];
}

SHARED void load_parameters(stepper *w)
{
    const int count = parameter_count(w->own.run->model);

    for (int j = 0; j < count; j++)
        for (int l = 0; l < LANES; l++)
            w->own.parameters[j][l] = *element(w->launch->parameters, system_in(w, l), j);
    if (calls_back(w))
        widen(w->own.parameters, w->own.arguments.p, count);
    else
        widen_lanes(w->own.parameters, w->own.frame.parameters, count);
}

SHARED bool store_in_pairs(strided a, integer row, lanes *values)
{
    (void)a, (void)row, (void)values;
    return false;
}

SHARED bool is_abandoned(const stepper *w)
{
    const cpu_launch *run = w->own.run;

    return atomic_load(run->refusal) || (run->blocked && failed(run->blocked->q));
}

/* Sets `results`. */
static inline void run_wide(stepper *w, const program *p, const double *times, const bool *need)
{
    wide_lanes *controls = w->own.frame.controls;

    for (int which = 0; seeks_switches(w) && which < CONTROL_COUNT; which++)
        for (int l = 0; l < LANES; l++)
            controls[which][l] = control_of(w, l, which);
    w->own.frame.time = (void *)times;
    w->own.frame.needed = need;
    w->own.run->wide->interpret(p, &w->own.frame);
}

static inline void run_program(stepper *w, program_id id, const position *at, lanes *results,
                               const bool *need)
{
    const stria_model *model = w->own.run->model;
    const frame f = {.inputs = {[INPUT_STATE] = at->y,
                                [INPUT_PARAMETER] = w->own.parameters,
                                [INPUT_WIDE] = w->own.wide_values},
                     .outputs = {[OUTPUT_VECTOR] = results, [OUTPUT_MATRIX] = w->own.lu.a},
                     .columns = states_of(w),
                     .slots = w->own.slots,
                     .tables = w->own.frame.tables,
                     .needed = need};

    if (model->wide_counts[id])
        run_wide(w, &model->wide_parts[id], at->time, need);
    for (int i = 0; i < model->wide_counts[id]; i++)
        EACH_LANE (l)
            w->own.wide_values[i][l] = (real)w->results[i][l];
    interpret(&model->programs[id], &f);
}

SHARED void evaluate(stepper *w, const position *at, lanes *rates, const bool *need)
{
    if (calls_back(w))
        call_at(w, w->own.run->model->callbacks.rates, at, rates, states_of(w));
    else
        run_program(w, PROGRAM_RATES, at, rates, need);
}

SHARED void reset_states(stepper *w, const position *at, lanes *states, const bool *need)
{
    run_program(w, PROGRAM_RESETS, at, states, need);
}

SHARED void examine(stepper *w, question what, const region *where, const bool *need)
{
    static const program_id ids[] = {[ASK_SWITCHES] = PROGRAM_SWITCHES,
                                     [ASK_SEARCH] = PROGRAM_SEARCH,
                                     [ASK_FORCING] = PROGRAM_FORCING};
    wide_lanes *states = w->own.frame.states;
    wide_lanes times[2];

    if (calls_back(w)) {
        call_stop(w, what, where);
        return;
    }
    memcpy(times[0], where->from, sizeof times[0]);
    memcpy(times[1], where->to, sizeof times[1]);
    widen_lanes(where->lower, states, states_of(w));
    if (what == ASK_SEARCH)
        widen_lanes(where->upper, states + states_of(w), states_of(w));
    run_wide(w, &w->own.run->model->programs[ids[what]], (const double *)times, need);
}

/* Turns row i of J into that of shift M - J. */
static inline void shift_row(stepper *w, int i, const real *y, const real *shift, bool frozen)
{
    const real inertia = mass(w, i);
    real *row = entry(&w->own.lu, i, 0);
    const int count = states_of(w) * LANES;

    if (frozen && inertia != 0)
        memset(row, 0, (size_t)count * sizeof *row);
    if (sign_rule_in(w, i) == SIGN_KEPT) {
        EACH_LANE (l)
            entry(&w->own.lu, i, i)[l] =
                is_dormant(SIGN_KEPT, y[l]) ? 0 : entry(&w->own.lu, i, i)[l];
    }
    for (int j = 0; j < count; j++)
        row[j] = 0 * row[j] - row[j]; /* NaN for Inf, whose quotients would pass for zero */
    EACH_LANE (l)
        entry(&w->own.lu, i, i)[l] += inertia * shift[l];
}

SHARED void factor(stepper *w, const position *at, lanes *rates, const real *shift, bool frozen,
                   const bool *need)
{
    const size_t n = (size_t)states_of(w);
    const bool wants_dfdt = method_of(w)->family == FAMILY_ROSENBROCK && !is_autonomous(w);

    if (calls_back(w)) {
        call_derivatives(w, at, rates, wants_dfdt && !frozen);
    } else {
        memset(w->own.lu.a, 0, n * n * sizeof(lanes));
        memset(w->dfdt, 0, n * sizeof(lanes));
        run_program(w, PROGRAM_JACOBIAN, at, w->dfdt, need);
    }
    EACH_ROW (w, i)
        shift_row(w, i, at->y[i], shift, frozen);
    if (keeps_factors(w))
        factor_blocked(w->own.run->blocked, frozen ? 0 : shift[0]);
    else
        factor_lanes(&w->own.lu);
}

SHARED void find_negative_determinants(stepper *w, bool *is_negative)
{
    lanes sign;

    if (keeps_factors(w)) {
        is_negative[0] = has_negative_determinant(w->own.run->blocked);
        return;
    }
    EACH_LANE (l)
        sign[l] = 1;
    EACH_ROW (w, k)
        EACH_LANE (l) {
            const real turned = entry(&w->own.lu, k, k)[l] < 0 ? -sign[l] : sign[l];
            sign[l] = w->own.lu.pivots[k][l] != (real)k ? -turned : turned;
        }
    for (int l = 0; l < LANES; l++)
        is_negative[l] = sign[l] < 0;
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
