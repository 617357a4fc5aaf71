// What the generated functions of a model read and write, wherever its states are.
#pragma once

#include "jit/ode/traits.cuh" // before the code that it steers

#include "dynamics/ode/shared/advance.h"

// A platform adds state(i) and parameter(i).
struct common_inputs {
    double times[2];
    const wide_lanes *modes;
    const double *tables;
    int controls[CONTROL_COUNT];
    const real *wide_values;

    SHARED double time(int i) const
    {
        return times[i];
    }
    SHARED double mode(int i) const
    {
        return SEEKS_SWITCHES ? modes[i][0] : 0;
    }
    SHARED double control(int i) const
    {
        return SEEKS_SWITCHES ? controls[i] : 0;
    }
    SHARED real wide(int i) const
    {
        return wide_values[i];
    }
};

SHARED common_inputs inputs_between(const stepper *w, double from, double to)
{
    common_inputs in = {{from, to}, SEEKS_SWITCHES ? w->modes : nullptr, w->launch->tables};

    UNROLLED
    for (int i = 0; i < CONTROL_COUNT; i++)
        in.controls[i] = SEEKS_SWITCHES ? control_of(w, 0, i) : 0;
    return in;
}

template <class Array>
struct array_outputs {
    Array values;

    SHARED void vector(int i, double x) const
    {
        values[i] = x;
    }
};

enum model_part { PART_RATES, PART_JACOBIAN, PART_RESETS };

template <model_part part, class Inputs, class Outputs>
SHARED void find_wide_values(const Inputs &in, const Outputs &out)
{
    if constexpr (part == PART_RATES)
        generated::wide_rates(in, out);
    else if constexpr (part == PART_JACOBIAN)
        generated::wide_jacobian(in, out);
    else
        generated::wide_resets(in, out);
}

// What follows the wide values: a function of (in, out), or for a model that is OUT_OF_LINE one of
// src/dynamics/ode/assembly.h.
template <model_part part, class... Arguments>
SHARED void run_rest(const Arguments &...arguments)
{
    if constexpr (part == PART_RATES)
        generated::model_rates(arguments...);
    else if constexpr (part == PART_JACOBIAN)
        generated::model_jacobian(arguments...);
    else
        generated::model_resets(arguments...);
}

template <model_part part, class Inputs, class Outputs>
SHARED void run_part(Inputs in, const Outputs &out)
{
    real wide_values[WIDE_VALUES + 1];

    in.wide_values = wide_values;
    find_wide_values<part>(in, array_outputs<real *>{wide_values});
    run_rest<part>(in, out);
}

template <class Inputs>
SHARED void answer(question what, const Inputs &in, wide_lanes *results)
{
    const array_outputs<double *> out = {*results};

    if (what == ASK_SWITCHES)
        generated::model_switches(in, out);
    else if (what == ASK_SEARCH)
        generated::model_search(in, out);
    else if (what == ASK_FORCING)
        generated::model_forcing(in, out);
    else if (what == ASK_BUMPS)
        generated::model_bumps(in, out);
    else
        generated::model_growth(in, out);
}

// The entry of shift M - J, less the shift, for J's entry x. Rows and columns after the states' are
// those of the hubs; see src/dynamics/model/border.c.
template <class States>
SHARED real negated_entry(int i, int j, real x, const States &states, bool frozen)
{
    if (i >= STATES)
        return -x;

    const bool is_left_out =
        (i == j || j >= STATES) && ADAPTIVE && is_dormant(sign_rule(SIGN_RULES[i]), states[i]);
    return (frozen && !ALGEBRAIC[i]) || is_left_out ? 0 : -x;
}

// ---- Through the workspace, which the platform's workspace_of() lays out. ----

struct stored_inputs : common_inputs {
    decltype(system_workspace::in) states; // and after them the upper ends of their ranges
    const real *parameters;
    integer parameter_stride;

    SHARED real state(int i) const
    {
        return states[i];
    }
    SHARED real parameter(int i) const
    {
        return __ldg(parameters + i * parameter_stride);
    }
};

struct stored_outputs {
    system_workspace to;
    bool frozen;

    SHARED void vector(int i, real x) const
    {
        to.out[i] = x;
    }
    SHARED void matrix(int i, int j, real x) const
    {
        to.entry(i, j) = negated_entry(i, j, x, to.in, frozen);
    }
};

// One copy serves every stage, which keeps a large model's kernel small and quick to compile.
template <model_part part>
__device__ __noinline__ void run_stored(double time, const wide_lanes *modes, const double *tables,
                                        int4 controls, const real *parameters, integer stride,
                                        void *workspace, bool frozen)
{
    const system_workspace r = workspace_of(workspace);
    const common_inputs given = {
        {time, time}, modes, tables, {controls.x, controls.y, controls.z, controls.w}};
    const stored_inputs in = {given, r.in, parameters, stride};

#if OUT_OF_LINE
    extern __shared__ int4 near_memory[];
    const unsigned near = __cvta_generic_to_shared(near_memory) + threadIdx.x * sizeof(real);

    find_wide_values<part>(in, array_outputs<interleaved>{r.wide_values});
    run_rest<part>(r.in.first, near, tables);
#else
    run_part<part>(in, stored_outputs{r, frozen});
#endif
}

// The states are in the workspace's `in`.
template <model_part part>
SHARED void run_in_workspace(const stepper *w, double time, bool frozen)
{
    const strided parameters = w->launch->parameters;
    const common_inputs in = inputs_between(w, time, time);
    const int4 controls = {in.controls[0], in.controls[1], in.controls[2], in.controls[3]};

    static_assert(CONTROL_COUNT == 4, "the controls travel in registers");
    run_stored<part>(time, in.modes, in.tables, controls, element(parameters, w->first, 0),
                     parameters.col_stride, w->launch->workspace, frozen);
}
