/* Panels, row exchanges and small triangles: bringing each to its kernel. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"
#include "backend/cpu/tuning.h"

/* A column-major copy of `a` in scratch memory. It has no data if there is no room. */
static view copy_to_scratch(queue q, view a)
{
    view local = scratch_layout(a);

    local.data = cpu_scratch(q, local.col_stride * a.cols * element_size(a));
    if (local.data)
        kernels_for(q, a)->move(a, local);
    return local;
}

void cpu_factor_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot)
{
    const cpu_kernels *kernels = kernels_for(q, a);
    /* The first panel is the tallest, so memory can only run out while the matrix is intact. */
    const view panel = is_column_major(a) ? a : copy_to_scratch(q, a);
    int64_t *first_zero = zero_pivot.data;

    if (!panel.data) {
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory for a panel");
        return;
    }

    const int64_t zero_column = kernels->factor_panel(panel, chosen, pivoting);
    if (zero_column && !*first_zero)
        *first_zero = chosen.offset + zero_column;
    if (panel.data != a.data)
        kernels->move(panel, a);
}

typedef struct swap_job {
    swap_fn *kernel;
    view a;
    exchanges chosen;
    swap_order order;
} swap_job;

static void swap_in_columns(const void *shared, span range, int thread)
{
    const swap_job *job = shared;

    (void)thread;
    job->kernel(columns(job->a, range), job->chosen, job->order);
}

void cpu_swap_rows(queue q, view a, exchanges chosen, swap_order order)
{
    const swap_job job = {kernels_for(q, a)->swap_rows, a, chosen, order};

    team_run(q, team_size(q, chosen.pivots.rows * a.cols, THREAD_SWAPS), a.cols,
             is_column_major(a) ? SWAP_COLUMNS : SWAP_ROW_RUN, swap_in_columns, &job);
}

typedef struct triangle_job {
    triangle_fn *kernel;
    triangle t;
    view b;
} triangle_job;

static void solve_columns(const void *shared, span range, int thread)
{
    const triangle_job *job = shared;

    (void)thread;
    job->kernel(job->t, columns(job->b, range));
}

void cpu_solve_triangle(queue q, triangle t, view b)
{
    const cpu_kernels *kernels = kernels_for(q, b);
    triangle_job job = {kernels->solve_triangle, t, b};

    if (b.cols == 1) {
        kernels->solve_vector(t, b);
        return;
    }
    /* Every group of right-hand sides reads the whole triangle, row by row. */
    if (b.rows > UNPACKED_TRIANGLE && b.cols > kernels->tile_rows) {
        const view local = copy_to_scratch(q, transposed(t.matrix));
        job.t.matrix = local.data ? transposed(local) : t.matrix;
    }
    team_run(q, team_size(q, product_cost(b, b.rows) / 2, THREAD_PRODUCTS), b.cols,
             kernels->tile_rows, solve_columns, &job);
}
