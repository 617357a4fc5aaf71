/* A pass on the CPU's threads. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"
#include "cells/stepper.h"
#include "cells/tuning.h"

#include <stdatomic.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

extern const cell_engine cell_engine_s_portable, cell_engine_d_portable;
extern const cell_engine cell_engine_s_avx2, cell_engine_d_avx2;
extern const cell_engine cell_engine_s_avx512, cell_engine_d_avx512;

static const cell_engine *const engines[][2] = {
    {&cell_engine_s_portable, &cell_engine_d_portable},
#if SIMD_LEVELS > 1
    {&cell_engine_s_avx2, &cell_engine_d_avx2},
#endif
#if SIMD_LEVELS > 2
    {&cell_engine_s_avx512, &cell_engine_d_avx512},
#endif
};

typedef struct team_job {
    const cell_engine *engine;
    const cpu_pass *work;
    char *memory;
    int64_t stride; /* bytes from one thread's memory to the next's */
    atomic_llong *failure;
} team_job;

/* A decaying field fills a grid with subnormal numbers, on which x86 processors are many times
 * slower. So they are zero within a pass. Returns the mode that held before. */
static unsigned flush_subnormals(void)
{
#ifdef __x86_64__
    enum { FLUSH_RESULTS = 0x8000, FLUSH_OPERANDS = 0x40 };
    const unsigned before = _mm_getcsr();

    _mm_setcsr(before | FLUSH_RESULTS | FLUSH_OPERANDS);
    return before;
#else
    return 0;
#endif
}

/* It also waits for stores that went past the caches. */
static void restore_mode(unsigned mode)
{
#ifdef __x86_64__
    _mm_sfence();
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

static void run_range(const void *shared, span range, int thread)
{
    const team_job *team = shared;
    const unsigned mode = flush_subnormals();
    const integer failure =
        team->engine->run(team->work, range, team->memory + thread * team->stride);
    integer seen = 0;

    restore_mode(mode);
    while (failure > seen && !atomic_compare_exchange_weak(team->failure, &seen, failure))
        continue;
}

static int64_t work_in(const stria_cells *cells, const cpu_pass *work)
{
    const int64_t count = work->job->cells;
    const int64_t instructions = instruction_count(work->pass);

    if (work->code->use == LANES_CELLS)
        return count * instructions;
    return (work->code->use == LANES_EDGES ? 4 * cells->connections.count
                                           : count * least(count, 1 << 16)) *
           instructions;
}

void run_on_cpu(stria_cells *cells, queue q, const cpu_pass *work)
{
    const cell_engine *engine =
        engines[cpu_of(q.backend)->level][scalar_index(cells->options.type)];
    const int64_t bytes = engine->workspace_bytes(work);
    const int64_t held = cells->workspace.bytes;
    const view memory = reserve(q.backend, &cells->workspace, STRIA_INT64,
                                team_capacity(q) * bytes / 8, 1, "the threads' workspace");
    atomic_llong failure = 0;
    const team_job team = {engine, work, memory.data, bytes, &failure};

    if (cells->workspace.bytes > held)
        set_zero(q, memory);
    if (failed(q))
        return;
    team_run(q, team_size(q, work_in(cells, work), THREAD_CELL_WORK), work->job->cells,
             work->code->use == LANES_CELLS ? STRIP : WIDEST_TILE, run_range, &team);
    if (failure) {
        work->job->failure[FAILURE_TICKET] = work->job->ticket;
        work->job->failure[FAILURE_CELL] = failure;
    }
}
