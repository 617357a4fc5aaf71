// A pass over cells: the stencil, Newton's iteration with its pivoted solves, and the results.
//
// A block has a box of cells. A thread has CELLS of them along the last axis, BLOCK[2] apart, so a
// warp's loads are contiguous whatever the grid's size. It keeps each system's matrix in registers.
#pragma once

#include "stria/small.h"

typedef real lanes[LANES];

struct offset {
    int along[3];
};

struct cell {
    const pass_job &job;
    int index[3];
    real *locals;

    SHARED cell_number number(offset by = {}) const
    {
        cell_number found = 0;

        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            if (!IS_FLAT[axis])
                found = found * job.extent[axis] +
                        neighbour_of(index[axis], by.along[axis], job.extent[axis], PERIODIC[axis]);
        return found;
    }
    SHARED real field(int i, offset by = {}) const
    {
        return job.read(i, number(by));
    }
    SHARED real place(int axis, offset by = {}) const
    {
        const int d = by.along[axis];
        return real(PERIODIC[axis] ? wrapped(index[axis], d, job.extent[axis]) : index[axis] + d);
    }
    SHARED real beyond(int axis, offset by) const
    {
        return is_beyond(index[axis], by.along[axis], job.extent[axis]);
    }
    SHARED real noise(int i) const
    {
        const four_words x = draw(job.seed, job.step, number(), i / 4);
        const two_normals pair = i & 2 ? normals_of(x.c, x.d) : normals_of(x.a, x.b);
        return i & 1 ? pair.second : pair.first;
    }
    SHARED real random(int i) const
    {
        return uniform_number(job.seed, number(), i);
    }
    SHARED real uniform(int i) const
    {
        return job.uniforms[i];
    }
    SHARED real local(int i) const
    {
        return locals[i];
    }
    SHARED bool is_active() const
    {
        return MASK < 0 || field(MASK) != 0;
    }
};

struct outputs {
    real *locals, *values, *a;
    int order;

    SHARED void local(int i, real x) const
    {
        locals[i] = x;
    }
    SHARED void vector(int i, real x) const
    {
        values[i] = x;
    }
    SHARED void matrix(int i, int j, real x) const
    {
        a[i * order + j] = x;
    }
};

template <class System>
struct cell_solver {
    cell &at;
    real *a;
};

template <class System>
SHARED void find_residual(cell_solver<System> *s, lanes *r)
{
    System().equations(s->at, outputs{s->at.locals, *r, s->a, System::SIZE});
}

template <class System>
SHARED void solve_jacobian(cell_solver<System> *s, lanes *r)
{
    if (stria_small_solve(System::SIZE, s->a, *r) != 0)
        r[0][0] = __int_as_float(0x7fc00000);
}

#define OVER_SOLVER                                                                                \
    template <class solver>                                                                        \
    SHARED
#include "cells/shared/newton.h"

// Returns whether it converged.
template <class System>
SHARED bool solve_system(cell &at)
{
    real a[System::SIZE * System::SIZE];
    cell_solver<System> solver = {at, a};
    lanes delta[System::SIZE];
    lanes taken[System::SIZE] = {};
    real pending = 1;
    const iteration newton = {System::SIZE,
                              reinterpret_cast<lanes *>(at.locals + System::FIRST),
                              delta,
                              taken,
                              &pending,
                              real(at.job.rtol),
                              real(at.job.atol)};

    System().setup(at, outputs{at.locals});
    if constexpr (System::IS_LINEAR)
        solve_linear(&solver, &newton);
    else
        solve_nonlinear(&solver, &newton);
    return pending == 0;
}

// Returns the cell's outcome.
template <class... Systems>
SHARED int find_results(cell &at, real *results)
{
    const bool is_active = at.is_active();
    bool converged = true;
    real poison = 0;

    if (is_active)
        ((converged &= solve_system<Systems>(at)), ...);
    pass_results(at, outputs{at.locals, results});
    UNROLLED
    for (int i = 0; i < RESULTS; i++)
        poison += 0 * results[i];
    if (!converged)
        return STRIA_OUTCOME_NO_CONVERGENCE;
    return IS_CHECKED && is_active && poison != 0 ? STRIA_OUTCOME_NON_FINITE
                                                  : STRIA_OUTCOME_REACHED;
}

// The place of the thread's first cell.
SHARED void find_first(const pass_job &job, int *first)
{
    unsigned block = blockIdx.x;
    unsigned thread = threadIdx.x;

    UNROLLED
    for (int axis = 2; axis >= 0; axis--) {
        const unsigned width = BLOCK[axis] * (axis == 2 ? CELLS : 1);
        const unsigned across = (job.extent[axis] + width - 1) / width;
        const bool is_outermost = axis == 0 || (IS_FLAT[0] && IS_FLAT[axis - 1]);
        const unsigned rest = is_outermost ? 0 : block / across;

        first[axis] = IS_FLAT[axis] ? 0 : (block - rest * across) * width + thread % BLOCK[axis];
        block = rest;
        thread /= BLOCK[axis];
    }
}

// Cells past the end repeat the last one, so that no branch stands between one cell's loads and the
// next's. For the same reason the test for an earlier failure comes as late as it can.
extern "C" __global__ void __launch_bounds__(THREADS)
    pass_kernel(const __grid_constant__ pass_job job)
{
    const bool is_halted = job.is_halted();
    int first[3];
    real results[CELLS][RESULTS];
    int outcomes[CELLS];

    find_first(job, first);
    if (first[0] >= job.extent[0] || first[1] >= job.extent[1] || first[2] >= job.extent[2] ||
        (LOCALS > 0 && is_halted))
        return;
    UNROLLED
    for (int c = 0; c < CELLS; c++) {
        real locals[LOCALS + 1] = {};
        cell at = {
            job, {first[0], first[1], min(first[2] + c * BLOCK[2], job.extent[2] - 1)}, locals};

        outcomes[c] = find_results<SYSTEMS>(at, results[c]);
    }

    const cell_number origin = cell{job, {first[0], first[1], first[2]}}.number();
    integer failure = 0;
    UNROLLED
    for (int c = CELLS - 1; c >= 0; c--) {
        const bool is_wanted = !is_halted && first[2] + c * BLOCK[2] < job.extent[2];

        UNROLLED
        for (int i = 0; i < RESULTS; i++)
            if (is_wanted)
                job.write(i, origin + c * BLOCK[2], results[c][i]);
        if (is_wanted && outcomes[c] != STRIA_OUTCOME_REACHED)
            failure = FAILURE_OF(origin + c * BLOCK[2], outcomes[c]);
    }
    if (failure != 0) {
        atomicMax(job.failure + FAILURE_TICKET, job.ticket);
        atomicMax(job.failure + FAILURE_CELL, failure);
    }
}
