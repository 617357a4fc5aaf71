// What the generated functions of a model read and write, wherever its states are.
#pragma once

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

template <class T>
struct array_outputs {
    T *values;

    SHARED void vector(int i, double x) const
    {
        values[i] = T(x);
    }
};

enum model_part { PART_RATES, PART_JACOBIAN, PART_RESETS };

template <model_part part, class Inputs, class Outputs>
SHARED void run_part(Inputs in, const Outputs &out)
{
    real wide_values[WIDE_VALUES];
    const array_outputs<real> wide_out = {wide_values};

    in.wide_values = wide_values;
    if constexpr (part == PART_RATES) {
        wide_rates(in, wide_out);
        model_rates(in, out);
    } else if constexpr (part == PART_JACOBIAN) {
        wide_jacobian(in, wide_out);
        model_jacobian(in, out);
    } else {
        wide_resets(in, wide_out);
        model_resets(in, out);
    }
}

template <class Inputs>
SHARED void answer(stepper *w, question what, const Inputs &in)
{
    const array_outputs<double> out = {*w->results};

    if (what == ASK_SWITCHES)
        model_switches(in, out);
    else if (what == ASK_SEARCH)
        model_search(in, out);
    else if (what == ASK_FORCING)
        model_forcing(in, out);
    else
        model_bumps(in, out);
}

// The entry of shift M - J, less the shift, for J's entry x. `state` is that of the row.
SHARED real negated_entry(int i, int j, real x, real state, bool frozen)
{
    const bool is_left_out = i == j && ADAPTIVE && is_dormant(sign_rule(SIGN_RULES[i]), state);

    return (frozen && !ALGEBRAIC[i]) || is_left_out ? 0 : -x;
}
