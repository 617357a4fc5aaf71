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

constexpr int PIECES[] = {generated::model_rates_pieces, generated::model_jacobian_pieces,
                          generated::model_resets_pieces};

// Piece k of a part. Only one that is out of line has several.
template <model_part part, int k = 0, class Inputs, class Outputs>
SHARED void run_part(Inputs in, const Outputs &out)
{
    real wide_values[WIDE_VALUES];
    const array_outputs<real> wide_out = {wide_values};

    in.wide_values = wide_values;
    if constexpr (part == PART_RATES) {
        generated::wide_rates(in, wide_out);
        generated::model_rates(piece<k>(), in, out);
    } else if constexpr (part == PART_JACOBIAN) {
        generated::wide_jacobian(in, wide_out);
        generated::model_jacobian(piece<k>(), in, out);
    } else {
        generated::wide_resets(in, wide_out);
        generated::model_resets(piece<k>(), in, out);
    }
}

template <class Inputs>
SHARED void answer(stepper *w, question what, const Inputs &in)
{
    const array_outputs<double> out = {*w->results};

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

// Of global memory. The optimizer would spend a third of its time asking which of a piece's loads
// and stores overlap. The intrinsics for them would also keep the assembler from reordering them.
#define OPAQUE_ACCESS(type, suffix, constraint)                                                    \
    SHARED void store_opaquely(type *to, type x)                                                   \
    {                                                                                              \
        asm volatile("st.global." suffix " [%0], %1;" ::"l"(to), constraint(x));                   \
    }                                                                                              \
    SHARED type load_opaquely(const type *from)                                                    \
    {                                                                                              \
        type x;                                                                                    \
        asm volatile("ld.global." suffix " %0, [%1];" : "=" constraint(x) : "l"(from));            \
        return x;                                                                                  \
    }
OPAQUE_ACCESS(float, "f32", "f")
OPAQUE_ACCESS(double, "f64", "d")

struct stored_outputs {
    system_workspace to;
    bool frozen;

    SHARED void keep(int slot, real x) const
    {
        store_opaquely(to.kept + slot * WARP, x);
    }
    SHARED real kept(int slot) const
    {
        return load_opaquely(to.kept + slot * WARP);
    }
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
template <model_part part, int k>
__device__ __noinline__ void run_piece(double time, const wide_lanes *modes, const double *tables,
                                       int4 controls, const real *parameters, integer stride,
                                       void *workspace, bool frozen)
{
    const system_workspace r = workspace_of(workspace);
    const common_inputs given = {
        {time, time}, modes, tables, {controls.x, controls.y, controls.z, controls.w}};

    run_part<part, k>(stored_inputs{given, r.in, parameters, stride}, stored_outputs{r, frozen});
}

// Those from `begin` to `end`. Halving keeps the templates' depth small.
template <model_part part, int begin, int end, class... Arguments>
SHARED void run_pieces(Arguments... arguments)
{
    if constexpr (end - begin == 1) {
        run_piece<part, begin>(arguments...);
    } else {
        run_pieces<part, begin, (begin + end) / 2>(arguments...);
        run_pieces<part, (begin + end) / 2, end>(arguments...);
    }
}

// The states are in the workspace's `in`.
template <model_part part>
SHARED void run_in_workspace(const stepper *w, double time, bool frozen)
{
    const strided parameters = w->launch->parameters;
    const common_inputs in = inputs_between(w, time, time);
    const int4 controls = {in.controls[0], in.controls[1], in.controls[2], in.controls[3]};

    static_assert(CONTROL_COUNT == 4, "the controls travel in registers");
    run_pieces<part, 0, PIECES[part]>(time, in.modes, in.tables, controls,
                                      element(parameters, w->first, 0), parameters.col_stride,
                                      w->launch->workspace, frozen);
}
