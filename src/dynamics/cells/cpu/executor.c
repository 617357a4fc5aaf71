/* The executor that interprets passes on the CPU's threads. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "base/clock.h"
#include "dynamics/cells/stepper.h"
#include "dynamics/cells/tuning.h"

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

typedef struct parallel_pass {
    const cell_engine *engine;
    const cpu_pass *work;
    char *memory;
    int64_t stride; /* bytes from one thread's memory to the next's */
    atomic_llong *failure;
    cell_statistics *partials; /* NULL but in a pass of statistics */
} parallel_pass;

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
    const parallel_pass *loop = shared;
    const unsigned mode = flush_subnormals();
    const integer failure = loop->engine->run(
        loop->work, range, loop->memory + thread * loop->stride,
        loop->partials ? loop->partials + (ptrdiff_t)thread * loop->work->pass->result_count
                       : NULL);
    integer seen = 0;

    restore_mode(mode);
    while (failure > seen && !atomic_compare_exchange_weak(loop->failure, &seen, failure))
        continue;
}

static int64_t work_in(const stria_cells *cells, const cpu_pass *work)
{
    const int64_t count = work->arguments->cells;
    const int64_t instructions = instruction_count(work->pass);

    if (work->code->use == LANES_CELLS)
        return count * instructions;
    return (work->code->use == LANES_EDGES ? 4 * cells->connections.count
                                           : count * length(work->senders)) *
           instructions;
}

static void run_on_threads(stria_cells *cells, queue q, const cpu_pass *work)
{
    const cell_engine *engine =
        engines[cpu_of(q.backend)->level][scalar_index(cells->options.type)];
    const int64_t bytes = engine->workspace_bytes(work);
    const int64_t held = cells->workspace.bytes;
    const view memory = reserve(q.backend, &cells->workspace, STRIA_INT64,
                                thread_count(q) * bytes / 8, 1, "the threads' workspace");
    atomic_llong failure = 0;
    const parallel_pass loop = {engine, work,     memory.data,
                                bytes,  &failure, work->arguments->partials};

    if (cells->workspace.bytes > held)
        set_zero(q, memory);
    if (failed(q))
        return;
    parallel_for(q, threads_for(q, work_in(cells, work), THREAD_CELL_WORK), work->arguments->cells,
                 work->code->use == LANES_CELLS ? STRIP : WIDEST_TILE, run_range, &loop);
    if (failure) {
        work->arguments->failure[FAILURE_TICKET] = work->arguments->ticket;
        work->arguments->failure[FAILURE_CELL] = failure;
    }
}

static bool compile(const stria_cells *cells, const cell_pass *p, compiled_pass *r)
{
    const int64_t bytes =
        r->arguments->cells * p->field_count * (int64_t)stria_type_size(cells->options.type);

    return p->kind == PASS_LINES ||
           translate(p, use_of(cells, p), bytes > STREAMED_BYTES, &r->code);
}

/* A slice is a range of senders, which changes no cell's order of summation. */
static void run(stria_cells *cells, queue q, const cell_pass *p, compiled_pass *r)
{
    void **fields = (void **)(r->arguments + 1);
    const bool is_over_pairs = r->code.use == LANES_PAIRS || r->code.use == LANES_DENSE;
    const int64_t slice = is_over_pairs
                              ? pieces(CPU_SLICE_PAIRS * least(thread_count(q), 32), cells->count)
                              : cells->count;
    cpu_pass work = {
        p,  &r->code, r->arguments, fields, fields + p->field_count, cells->model->equations.axes,
        {0}};

    if (p->kind == PASS_STATISTICS) {
        const view partials = reserve_partials(cells, p, thread_count(q));

        set_zero(q, partials);
        r->arguments->partials = partials.data;
    }
    if (r->arguments->failure[FAILURE_TICKET])
        return;
    if (p->kind == PASS_LINES) {
        solve_lines(cells, q, p);
        return;
    }
    for (int64_t first = 0; first < cells->count && !failed(q); first += slice) {
        work.senders = between(first, least(first + slice, cells->count));
        if (is_over_pairs && has_slices(cells))
            poll_progress(cells, q);
        run_on_threads(cells, q, &work);
    }
}

static void *take_timed_batch(void *shared)
{
    step_batch *b = shared;
    const double begun = seconds_now();

    take_batch(b);
    b->seconds = seconds_now() - begun;
    return NULL;
}

/* Slices call the progress callback, and so stay on the caller's thread. */
static bool run_batch(step_batch *b)
{
    const view snapshot = b->call->snapshot;
    pthread_t stepper;
    const bool overlaps = snapshot.data && bytes_in(snapshot) >= OVERLAPPED_SNAPSHOT_BYTES &&
                          !has_slices(b->call->cells) &&
                          start_thread(&stepper, take_timed_batch, b);
    const bool goes_on = deliver_snapshot(b->call);

    if (overlaps)
        (void)pthread_join(stepper, NULL);
    else if (goes_on)
        take_timed_batch(b);
    else
        b->count = 0;
    return goes_on;
}

static view fetch_snapshot(cells_call *call)
{
    return call->snapshot;
}

const cell_executor cpu_executor = {1,         FEWEST_CPU_SLICED_PAIRS, compile, run,
                                    run_batch, fetch_snapshot};
