// GROUP threads share a system. Its equations differ from row to row, so the first thread evaluates
// them all, through shared memory. All threads hold the same record and take the same branches.
#pragma once

#include "jit/ode/group_lu.cuh"

struct platform {
    bool is_negative;
};

#include "jit/ode/programs.cuh"

SHARED void put_vector(const stepper *w, lanes *v)
{
    sync_group(); // the last use of the workspace is over
    EACH_ROW (w, i)
        if (!is_padding(w, i))
            workspace_of(w->launch->workspace).in[state_in(w, i)] = v[i][0];
    sync_group();
}

SHARED void take_vector(const stepper *w, lanes *v)
{
    EACH_ROW (w, i)
        v[i][0] = is_padding(w, i) ? 0 : workspace_of(w->launch->workspace).out[state_in(w, i)];
}

template <model_part part>
SHARED void run_model(const stepper *w, const position *at, bool frozen)
{
    put_vector(w, at->y);
    if (is_leader(w))
        run_in_workspace<part>(w, at->time[0], frozen);
    sync_group();
}

// Addition commutes, so every thread gets the same bits.
SHARED void sum_over_group(stepper *, real *x)
{
    UNROLLED
    for (int distance = GROUP / 2; distance > 0; distance /= 2)
        x[0] += __shfl_xor_sync(group_mask(), x[0], distance);
}

// They are read where they are. But the leader must not store a record that others have yet to
// load.
SHARED void load_parameters(stepper *)
{
    sync_group();
}

SHARED void evaluate(stepper *w, const position *at, lanes *rates, const bool *)
{
    run_model<PART_RATES>(w, at, false);
    take_vector(w, rates);
}

SHARED void reset_states(stepper *w, const position *at, lanes *states, const bool *)
{
    run_model<PART_RESETS>(w, at, false);
    take_vector(w, states);
}

// The control point of a path stays with the threads that hold its rows.
struct path_inputs : stored_inputs {
    lanes *control_point;

    SHARED real state(int i) const
    {
        const int j = i - 2 * STATES;

        return j < 0 ? states[i] : __shfl_sync(group_mask(), control_point[j / GROUP][0], j, GROUP);
    }
};

// Every thread works out the same answer, so each has the modes and none need be sent.
SHARED void examine(stepper *w, question what, const region *where, const bool *)
{
    const system_workspace r = workspace_of(w->launch->workspace);
    const strided parameters = w->launch->parameters;

    put_vector(w, where->lower);
    EACH_ROW (w, i)
        if (!is_padding(w, i))
            r.out[state_in(w, i)] = where->upper[i][0];
    sync_group();
    answer(what,
           path_inputs{{inputs_between(w, where->from[0], where->to[0]), r.in,
                        element(parameters, w->first, 0), parameters.col_stride},
                       where->control},
           w->results);
}

SHARED void factor(stepper *w, const position *at, lanes *, const real *shift, bool frozen,
                   const bool *)
{
    const system_workspace r = workspace_of(w->launch->workspace);

    sync_group(); // the last solve has read the factors
    clear(r.near, (STATES - FAR_COLUMNS) * STRIDE);
    clear(r.far, FAR_COLUMNS * STRIDE);
    EACH_ROW (w, i)
        if (!AUTONOMOUS && !is_padding(w, i))
            r.out[state_in(w, i)] = 0;
    run_model<PART_JACOBIAN>(w, at, frozen);
    if (!AUTONOMOUS)
        take_vector(w, w->dfdt);
    EACH_ROW (w, i)
        if (!is_padding(w, i))
            r.entry(state_in(w, i), state_in(w, i)) += mass(w, i) * shift[0];
    w->own.is_negative = factor_in_group(w->launch->workspace);
}

SHARED void solve(stepper *w, lanes *b)
{
    put_vector(w, b);
    solve_in_group(w->launch->workspace);
    take_vector(w, b);
}
