/* Panels, row exchanges and small triangles: bringing each to its kernel. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"
#include "backend/cpu/tuning.h"

void cpu_factor_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot)
{
    const bool repack = !is_column_major(a);
    int64_t *first_zero = zero_pivot.data;
    view panel = a;

    if (repack) {
        panel = packed(cpu_scratch(q.backend, a.rows * a.cols * element_size(a)), a.type, a.rows,
                       a.cols);
        if (!panel.data)
            return;
        cpu_copy(q, a, panel, &(copy_mode){0});
    }

    const int64_t zero_column = kernels_for(q, a)->factor_panel(panel, chosen, pivoting);
    if (zero_column && !*first_zero)
        *first_zero = chosen.offset + zero_column;
    if (repack)
        cpu_copy(q, panel, a, &(copy_mode){0});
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

    team_run(team_size(chosen.pivots.rows * a.cols, THREAD_ELEMENTS), a.cols, 16, swap_in_columns,
             &job);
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
    const triangle_job job = {kernels_for(q, b)->solve_triangle, t, b};

    team_run(team_size(b.rows * b.cols, THREAD_ELEMENTS), b.cols, 16, solve_columns, &job);
}
