/* C <- C - A B: choosing a kernel by the operands' shape, and sharing C among threads. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"
#include "backend/cpu/tuning.h"

typedef struct product_job {
    const cpu_kernels *kernels;
    view a, b, c;
    int64_t block_rows;   /* of A that are packed together */
    int64_t tile_columns; /* across C */
    rooms packed_blocks;
} product_job;

static void multiply_narrow(const void *shared, span range, int thread)
{
    const product_job *job = shared;

    (void)thread;
    for (int64_t j = 0; j < job->c.cols; j += NARROW_COLUMNS) {
        const span across = between(j, least(j + NARROW_COLUMNS, job->c.cols));

        job->kernels->subtract_narrow(rows(job->a, range), columns(job->b, across),
                                      block(job->c, range, across));
    }
}

static void subtract_narrow(queue q, view a, view b, view c)
{
    const product_job job = {kernels_for(q, c), a, b, .c = c};
    const int threads = team_size(q, a.rows * a.cols, THREAD_ELEMENTS);

    /* One share for each thread, as a column-major A is read fastest in long runs. */
    team_run(q, threads, c.rows, round_up(pieces(c.rows, threads), NARROW_ROWS), multiply_narrow,
             &job);
}

/* The units of work are the columns of tiles in the first block of rows, then in the second, ... */
static void multiply_packed(const void *shared, span range, int thread)
{
    const product_job *job = shared;
    const int64_t width = job->kernels->tile_cols;

    for (int64_t unit = range.begin; unit < range.end;) {
        const int64_t first = unit % job->tile_columns;
        const int64_t count = least(job->tile_columns - first, range.end - unit);
        const span down = piece(unit / job->tile_columns, job->block_rows, job->c.rows);
        const span across = between(first * width, least((first + count) * width, job->c.cols));

        job->kernels->subtract_packed(rows(job->a, down), columns(job->b, across),
                                      block(job->c, down, across),
                                      room_of(job->packed_blocks, thread));
        unit += count;
    }
}

static void subtract_packed(queue q, view a, view b, view c)
{
    const cpu_kernels *kernels = kernels_for(q, c);
    const int threads = team_size(q, product_cost(c, a.cols), THREAD_PRODUCTS);
    const int64_t strip_bytes = kernels->tile_rows * least(a.cols, PRODUCT_DEPTH) * element_size(a);
    const int64_t strips = pieces(c.rows, kernels->tile_rows);
    int64_t blocks = pieces(strips, greatest(cpu_of(q.backend)->block_bytes / strip_bytes, 1));
    product_job job = {kernels, a, b, c, .tile_columns = pieces(c.cols, kernels->tile_cols)};

    /* Threads that share a block each pack it, which few columns would not repay. */
    const int64_t sharers = greatest(c.cols / SHARED_BLOCK_COLUMNS, 1);
    blocks = least(greatest(blocks, pieces(threads, sharers)), strips);
    if (sharers == 1)
        blocks = least(round_up(blocks, threads), strips);
    job.block_rows = pieces(strips, blocks) * kernels->tile_rows;
    job.packed_blocks = cpu_rooms(q, pieces(strips, blocks) * strip_bytes);
    if (!job.packed_blocks.first) {
        /* Slower, but it needs no memory, and the matrix is half factored. */
        subtract_narrow(q, a, b, c);
        return;
    }
    team_run(q, threads, pieces(c.rows, job.block_rows) * job.tile_columns,
             pieces(job.tile_columns, sharers), multiply_packed, &job);
}

product_method product_method_for(queue q, view a, view c)
{
    if (c.cols <= NARROW_COLUMNS)
        return METHOD_NARROW;
    if (c.rows <= NARROW_COLUMNS || !is_column_major(c))
        return METHOD_TRANSPOSED;
    if (is_column_major(a) &&
        greatest(c.rows, c.cols) * a.cols * element_size(a) <= SMALL_PRODUCT_BYTES)
        return METHOD_SMALL;
    /* OpenBLAS has tuned kernels for the processors that have only our portable one. */
    if (cpu_of(q.backend)->level == SIMD_PORTABLE && product_cost(c, a.cols) >= BLAS_PRODUCTS)
        return METHOD_BLAS;
    return METHOD_PACKED;
}

void cpu_subtract_product(queue q, view a, view b, view c)
{
    const product_method method = product_method_for(q, a, c);

    if (method == METHOD_NARROW)
        subtract_narrow(q, a, b, c);
    else if (method == METHOD_TRANSPOSED)
        cpu_subtract_product(q, transposed(b), transposed(a), transposed(c));
    else if (method == METHOD_SMALL)
        kernels_for(q, c)->subtract_small(a, b, c);
    else if (method == METHOD_PACKED || !blas_subtract_product(a, b, c))
        subtract_packed(q, a, b, c);
}
