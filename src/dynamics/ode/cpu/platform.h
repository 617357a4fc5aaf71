/* The functions that shared/stepper.h asks of the CPU, but for those of matrix.h. */
#ifndef STRIA_DYNAMICS_ODE_CPU_PLATFORM_H
#define STRIA_DYNAMICS_ODE_CPU_PLATFORM_H

#include "dynamics/ode/cpu/arnoldi.h"

SHARED const tableau *method_of(const stepper *w)
{
    return ONLY_EULER ? &euler : w->own.run->method;
}

SHARED real reciprocal(real x)
{
    return 1 / x;
}

SHARED bool is_adaptive(const stepper *w)
{
    return !ONLY_EULER && w->own.run->adaptive;
}

SHARED bool has_given_atol(const stepper *w)
{
    return w->own.run->has_given_atol;
}

SHARED bool has_algebraic(const stepper *w)
{
    return !ONLY_EULER && w->own.run->model->has_algebraic;
}

SHARED bool has_forcing(const stepper *w)
{
    return w->own.run->model->programs[PROGRAM_FORCING].count > 0;
}

SHARED bool has_bumps(const stepper *w)
{
    return w->own.run->model->programs[PROGRAM_BUMPS].count > 0;
}

SHARED bool knows_growth(const stepper *w)
{
    return w->own.run->model->programs[PROGRAM_GROWTH].count > 0;
}

SHARED bool computes_growth(const stepper *w)
{
    return is_adaptive(w) && method_of(w)->family == FAMILY_ROSENBROCK && !knows_growth(w);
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
    return !ONLY_EULER && w->own.run->seeks_switches;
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
    return w->own.states;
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

static inline const host_code *code_of(const stepper *w)
{
    return &w->own.run->model->host;
}

/* The registers of the programs' states, and of the vector that they give. */
static inline lanes *states_in(const stepper *w)
{
    return w->own.file.registers + code_of(w)->map.inputs[INPUT_STATE];
}

static inline lanes *vector_of(const stepper *w)
{
    return w->own.file.registers + code_of(w)->map.vector;
}

static inline wide_lanes *wide_input(const stepper *w, input_kind kind)
{
    return w->own.wide + code_of(w)->map.inputs[kind];
}

SHARED void load_parameters(stepper *w)
{
    const int count = parameter_count(w->own.run->model);
    lanes *parameters = w->own.file.registers + code_of(w)->map.inputs[INPUT_PARAMETER];

    for (int j = 0; j < count; j++)
        for (int l = 0; l < LANES; l++)
            parameters[j][l] = *element(w->launch->parameters, system_in(w, l), j);
    if (calls_back(w))
        widen(parameters, w->own.arguments.p, count);
    else
        widen_lanes(parameters, wide_input(w, INPUT_PARAMETER), count);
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
static inline void run_wide(stepper *w, const bytecode *code, const double *times, const bool *need)
{
    wide_lanes *controls = wide_input(w, INPUT_CONTROL);

    for (int which = 0; seeks_switches(w) && which < CONTROL_COUNT; which++)
        for (int l = 0; l < LANES; l++)
            controls[which][l] = control_of(w, l, which);
    memcpy(wide_input(w, INPUT_TIME), times, sizeof(wide_lanes));
    w->own.run->wide->run(code, w->own.wide, w->own.file.tables, need);
}

static inline void find_wide_values(stepper *w, program_id id, const double *times,
                                    const bool *need)
{
    const host_code *code = code_of(w);
    lanes *wide_values = w->own.file.registers + code->map.inputs[INPUT_WIDE];

    if (code->wide_counts[id])
        run_wide(w, &code->wide_parts[id], times, need);
    for (int i = 0; i < code->wide_counts[id]; i++)
        EACH_LANE (l)
            wide_values[i][l] = (real)w->results[i][l];
}

/* `results` may be NULL. */
static inline void run_program(stepper *w, program_id id, const position *at, lanes *results,
                               const bool *need)
{
    lanes *states = states_in(w);
    lanes *made = vector_of(w);

    EACH_ROW (w, i)
        copy_register(at->y[i], states[i]);
    find_wide_values(w, id, at->time, need);
    w->own.file.needed = need;
    run_bytecode(&code_of(w)->programs[id], &w->own.file);
    for (int i = 0; results && i < states_of(w); i++)
        copy_register(made[i], results[i]);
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
                                     [ASK_FORCING] = PROGRAM_FORCING,
                                     [ASK_BUMPS] = PROGRAM_BUMPS,
                                     [ASK_GROWTH] = PROGRAM_GROWTH};
    wide_lanes *states = wide_input(w, INPUT_STATE);

    if (what == ASK_GROWTH && computes_growth(w)) {
        find_growth_by_arnoldi(w, where, need);
        return;
    }
    if (calls_back(w) && what != ASK_GROWTH) {
        call_stop(w, what, where);
        return;
    }
    memcpy(wide_input(w, INPUT_TIME)[1], where->to, sizeof where->to);
    widen_lanes(calls_back(w) ? w->rates : where->lower, states, states_of(w));
    if (what == ASK_SEARCH || what == ASK_BUMPS)
        widen_lanes(where->upper, states + states_of(w), states_of(w));
    if (what == ASK_BUMPS)
        widen_lanes(where->control, states + 2 * (size_t)states_of(w), states_of(w));
    run_wide(w, &code_of(w)->programs[ids[what]], where->from, need);
}

#endif
