/* Panels and row interchanges: bringing each to its kernel. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

view copy_to_scratch(queue q, view a)
{
    view local = scratch_layout(a);

    local.data = cpu_scratch(q, local.col_stride * a.cols * element_size(a));
    if (local.data)
        kernels_for(q, a)->move(a, local);
    return local;
}

void cpu_getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot)
{
    const cpu_kernels *kernels = kernels_for(q, a);
    /* The first panel is the tallest, so memory can only run out while the matrix is intact. */
    const view panel = is_column_major(a) ? a : copy_to_scratch(q, a);
    int64_t *first_zero = zero_pivot.data;

    if (!panel.data) {
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory for a panel");
        return;
    }

    const int64_t zero_column = kernels->getrf_panel(panel, chosen, pivoting);
    if (zero_column && !*first_zero)
        *first_zero = chosen.offset + zero_column;
    if (panel.data != a.data)
        kernels->move(panel, a);
}

typedef struct swap_job {
    laswp_fn *kernel;
    view a;
    interchanges chosen;
    swap_order order;
} swap_job;

static void swap_in_columns(const void *shared, span range, int thread)
{
    const swap_job *job = shared;

    (void)thread;
    job->kernel(columns(job->a, range), job->chosen, job->order);
}

void cpu_laswp(queue q, view a, interchanges chosen, swap_order order)
{
    const swap_job job = {kernels_for(q, a)->laswp, a, chosen, order};

    parallel_for(q, threads_for(q, chosen.pivots.rows * a.cols, THREAD_SWAPS), a.cols,
                 is_column_major(a) ? SWAP_COLUMNS : SWAP_ROW_RUN, swap_in_columns, &job);
}

void cpu_potrf_panel(queue q, view a, int64_t offset, view bad_pivot)
{
    const span top = between(0, a.cols);
    const view a21 = rows(a, between(top.end, a.rows));
    view local = scratch_layout(rows(a, top));
    int64_t *first_bad = bad_pivot.data;

    if (*first_bad)
        return;
    local.data = cpu_scratch(q, local.col_stride * a.cols * element_size(a));
    if (!local.data) {
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory for a panel");
        return;
    }

    const int64_t bad_column = kernels_for(q, a)->potrf(rows(a, top), local);
    if (bad_column)
        *first_bad = offset + bad_column;
    else if (!is_empty(a21)) /* L21^T <- conj(L11)^-1 A21^T */
        trsm_by_columns(q, (triangle){.matrix = transposed(local)}, transposed(a21));
}
