// GROUP threads share a system. Its equations differ from row to row, so the first thread evaluates
// them all, through shared memory. All threads hold the same record and take the same branches.
#pragma once

#include "jit/stepper/group_lu.cuh"

struct platform {
};

#include "stepper/shared/advance.h"

struct inputs {
    real now;
    const real *states;
    const real *parameters;
    integer parameter_stride;

    SHARED real time(int) const
    {
        return now;
    }
    SHARED real state(int i) const
    {
        return states[i];
    }
    SHARED real parameter(int i) const
    {
        return __ldg(parameters + i * parameter_stride);
    }
};

struct outputs {
    room to;
    bool frozen;

    SHARED void vector(int i, real x) const
    {
        to.out[i] = x;
    }
    SHARED void matrix(int i, int j, real x) const
    {
        to.column(j)[i] = frozen && !ALGEBRAIC[i] ? 0 : -x;
    }
};

enum model_part { PART_RATES, PART_JACOBIAN, PART_STOP };

// One copy serves every stage, which keeps a large model's kernel small and quick to compile.
template <model_part part>
__device__ __noinline__ void run_alone(real time, const real *parameters, integer stride,
                                       void *workspace, bool frozen)
{
    const room r = room_of(workspace);
    const inputs in = {time, r.in, parameters, stride};
    const outputs out = {r, frozen};

    if constexpr (part == PART_RATES)
        model_rates(in, out);
    else if constexpr (part == PART_JACOBIAN)
        model_jacobian(in, out);
    else
        model_stop(in, out);
}

SHARED void put_vector(const stepper *w, lanes *v)
{
    sync_group(); // the last use of the room is over
    EACH_ROW (w, i)
        if (!is_padding(w, i))
            room_of(w->job->workspace).in[state_in(w, i)] = v[i][0];
    sync_group();
}

SHARED void take_vector(const stepper *w, lanes *v)
{
    EACH_ROW (w, i)
        v[i][0] = is_padding(w, i) ? 0 : room_of(w->job->workspace).out[state_in(w, i)];
}

template <model_part part>
SHARED void run_model(const stepper *w, const position *at, bool frozen)
{
    const strided parameters = w->job->parameters;

    put_vector(w, at->y);
    if (is_leader(w))
        run_alone<part>(real(at->time[0]), element(parameters, w->first, 0), parameters.col_stride,
                        w->job->workspace, frozen);
    sync_group();
}

// Addition commutes, so every thread gets the same bits.
SHARED void add_shares(stepper *, real *x)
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

SHARED void evaluate(stepper *w, const position *at, lanes *rates)
{
    run_model<PART_RATES>(w, at, false);
    take_vector(w, rates);
}

SHARED void test_stop(stepper *w, const position *at, real *holds)
{
    run_model<PART_STOP>(w, at, false);
    holds[0] = room_of(w->job->workspace).out[0];
}

SHARED void factor(stepper *w, const position *at, lanes *, const real *shift, bool frozen)
{
    const room r = room_of(w->job->workspace);

    sync_group(); // the last solve has read the factors
    clear(r.near, (STATES - FAR_COLUMNS) * STRIDE);
    clear(r.far, FAR_COLUMNS * STRIDE);
    EACH_ROW (w, i)
        if (!AUTONOMOUS && !is_padding(w, i))
            r.out[state_in(w, i)] = 0;
    run_model<PART_JACOBIAN>(w, at, frozen);
    if (!AUTONOMOUS)
        take_vector(w, w->drift);
    EACH_ROW (w, i)
        if (!is_padding(w, i))
            r.column(state_in(w, i))[state_in(w, i)] += mass(w, i) * shift[0];
    factor_in_group(w->job->workspace);
}

SHARED void solve(stepper *w, lanes *b)
{
    put_vector(w, b);
    solve_in_group(w->job->workspace);
    take_vector(w, b);
}
