// A thread has a system to itself. A small model is inlined, and all of its data is in registers.
// If those are too few, NEAR_VECTORS of its vectors are in shared memory. A large one is
// OUT_OF_LINE: its functions exist once, and work on the thread's workspace.
#pragma once

#include "jit/ode/thread_workspace.cuh"

struct platform {
    real parameters[PARAMETERS + 1];
    real a[OUT_OF_LINE ? 1 : ENTRIES + 1];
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
    row_view lower, upper, control_point;

    SHARED real state(int i) const
    {
        if (i >= 2 * STATES)
            return control_point[i - 2 * STATES];
        return i < STATES ? lower[i] : upper[i - STATES];
    }
    SHARED real parameter(int i) const
    {
        return parameters[i];
    }
};

SHARED inputs inputs_at(const stepper *w, const position *at)
{
    return {inputs_between(w, at->time[0], at->time[0]), w->own.parameters, {at->y}, {at->y}};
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

// To or from the stepper. If that is in memory, a batch of loads goes before its stores, as the
// compiler must take them to overlap.
template <class From, class To>
SHARED void copy_states(From from, To to)
{
    constexpr int batch = STATES < 8 ? STATES : 8;

    if constexpr (UNROLLED_ROWS == STATES) {
        copy_unrolled(from, to);
    } else {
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
        w->own.parameters[j] = *element(w->launch->parameters, w->first, j);
}

SHARED void evaluate(stepper *w, const position *at, lanes *rates, const bool *)
{
    run_model<PART_RATES>(w, at, rates);
}

SHARED void reset_states(stepper *w, const position *at, lanes *states, const bool *)
{
    run_model<PART_RESETS>(w, at, states);
}

SHARED void examine(stepper *w, question what, const region *where, const bool *)
{
    answer(w, what,
           inputs{inputs_between(w, where->from[0], where->to[0]),
                  w->own.parameters,
                  {where->lower},
                  {where->upper},
                  {where->control}});
}

// a <- -J, in registers.
SHARED void find_jacobian(stepper *w, const position *at, bool frozen)
{
    UNROLLED
    for (int e = 0; e < ENTRIES; e++)
        w->own.a[e] = 0;
    EACH_ROW (w, i)
        w->dfdt[i][0] = 0;
    if constexpr (!OUT_OF_LINE)
        run_part<PART_JACOBIAN>(inputs_at(w, at), outputs{{w->dfdt}, w->own.a, {at->y}, frozen});
}

#if SPARSE
#include "jit/ode/sparse_matrix.cuh"
#else
#include "jit/ode/dense_matrix.cuh"
#endif
