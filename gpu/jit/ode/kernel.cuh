// The whole time loop in one kernel: the GPU's platform for src/dynamics/ode/shared.
//
// GROUP threads of one warp share a system, and thread r of them holds rows r, r + GROUP, ... of
// each vector, if it can in registers. Generated source has defined the model's functions and
// constants.
#pragma once

#include "dynamics/common/shared/portable.h"

#define LANES 1
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define ROWS_UNROLLED _Pragma("unroll UNROLLED_ROWS")
#define LASTING_ROWS_UNROLLED _Pragma("unroll UNROLLED_LASTING_ROWS")
#define EACH_LANE(l) if (constexpr int l = 0; true)
#define FORGET(x) asm volatile("" : "+l"(x))
#define CLEAR_BLOCK 1024
#define CLEAR_STAGES (MOST_STAGES - 1)
#define REAL_MATH(function) function

#define LACKS_REGISTERS (NEAR_VECTORS > 0)
#define HAS_CONSTANT_WEIGHTS (!OUT_OF_LINE)
#define ROLLS_EVERY_LOOP OUT_OF_LINE

#if LACKS_REGISTERS || ROLLS_EVERY_LOOP
#define STAGES_UNROLLED ROLLED
#else
#define STAGES_UNROLLED UNROLLED
#endif

#if LACKS_REGISTERS
#define FORGET_MEMORY() asm volatile("" ::: "memory")
#define CALL_FOR_STAGE(function, w, s)                                                             \
    with_constant<1>(                                                                              \
        s, [w](int known) __attribute__((always_inline)) { function(w, known); })
#else
#define FORGET_MEMORY()
#define CALL_FOR_STAGE(function, w, s) function(w, s)
#endif

constexpr int ROWS = (STATES + GROUP - 1) / GROUP;

typedef real lanes[LANES];

#include "dynamics/ode/shared/tableau.h"

// call(s), for a stage from `first` on, with code of its own for each.
template <int first, class Call>
SHARED void with_constant(int s, Call call)
{
    if constexpr (first >= METHOD.stages - 1)
        call(first);
    else if (s == first)
        call(first);
    else
        with_constant<first + 1>(s, call);
}

// In double a step of Newton's from the estimate, since a division has a branch that keeps several
// from overlapping. It is NaN for an infinite x, whose quotients must not pass for zero.
SHARED real reciprocal(real x)
{
    if constexpr (sizeof(real) == sizeof(float))
        return 1 / x + 0 * x;

    const real r = rough_reciprocal(x);
    const real e = 1 - x * r;
    return r + r * (e + e * e);
}

#if GROUP == 1
#include "jit/ode/thread.cuh"
#else
#include "jit/ode/group.cuh"
#endif

SHARED double next_switch_time(const stepper *, double)
{
    return ENDLESS;
}

SHARED sign_rule sign_rule_of(const stepper *, int state)
{
    return HAS_SIGN_RULES ? sign_rule(SIGN_RULES[state]) : SIGN_FREE;
}

SHARED int state_in(const stepper *, int i)
{
    return int(threadIdx.x % GROUP) + i * GROUP;
}

SHARED bool is_algebraic(const stepper *, int state)
{
    return HAS_ALGEBRAIC && ALGEBRAIC[state];
}

SHARED bool is_leader(const stepper *)
{
    return threadIdx.x % GROUP == 0;
}

// Single stores to a row-major matrix would each fill only a part of every sector that they touch.
SHARED bool store_in_pairs(strided a, integer row, lanes *values)
{
    struct alignas(2 * sizeof(real)) pair {
        real first, second;
    };

    if (GROUP > 1 || STATES % 2 != 0 || a.col_stride != 1 || a.row_stride % 2 != 0 ||
        reinterpret_cast<integer>(a.data) % sizeof(pair) != 0)
        return false;
    UNROLLED
    for (int i = 0; i + 1 < ROWS; i += 2)
        reinterpret_cast<pair *>(element(a, row, 0))[i / 2] = {values[i][0], values[i + 1][0]};
    return true;
}

SHARED bool is_abandoned(const stepper *)
{
    return false;
}

SHARED void find_negative_determinants(stepper *w, bool *is_negative)
{
    is_negative[0] = w->own.is_negative;
}

SHARED bool keeps_factors(const stepper *)
{
    return false;
}

SHARED bool holds_factors(const stepper *, real)
{
    return false;
}

// One step of run_block(), which is the `ordinal`-th of the call.
SHARED void take_clear_step(stepper *w, double ordinal, const bool *running)
{
    system_state *c = w->system;
    const position start = along_step(w, 0, w->y);

    if (!METHOD.ends_on_stage)
        evaluate(w, &start, w->rates, running);
    c->end = c->origin + ordinal * c->size;
    take_stages(w);
    if (HAS_SIGN_RULES)
        keep_signs(w);
    copy_vector(w, w->next, w->y);
    if (IS_SINGLE)
        copy_vector(w, w->next_lost, w->lost);
    if (METHOD.ends_on_stage)
        copy_vector(w, w->spare, w->rates);
    c->time = c->end;
    if (METHOD.ends_on_stage && HAS_SIGN_RULES)
        find_start_rates(w, false);
}

