/* Triangular solves. Threads share many right-hand sides by columns, and a few by rows. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

typedef struct trsm_job {
    const cpu_kernels *kernels;
    triangle t;
    view b;
    view x; /* where B is worked on: itself, or a copy whose vectors run across its columns */
} trsm_job;

static void solve_columns(const void *shared, span range, int thread)
{
    const trsm_job *job = shared;

    (void)thread;
    job->kernels->trsm(job->t, columns(job->b, range));
}

void trsm_by_columns(queue q, triangle t, view b)
{
    const cpu_kernels *kernels = kernels_for(q, b);

    parallel_for(q, threads_for(q, product_cost(b, b.rows) / 2, THREAD_PRODUCTS), b.cols,
                 kernels->tile_rows, solve_columns, &(trsm_job){kernels, t, b, b});
}

/* Blocks are numbered in the order of substitution. */
static span rows_of_block(const trsm_job *job, int64_t index)
{
    const int64_t last = pieces(job->b.rows, TRIANGLE_BLOCK) - 1;

    return piece(job->t.upper ? last - index : index, TRIANGLE_BLOCK, job->b.rows);
}

/* C <- C - A B, for blocks of X. */
static void subtract_block(const trsm_job *job, view a, view b, view c)
{
    if (job->x.data != job->b.data)
        job->kernels->gemm_small(transposed(b), transposed(a), transposed(c), (conjugation){0});
    else
        for (int64_t j = 0; j < c.cols; j++)
            job->kernels->gemm_narrow(a, column(b, j), column(c, j), (conjugation){0});
}

/* X_i <- X_i - T_ik X_k for each k < i, and then X_i <- T_ii^-1 X_i. */
static void substitute_block(const void *shared, int64_t i, int64_t k, int thread)
{
    const trsm_job *job = shared;
    const cpu_kernels *kernels = job->kernels;
    const span own = rows_of_block(job, i);
    const span used = rows_of_block(job, k);
    const triangle t = {block(job->t.matrix, own, used), job->t.upper, job->t.unit};
    const view b = rows(job->b, own);
    const view x = rows(job->x, own);

    (void)thread;
    if (k == 0 && x.data != b.data)
        kernels->move(b, x);
    if (k < i) {
        subtract_block(job, t.matrix, rows(job->x, used), x);
        return;
    }
    (x.cols == 1 ? kernels->trsv : kernels->trsm)(t, x);
    if (x.data != b.data)
        kernels->move(x, b);
}

static void trsm_by_rows(queue q, triangle t, view b)
{
    const int64_t blocks = pieces(b.rows, TRIANGLE_BLOCK);
    const int threads = threads_for(q, b.rows * b.rows, THREAD_TRIANGLE_ELEMENTS);
    const int64_t width = round_up(b.cols, CACHE_LINE_BYTES / element_size(b));
    void *workspace = b.cols > 1 ? cpu_scratch(q, b.rows * width * element_size(b)) : NULL;
    const view x = workspace ? stria_view(workspace, b.type, b.rows, b.cols, width, 1) : b;

    parallel_wavefront(q, (int)least(threads, blocks), blocks, substitute_block, NULL,
                       &(trsm_job){kernels_for(q, b), t, b, x});
}

int64_t cpu_trsm_width(backend *self, view t, view b)
{
    (void)self, (void)t;
    return b.cols <= FEW_COLUMNS && is_column_major(b) ? WIDEST_TRIANGLE : TRSM_WIDTH;
}

void cpu_trsm(queue q, triangle t, view b)
{
    if (b.rows > TRSM_WIDTH) {
        trsm_by_rows(q, t, b);
        return;
    }
    if (b.cols == 1) {
        kernels_for(q, b)->trsv(t, b);
        return;
    }
    /* Every group of right-hand sides reads the whole triangle, row by row. A copy repays if a
     * thread has several. */
    if (b.rows > UNPACKED_TRIANGLE &&
        b.cols > (int64_t)thread_count(q) * kernels_for(q, b)->tile_rows) {
        const view local = copy_to_scratch(q, transposed(t.matrix));
        t.matrix = local.data ? transposed(local) : t.matrix;
    }
    trsm_by_columns(q, t, b);
}
