/* Column norms, with whole columns given to each thread, and the steps of the norm estimators. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

typedef struct norms_job {
    norms_fn *kernel;
    view a;
    const norm_request *request;
} norms_job;

static void measure_columns(const void *shared, span range, int thread)
{
    const norms_job *job = shared;

    (void)thread;
    job->kernel(job->a, range, job->request);
}

void cpu_column_norms(queue q, view a, const norm_request *request)
{
    const norms_job job = {kernels_for(q, a)->column_norms, a, request};
    const int threads = threads_for(q, a.rows * a.cols, THREAD_ELEMENTS);
    const int64_t grain = is_column_major(a) ? 1 : least(NORM_COLUMNS, pieces(a.cols, threads));

    cpu_catch_up(q.backend);
    parallel_for(q, threads, a.cols, grain, measure_columns, &job);
}

void cpu_fill_random(queue q, view a)
{
    cpu_catch_up(q.backend);
    for (int64_t j = 0; j < a.cols; j++)
        kernels_for(q, a)->fill_random(column(a, j), j);
}

void cpu_norm_gradient(queue q, view x, const gradient_request *request)
{
    double *norms = request->norms.data;
    double *gains = request->gains.data;

    cpu_catch_up(q.backend);
    for (int64_t j = 0; j < x.cols; j++) {
        const gradient found = kernels_for(q, x)->norm_gradient(column(x, j), request);

        norms[j * request->norms.row_stride] = found.norm;
        gains[j * request->gains.row_stride] = found.gain;
    }
}