// Which spares the smallest models the copies from one step to the next.
constexpr int STEPS_UNROLLED = STATES <= 4 && !OUT_OF_LINE ? 2 : 1;

SHARED void run_block(stepper *w, int count, position *at, const bool *running)
{
    system_state *c = w->system;
    const double first = double(c->tries);
    const int period = steps_to_sample(w, 0, w->launch->every);
    int due = steps_to_sample(w, 0, c->due - c->steps);
    int done = 0;

    c->running = true; // as it is, but the compiler then counts no evaluations one by one
    if (METHOD.ends_on_stage)
        find_start_rates(w, false);

    // Starting the unrolled loop below costs more than such a model's step.
    while (STEPS_UNROLLED > 1 && period == 1 && due == 1 && done < count) {
        take_clear_step(w, first + ++done, running);
        write_sample(w, 0, c->time, w->y, true);
    }
    for (; done < count; due += period) {
        const int stop = min(due, count);

#pragma unroll STEPS_UNROLLED
        while (done < stop)
            take_clear_step(w, first + ++done, running);
        if (done == due)
            write_sample(w, 0, c->origin + (first + done) * c->size, w->y, true);
    }
    c->time = at->time[0];
    at->time[0] = c->origin + (first + count) * c->size;
}

// A warp's sums take one atomic operation each, and none if they are zero.
SHARED void publish_tally(const integer *tally, integer *total)
{
#pragma unroll 1
    for (int i = 0; i < TALLY_COUNT; i++) {
        integer x = tally[i];

        if (!__any_sync(~0U, x != 0))
            continue;
        for (int distance = WARP / 2; distance >= GROUP; distance /= 2) {
            const integer other = __shfl_xor_sync(~0U, x, distance);
            x = i < TALLY_SUMS ? x + other : max(x, other);
        }
        if (threadIdx.x % WARP != 0)
            continue;
        if (i < TALLY_SUMS)
            atomicAdd(reinterpret_cast<unsigned long long *>(total + i), x);
        else
            atomicMax(total + i, x);
    }
}

// The stepper's vectors, of which the compiler drops those that are not used.
struct thread_vectors {
    lanes y[ROWS], next[ROWS], lost[ROWS], next_lost[ROWS], atol[ROWS], rates[ROWS], dfdt[ROWS],
        point[ROWS], spare[ROWS], k[MOST_STAGES][ROWS];

    SHARED void lend_to(stepper &w)
    {
        w.y = y, w.next = next, w.lost = lost, w.next_lost = next_lost, w.atol = atol;
        w.rates = rates, w.dfdt = dfdt, w.point = point, w.spare = spare;
        UNROLLED
        for (int s = 0; s < MOST_STAGES; s++)
            w.k[s] = k[s];
    }
};

// Moves NEAR_VECTORS of them to the thread's part of shared memory: the stages but the last, which
// are then evenly spaced, and those that last from step to step. The rest of it is for NEAR_ENTRIES
// of the factors. kernel_shape.c knows the sizes.
SHARED void move_to_shared_memory(stepper &w)
{
    constexpr int length = (sizeof(lanes[ROWS]) + sizeof(int4) - 1) / sizeof(int4);
    extern __shared__ int4 near_memory[];
    int4 *own = near_memory + threadIdx.x * (SHARED_BYTES / THREADS / int(sizeof(int4)));
    vector *const lasting[] = {&w.y, &w.atol, &w.rates};

    UNROLLED
    for (int i = 0; i < NEAR_VECTORS; i++) {
        vector &moved = i < METHOD.stages - 1 ? w.k[i] : *lasting[i - (METHOD.stages - 1)];

        moved = reinterpret_cast<vector>(own + i * length);
    }
#if NEAR_VECTORS
    w.own.near_entries = reinterpret_cast<real *>(own + NEAR_VECTORS * length);
#endif
}

// As a part of the argument, the tolerances' settings cost no load and no register.
struct kernel_argument {
    ode_launch launch;
    real settings[SETTING_COUNT * STATES];
};

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    advance_kernel(const __grid_constant__ kernel_argument argument)
{
    const ode_launch &launch = argument.launch;
    constexpr int groups = THREADS / GROUP;
    integer tally[TALLY_COUNT] = {};

    for (integer base = integer(blockIdx.x) * groups; base < launch.systems;
         base += integer(gridDim.x) * groups) {
        stepper w;

        // Apart from the stepper, which must stay in registers even if these cannot.
        wide_lanes modes[MODES + 1];
        wide_lanes results[RESULT_MODES + MODES];
        thread_vectors vectors;
        vectors.lend_to(w);
        move_to_shared_memory(w);
        w.modes = modes;
        w.results = results;
        w.launch = &launch;
        w.settings = argument.settings;
        w.first = base + threadIdx.x / GROUP;

        integer *in_memory = tally;
        FORGET(in_memory);
        if (w.first < launch.systems)
            advance_systems(&w, in_memory);
    }
    publish_tally(tally, launch.tally);
}
