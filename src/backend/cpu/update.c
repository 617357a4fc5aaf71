/* The three steps of an update as one, so that one thread exchanges, solves and multiplies the same
 * columns. A cache line that passes between distant cores costs more than its arithmetic does. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

typedef struct update {
    interchanges chosen;
    triangle l11;
    view l21, b;
} update;

/* A thread's own copy of the panel, which it makes when it first has work. */
typedef struct panel_copy {
    bool made;
    _Alignas(CACHE_LINE_BYTES) char elements[]; /* L11 by rows, and then the packed L21 */
} panel_copy;

typedef struct update_job {
    const cpu_kernels *kernels;
    const update *steps;
    view l11; /* the layout of its copy */
    int64_t l11_bytes;
    thread_scratch copies;
} update_job;

static void update_columns(const void *shared, span range, int thread)
{
    const update_job *job = shared;
    const update *steps = job->steps;
    panel_copy *own = scratch_of(job->copies, thread);
    void *l21 = own->elements + job->l11_bytes;
    triangle l11 = steps->l11;

    l11.matrix = job->l11;
    l11.matrix.data = own->elements;
    if (!own->made) {
        job->kernels->move(steps->l11.matrix, l11.matrix);
        job->kernels->pack(steps->l21, l21);
        own->made = true;
    }
    job->kernels->update_columns(l11, l21, steps->chosen, columns(steps->b, range));
}

/* Every thread must have the columns to repay its copy. */
static bool suits_one_pass(queue q, const update *steps, int threads)
{
    const view c = rows(steps->b, between(steps->l21.cols, steps->b.rows));

    return is_column_major(c) && c.cols >= threads * (int64_t)UPDATE_COLUMNS &&
           gemm_method_for(q, steps->l21, c) == METHOD_PACKED;
}

/* False, and does nothing, where three passes would be faster. */
static bool update_in_one_pass(queue q, const update *steps)
{
    const cpu_kernels *kernels = kernels_for(q, steps->b);
    const int64_t width = steps->l21.cols;
    const int threads = threads_for(q, product_cost(steps->b, width), THREAD_PRODUCTS);
    const view l11 = transposed(scratch_layout(steps->l11.matrix));
    const int64_t row_bytes = width * element_size(l11);
    update_job job = {kernels, steps, l11, .l11_bytes = l11.row_stride * row_bytes};
    const int64_t copy_bytes = (int64_t)sizeof(panel_copy) + job.l11_bytes +
                               round_up(steps->l21.rows, kernels->tile_rows) * row_bytes;

    if (!suits_one_pass(q, steps, threads) || thread_count(q) * copy_bytes > UPDATE_COPIES_BYTES)
        return false;
    job.copies = cpu_thread_scratch(q, copy_bytes);
    if (!job.copies.first)
        return false;
    for (int thread = 0; thread < thread_count(q); thread++)
        ((panel_copy *)scratch_of(job.copies, thread))->made = false;
    parallel_for(q, threads, steps->b.cols, kernels->tile_rows, update_columns, &job);
    return true;
}

void cpu_getrf_update(queue q, view l, interchanges chosen, view b)
{
    const span top = between(0, l.cols);
    const span below = between(top.end, l.rows);
    const update steps = {chosen, {rows(l, top), .unit = true}, rows(l, below), b};

    if (update_in_one_pass(q, &steps))
        return;
    cpu_laswp(q, b, chosen, SWAP_FORWARD);
    cpu_trsm(q, steps.l11, rows(b, top));
    cpu_gemm(q, steps.l21, rows(b, top), rows(b, below), (conjugation){0});
}
