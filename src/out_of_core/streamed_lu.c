/* A stored panel lacks the exchanges of later ones, which LAPACK's form has. The host makes up for
 * them: for most while the GPU works on the last slab, and for that slab's own at the end. */
#include "out_of_core/streamed_lu.h"

#include "backend/queue.h"
#include "base/thread_pool.h"
#include "out_of_core/slab_methods.h"
#include "out_of_core/substitute_stored.h"

typedef struct streamed_lu {
    stria_context *context;
    pipeline pipe;
    store home;
    view pivots, host_pivots;
    int64_t fetched; /* steps whose pivots the host has */

    /* The exchanges that are under way, on a thread of their own so that the uploads can go on. */
    queue host;
    span steps, range;
    pthread_t thread;
    bool has_thread;
} streamed_lu;

static streamed_lu start(stria_context *context, queue q, const memory_plan *plan,
                         const lu_work *lu)
{
    streamed_lu job = {
        .context = context,
        .pipe = {q, context->cpu, &context->options, plan->panel_width, .depth = 1},
        .pivots = lu->pivots,
    };

    keep_in_memory(&job.home, lu->a, false);
    return job;
}

static void *exchange(void *argument)
{
    const streamed_lu *job = argument;
    const view a = job->home.memory;

    swap_rows(job->host, block(a, between(job->steps.begin, a.rows), job->range),
              (interchanges){rows(job->host_pivots, job->steps), job->steps.begin}, SWAP_FORWARD);
    sync_queue(job->host);
    return NULL;
}

static void wait_for_exchanges(streamed_lu *job)
{
    if (job->has_thread)
        (void)pthread_join(job->thread, NULL);
    if (job->host.backend)
        end_host_work(job->host, job->pipe.q);
    job->has_thread = false;
    job->host.backend = NULL;
}

/* Starts to repeat the exchanges of some steps in columns to their left. */
static void exchange_on_host(streamed_lu *job, span steps, span range)
{
    const span missing = between(job->fetched, steps.end);

    wait_for_exchanges(job);
    download(job->pipe.q, rows(job->pivots, missing), rows(job->host_pivots, missing));
    job->fetched = missing.end;
    job->steps = steps;
    job->range = range;
    job->host = begin_host_work(job->context, job->pipe.q);
    job->has_thread = start_thread(&job->thread, exchange, job);
    if (!job->has_thread)
        exchange(job);
}

static void on_panel_spent(void *job, span panel, int64_t steps)
{
    exchange_on_host(job, between(panel.end, steps), panel);
}

static void finish_exchanges(streamed_lu *job)
{
    const span last = between(job->fetched, job->pivots.rows);

    exchange_on_host(job, last, between(0, last.begin));
    for (span panel = panel_of(&job->home, last.begin); panel.end < last.end;
         panel = panel_of(&job->home, panel.end))
        exchange_on_host(job, between(panel.end, last.end), panel);
}

void factor_streamed(stria_context *context, queue q, const memory_plan *plan, const lu_work *lu)
{
    streamed_lu job = start(context, q, plan, lu);
    buffer workspace = {0};

    job.home.panel_width = plan->panel_width;
    job.host_pivots =
        reserve_on_host(q, context->cpu, &workspace, STRIA_INT64, lu->pivots.rows, 1, "pivots");
    lu_by_slabs((slab_work){.pipe = &job.pipe,
                            .options = &context->options,
                            .matrix = &job.home,
                            .factors = &job.home,
                            .slab_width = plan->slab_width,
                            .panel_spent = lu->pivoting ? on_panel_spent : NULL,
                            .owner = &job},
                lu);
    clear_pipeline(&job.pipe);
    if (lu->pivoting)
        finish_exchanges(&job);
    wait_for_exchanges(&job);
    release(&workspace);
    if (q.backend->status == STRIA_OUT_OF_MEMORY && job.pipe.traffic.from_gpu > 0)
        q.backend->status = STRIA_DEVICE_ERROR; /* the other promises that `a` is unchanged */
}

void substitute_streamed(stria_context *context, queue q, const memory_plan *plan,
                         stria_operation operation, const lu_work *lu, view b)
{
    streamed_lu job = start(context, q, plan, lu);

    substitute_stored(&job.pipe, operation, &job.home, lu->pivots, b);
    clear_pipeline(&job.pipe);
}
