// A pass over cells: the stencil, Newton's iteration with its pivoted solves, and the results.
//
// A block has a box of cells. A thread has CELLS of them along the last axis, BLOCK[2] apart, so a
// warp's loads are contiguous whatever the grid's size. It keeps each system's matrix in registers.
#pragma once

#include "jit/cells/cell.cuh"
#include "stria/small.h"

typedef real lanes[LANES];

template <class System>
struct register_solver {
    cell &at;
    real *a;
};

template <class System>
SHARED void find_residual(register_solver<System> *s, lanes *r)
{
    System().equations(s->at, cell_outputs{s->at.locals, *r, s->a, System::SIZE});
}

template <class System>
SHARED bool solve_jacobian(register_solver<System> *s, lanes *r)
{
    if (stria_small_solve(System::SIZE, s->a, *r) != 0)
        r[0][0] = __int_as_float(0x7fc00000);
    return true;
}

template <class System>
SHARED real tolerance_of(register_solver<System> *s, int /*unknown*/, int /*lane*/, real z)
{
    return real(s->at.args.atol) + real(s->at.args.rtol) * fabs(z);
}

// A cell has its system to itself.
template <class System>
SHARED void sum_over_solvers(register_solver<System> * /*s*/, real * /*x*/)
{
}

#define OVER_SOLVER                                                                                \
    template <class solver>                                                                        \
    SHARED
#include "dynamics/common/shared/newton.h"

// Returns whether it converged.
template <class System>
SHARED bool solve_system(cell &at)
{
    real a[System::SIZE * System::SIZE];
    register_solver<System> solver = {at, a};
    lanes delta[System::SIZE];
    lanes taken[System::SIZE] = {};
    real pending = 1;
    const iteration newton = {System::SIZE, reinterpret_cast<lanes *>(at.locals + System::FIRST),
                              delta,        taken,
                              &pending,     real(LEAST_CELL_DAMPING)};

    System().setup(at, cell_outputs{at.locals});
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
    pass_results(at, cell_outputs{at.locals, results});
    UNROLLED
    for (int i = 0; i < RESULTS; i++)
        poison += 0 * results[i];
    if (!converged)
        return STRIA_OUTCOME_NO_CONVERGENCE;
    return IS_CHECKED && is_active && poison != 0 ? STRIA_OUTCOME_NON_FINITE
                                                  : STRIA_OUTCOME_REACHED;
}

SHARED int first_non_finite(const real *results)
{
    int first = 0;

    UNROLLED
    for (int i = RESULTS - 1; i >= 0; i--)
        first = isfinite(results[i]) ? first : i;
    return first;
}

// The place of the thread's first cell.
SHARED void find_first(const kernel_arguments &args, int *first)
{
    unsigned block = blockIdx.x;
    unsigned thread = threadIdx.x;

    UNROLLED
    for (int axis = 2; axis >= 0; axis--) {
        const unsigned width = BLOCK[axis] * (axis == 2 ? CELLS : 1);
        const unsigned across = (args.extent[axis] + width - 1) / width;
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
    pass_kernel(const __grid_constant__ kernel_arguments args)
{
    const bool is_halted = args.is_halted();
    int first[3];
    real results[CELLS][RESULTS];
    int outcomes[CELLS];

    find_first(args, first);
    if (first[0] >= args.extent[0] || first[1] >= args.extent[1] || first[2] >= args.extent[2] ||
        (LOCALS > 0 && is_halted))
        return;
    UNROLLED
    for (int c = 0; c < CELLS; c++) {
        real locals[LOCALS + 1] = {};
        cell at = {
            args, {first[0], first[1], min(first[2] + c * BLOCK[2], args.extent[2] - 1)}, locals};

        outcomes[c] = find_results<SYSTEMS>(at, results[c]);
    }

    const cell_number origin = cell{args, {first[0], first[1], first[2]}}.number();
    integer failure = 0;
    UNROLLED
    for (int c = CELLS - 1; c >= 0; c--) {
        const bool is_wanted = !is_halted && first[2] + c * BLOCK[2] < args.extent[2];

        UNROLLED
        for (int i = 0; i < RESULTS; i++)
            if (is_wanted)
                args.write(i, origin + c * BLOCK[2], results[c][i]);
        if (is_wanted && outcomes[c] != STRIA_OUTCOME_REACHED)
            failure = FAILURE_OF(origin + c * BLOCK[2], outcomes[c], first_non_finite(results[c]));
    }
    if (failure != 0) {
        atomicMax(args.failure + FAILURE_TICKET, args.ticket);
        atomicMax(args.failure + FAILURE_CELL, failure);
    }
}
