// A thread has a system to itself. A small model is inlined, and all of its data is in registers.
// If those are too few, some of its vectors and factors are in shared memory. A large one is
// OUT_OF_LINE: its functions exist once, and work on the thread's workspace.
#pragma once

#include "jit/ode/thread_workspace.cuh"

struct platform {
    real parameters[PARAMETERS + 1];
    real a[OUT_OF_LINE ? 1 : ENTRIES + 1];
    real *near_entries;  // those of `a` at NEAR_PLACES, from the factorization to each solve
    int pivots[STATES];  // of a dense matrix
    bool singular;       // that is
    bool needs_pivoting; // a sparse one does
    bool is_negative;
};

#include "jit/ode/programs.cuh"

// A vector of the stepper, as an array of numbers.
struct row_view {
    lanes *rows;

    SHARED real &operator[](int i) const
    {
        return rows[i][0];
    }
};

struct inputs : common_inputs {
    const real *parameters;
    int parameter_stride;
    row_view lower, upper, control_point;
    double *far; // for a question that is cut into pieces

    SHARED real state(int i) const
    {
        if (i >= 2 * STATES)
            return control_point[i - 2 * STATES];
        return i < STATES ? lower[i] : upper[i - STATES];
    }
    SHARED real parameter(int i) const
    {
        return parameters[i * parameter_stride];
    }
};

SHARED inputs inputs_at(const stepper *w, const position *at)
{
    return {inputs_between(w, at->time[0], at->time[0]), w->own.parameters, 1, {at->y}, {at->y}};
}

struct outputs {
    row_view values;
    real *a;
    row_view states;
    bool frozen;

    SHARED void vector(int i, real x) const
    {
        values[i] = x;
    }
    SHARED void matrix(int i, int j, real x) const
    {
        a[SPARSE ? PLACES[i * UNKNOWNS + j] : i * STATES + j] =
            negated_entry(i, j, x, states, frozen);
    }
};

template <class From, class To>
SHARED void copy_unrolled(From from, To to)
{
    UNROLLED
    for (int i = 0; i < STATES; i++)
        to[i] = from[i];
}

// A batch of loads goes before its stores, as the compiler must take them to overlap.
template <class From, class To>
__device__ __noinline__ void copy_in_batches(From from, To to)
{
    constexpr int batch = STATES < 8 ? STATES : 8;

#pragma unroll 1
    for (int next = 0; next < STATES; next += batch) {
        const int first = min(next, STATES - batch);
        real x[batch];

        UNROLLED
        for (int i = 0; i < batch; i++)
            x[i] = from[first + i];
        UNROLLED
        for (int i = 0; i < batch; i++)
            to[first + i] = x[i];
    }
}

// To or from the stepper, whose vectors are in memory if the model is out of line.
template <class From, class To>
SHARED void copy_states(From from, To to)
{
    if constexpr (OUT_OF_LINE)
        copy_in_batches(from, to);
    else
        copy_unrolled(from, to);
}

template <model_part part>
SHARED void run_model(stepper *w, const position *at, lanes *values)
{
    if constexpr (OUT_OF_LINE) {
        const system_workspace r = workspace_of(w->launch->workspace);

        copy_states(row_view{at->y}, r.in);
        run_in_workspace<part>(w, at->time[0], false);
        copy_states(r.out, row_view{values});
    } else {
        run_part<part>(inputs_at(w, at), outputs{{values}});
    }
}

SHARED void sum_over_group(stepper *, real *) {}

SHARED void load_parameters(stepper *w)
{
    UNROLLED
    for (int j = 0; j < PARAMETERS; j++)
        (OUT_OF_LINE ? workspace_of(w->launch->workspace).parameters[j] : w->own.parameters[j]) =
            *element(w->launch->parameters, w->first, j);
}

SHARED void evaluate(stepper *w, const position *at, lanes *rates, const bool *)
{
    run_model<PART_RATES>(w, at, rates);
}

SHARED void reset_states(stepper *w, const position *at, lanes *states, const bool *)
{
    run_model<PART_RESETS>(w, at, states);
}

__device__ __noinline__ void answer_out_of_line(question what, inputs in, wide_lanes *results)
{
    answer(what, in, results);
}

SHARED void examine(stepper *w, question what, const region *where, const bool *)
{
    inputs in = {inputs_between(w, where->from[0], where->to[0]),
                 w->own.parameters,
                 1,
                 {where->lower},
                 {where->upper},
                 {where->control}};

    if constexpr (OUT_OF_LINE) {
        const system_workspace r = workspace_of(w->launch->workspace);

        in.far = r.questions;
        in.parameters = r.parameters.first;
        in.parameter_stride = WARP;
        answer_out_of_line(what, in, w->results);
    } else {
        answer(what, in, w->results);
    }
}

// a <- -J, in registers.
SHARED void find_jacobian(stepper *w, const position *at, bool frozen)
{
    UNROLLED
    for (int e = 0; e < ENTRIES; e++)
        w->own.a[e] = 0;
    EACH_ROW (w, i)
        w->dfdt[i][0] = 0;
#if !OUT_OF_LINE
    run_part<PART_JACOBIAN>(inputs_at(w, at), outputs{{w->dfdt}, w->own.a, {at->y}, frozen});
#endif
}

#if SPARSE
#include "jit/ode/sparse_matrix.cuh"
#else
#include "jit/ode/dense_matrix.cuh"
#endif
