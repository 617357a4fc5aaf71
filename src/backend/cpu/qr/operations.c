/* Bringing each operation of qr.h to its kernel. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/qr/qr.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

#include <string.h>

extern geqrf_panel_fn VARIANT_NAMES(geqrf_panel);
extern nrm2_fn VARIANT_NAMES(nrm2);

void cpu_geqrf_panel(queue q, view a, view t)
{
    static geqrf_panel_fn *const kernels[][SCALAR_TYPES] = VARIANTS(geqrf_panel);

    cpu_catch_up(q.backend);

    const view panel = is_column_major(a) ? a : copy_to_scratch(q, a);
    if (!panel.data) {
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory for a panel");
        return;
    }
    kernels[cpu_of(q.backend)->level][scalar_index(a.type)](panel, t);
    if (panel.data != a.data)
        kernels_for(q, a)->move(panel, a);
}

void cpu_keep_triangle(queue q, triangle t)
{
    const bool down = is_column_major(t.matrix);
    const view a = down ? t.matrix : transposed(t.matrix);

    cpu_catch_up(q.backend);
    for (int64_t j = 0; j < a.cols; j++) {
        const span outside =
            t.upper == down ? between(j + 1, a.rows) : between(0, least(j, a.rows));
        const view run = rows(column(a, j), outside);

        if (run.data)
            memset(run.data, 0, (size_t)bytes_in(run));
        if (t.unit && j < a.rows)
            cpu_fill(q, rows(column(a, j), between(j, j + 1)), 1);
    }
}

typedef struct nrm2_job {
    nrm2_fn *kernel;
    view a, norms;
} nrm2_job;

static void measure_columns(const void *shared, span range, int thread)
{
    const nrm2_job *job = shared;

    (void)thread;
    job->kernel(columns(job->a, range), rows(job->norms, range));
}

void cpu_nrm2(queue q, view a, view norms)
{
    static nrm2_fn *const kernels[][SCALAR_TYPES] = VARIANTS(nrm2);
    const nrm2_job job = {kernels[cpu_of(q.backend)->level][scalar_index(a.type)], a, norms};
    const int threads = threads_for(q, a.rows * a.cols, THREAD_ELEMENTS);
    const int64_t line = CACHE_LINE_BYTES / element_size(a);

    cpu_catch_up(q.backend);
    parallel_for(q, threads, a.cols,
                 is_column_major(a) ? 1 : round_up(pieces(a.cols, threads), line), measure_columns,
                 &job);
}
