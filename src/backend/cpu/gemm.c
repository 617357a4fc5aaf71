/* C <- C - A B: choosing a kernel by the operands' shape, and sharing the work among threads. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A C this small has too few tiles for the threads, so they share a long inner dimension instead.
 * The slices do not depend on the threads, and so no result does. */
enum { SLICED_SIDE = 128, SLICED_DEPTH = 4096, SLICES = 16 };

typedef struct gemm_job {
    const cpu_kernels *kernels;
    view a, b, c;
    conjugation conjugate;
    gemm_part part;
    int64_t block_rows;   /* of A that are packed together */
    int64_t tile_columns; /* across C */
    thread_scratch packed_blocks;
    view partials; /* for each slice of the inner dimension, a column with all its C */
} gemm_job;

static void multiply_slices(const void *shared, span range, int thread)
{
    const gemm_job *job = shared;
    const int64_t depth = round_up(pieces(job->a.cols, SLICES), NARROW_ROWS);

    for (int64_t s = range.begin; s < range.end; s++) {
        const view a = columns(job->a, piece(s, depth, job->a.cols));
        const view b = rows(job->b, piece(s, depth, job->a.cols));
        char *workspace =
            (char *)job->partials.data + s * job->partials.col_stride * element_size(a);
        const view c = packed(workspace, a.type, job->c.rows, job->c.cols);

        memset(workspace, 0, (size_t)bytes_in(c));
        if (c.cols <= NARROW_COLUMNS && job->part.side == PART_ALL)
            job->kernels->gemm_narrow(a, b, c, job->conjugate);
        else
            job->kernels->gemm_packed(a, b, c, job->conjugate, job->part,
                                      scratch_of(job->packed_blocks, thread));
    }
}

/* C <- C + the sum of the partial results, as a product with a column of -1. */
static void add_partials(const gemm_job *job)
{
    double wide[SLICES];
    _Alignas(CACHE_LINE_BYTES) double workspace[2 * SLICES];
    const view minus_ones = packed(workspace, job->c.type, SLICES, 1);

    for (int s = 0; s < SLICES; s++)
        wide[s] = -1;
    job->kernels->narrow(packed(wide, STRIA_DOUBLE, SLICES, 1), minus_ones, false);
    for (int64_t j = 0; j < job->c.cols; j++) {
        const span down = rows_in_part(job->part, between(j, j + 1), job->c.rows);
        const view of_column = rows(job->partials, piece(j, job->c.rows, job->partials.rows));

        if (length(down) > 0)
            job->kernels->gemm_narrow(rows(of_column, down), minus_ones,
                                      rows(column(job->c, j), down), (conjugation){0});
    }
}

/* Split-K. False, and does nothing, for another shape or if there is no memory. */
static bool gemm_by_slices(queue q, gemm_job job)
{
    const view c = job.c;

    if (job.a.cols < SLICED_DEPTH || greatest(c.rows, c.cols) > SLICED_SIDE)
        return false;
    job.partials = scratch_layout(shape_of(c.type, c.rows * c.cols, SLICES));
    job.packed_blocks.step =
        round_up(c.rows, job.kernels->tile_rows) * PRODUCT_DEPTH * element_size(c);

    const int64_t block_bytes = thread_count(q) * job.packed_blocks.step;
    job.packed_blocks.first =
        cpu_scratch(q, block_bytes + job.partials.col_stride * SLICES * element_size(c));
    if (!job.packed_blocks.first)
        return false;
    job.partials.data = job.packed_blocks.first + block_bytes;
    parallel_for(q, threads_for(q, job.a.cols * (c.rows + c.cols), THREAD_ELEMENTS), SLICES, 1,
                 multiply_slices, &job);
    add_partials(&job);
    return true;
}

static void multiply_narrow(const void *shared, span range, int thread)
{
    const gemm_job *job = shared;

    (void)thread;
    for (int64_t j = 0; j < job->c.cols; j += NARROW_COLUMNS) {
        const span across = between(j, least(j + NARROW_COLUMNS, job->c.cols));

        job->kernels->gemm_narrow(rows(job->a, range), columns(job->b, across),
                                  block(job->c, range, across), job->conjugate);
    }
}

static void gemm_narrow(queue q, view a, view b, view c, conjugation conjugate)
{
    const gemm_job job = {kernels_for(q, c), a, b, c, .conjugate = conjugate};
    const int threads = threads_for(q, a.rows * a.cols, THREAD_ELEMENTS);

    if (gemm_by_slices(q, job))
        return;

    /* One share for each thread, as a column-major A is read fastest in long runs. */
    parallel_for(q, threads, c.rows, round_up(pieces(c.rows, threads), NARROW_ROWS),
                 multiply_narrow, &job);
}

static void multiply_skinny(const void *shared, span range, int thread)
{
    const gemm_job *job = shared;

    (void)thread;
    job->kernels->gemm_skinny(rows(job->a, range), job->b, rows(job->c, range), job->conjugate);
}

static void gemm_skinny(queue q, view a, view b, view c, conjugation conjugate)
{
    const gemm_job job = {kernels_for(q, c), a, b, c, .conjugate = conjugate};
    const int threads =
        threads_for(q, a.rows * a.cols * pieces(c.cols, FEW_COLUMNS), THREAD_ELEMENTS);

    if (!gemm_by_slices(q, job))
        parallel_for(q, threads, c.rows, round_up(pieces(c.rows, threads), job.kernels->tile_rows),
                     multiply_skinny, &job);
}

/* The units of work are the columns of tiles in the first block of rows, then in the second, ... */
static void multiply_packed(const void *shared, span range, int thread)
{
    const gemm_job *job = shared;
    const int64_t width = job->kernels->tile_cols;

    for (int64_t unit = range.begin; unit < range.end;) {
        const int64_t first = unit % job->tile_columns;
        const int64_t count = least(job->tile_columns - first, range.end - unit);
        const span down = piece(unit / job->tile_columns, job->block_rows, job->c.rows);
        const span across = between(first * width, least((first + count) * width, job->c.cols));

        job->kernels->gemm_packed(rows(job->a, down), columns(job->b, across),
                                  block(job->c, down, across), job->conjugate,
                                  part_from(job->part, down.begin, across.begin),
                                  scratch_of(job->packed_blocks, thread));
        unit += count;
    }
}

/* Where a block of A is packed whole, a thread keeps it for as long as any of its columns of C are
 * left. It then opens the next block, or at last joins the one that is furthest behind. */
typedef struct block_pool {
    const gemm_job *job;
    int64_t blocks, units;   /* in each block */
    _Atomic int64_t *opened; /* blocks */
    _Atomic int64_t *taken;  /* units, for each block */
    _Atomic int64_t *held;   /* for each thread, 1 + the block that it has packed, or 0 */
} block_pool;

static int64_t next_block(const block_pool *pool, int thread)
{
    int64_t best = (*pool->opened)++;

    if (best < pool->blocks)
        return best;
    best = thread % pool->blocks;
    for (int64_t block = 0; block < pool->blocks; block++)
        if (pool->taken[block] < pool->taken[best])
            best = block;
    return best;
}

/* Does as many units as `range` has, but chooses them itself. */
static void multiply_held(const void *shared, span range, int thread)
{
    const block_pool *pool = shared;
    const gemm_job *job = pool->job;
    void *workspace = scratch_of(job->packed_blocks, thread);

    for (int64_t i = range.begin; i < range.end; i++) {
        const int64_t held = pool->held[thread] - 1;
        int64_t index = held;
        int64_t unit = 0;

        while (index < 0 || (unit = pool->taken[index]++) >= pool->units)
            index = next_block(pool, thread);

        const span down = piece(index, job->block_rows, job->c.rows);
        const span across = piece(unit, HELD_BLOCK_COLUMNS, job->c.cols);
        if (index != held) {
            job->kernels->pack(rows(job->a, down), workspace);
            pool->held[thread] = index + 1;
        }
        /* B goes on to the right, so that the next unit's columns are fetched early. */
        job->kernels->gemm_packed(shape_of(job->a.type, length(down), job->a.cols),
                                  columns(job->b, between(across.begin, job->b.cols)),
                                  block(job->c, down, across), job->conjugate, job->part,
                                  workspace);
    }
}

/* False, and does nothing, for another shape or if there is no memory. */
static bool gemm_by_held_blocks(queue q, int threads, const gemm_job *job)
{
    const int64_t blocks = pieces(job->c.rows, job->block_rows);
    const int64_t units = pieces(job->c.cols, HELD_BLOCK_COLUMNS);

    if (threads == 1 || job->a.cols > PRODUCT_DEPTH || job->part.side != PART_ALL)
        return false;

    _Atomic int64_t *counts = calloc((size_t)(1 + blocks + thread_count(q)), sizeof *counts);
    if (!counts)
        return false;
    parallel_for(q, threads, blocks * units, 1, multiply_held,
                 &(block_pool){job, blocks, units, counts, counts + 1, counts + 1 + blocks});
    free(counts);
    return true;
}

/* Slow, but it needs no memory, and the matrix is half factored. */
static void multiply_by_columns(queue q, const gemm_job *job)
{
    for (int64_t j = 0; j < job->c.cols; j++) {
        const span down = rows_in_part(job->part, between(j, j + 1), job->c.rows);

        if (length(down) > 0)
            gemm_narrow(q, rows(job->a, down), column(job->b, j), rows(column(job->c, j), down),
                        job->conjugate);
    }
}

static void gemm_packed(queue q, view a, view b, view c, conjugation conjugate, gemm_part part)
{
    const cpu_kernels *kernels = kernels_for(q, c);
    const int threads = threads_for(q, product_cost(c, a.cols), THREAD_PRODUCTS);
    const int64_t strip_bytes = kernels->tile_rows * least(a.cols, PRODUCT_DEPTH) * element_size(a);
    const int64_t strips = pieces(c.rows, kernels->tile_rows);
    int64_t blocks = pieces(strips, greatest(cpu_of(q.backend)->block_bytes / strip_bytes, 1));
    gemm_job job = {
        kernels, a, b, c, conjugate, part, .tile_columns = pieces(c.cols, kernels->tile_cols)};

    if (gemm_by_slices(q, job))
        return;

    /* Threads that share a block each pack it, which few columns would not repay. No thread can
     * keep a deep block, so where the rows allow, those are made many rather than shared. */
    const int64_t many = (int64_t)threads * DEEP_BLOCKS_PER_THREAD;
    const bool has_many = a.cols > PRODUCT_DEPTH && threads > 1 && c.rows >= many * LEAST_DEEP_ROWS;
    const int64_t sharers =
        greatest(c.cols / (has_many ? SHARED_DEEP_COLUMNS : SHARED_BLOCK_COLUMNS), 1);
    blocks = least(greatest(blocks, pieces(has_many ? many : threads, sharers)), strips);
    if (sharers == 1)
        blocks = least(round_up(blocks, threads), strips);
    job.block_rows = pieces(strips, blocks) * kernels->tile_rows;
    job.packed_blocks = cpu_thread_scratch(q, pieces(strips, blocks) * strip_bytes);
    if (!job.packed_blocks.first) {
        multiply_by_columns(q, &job);
        return;
    }
    if (sharers > 1 && gemm_by_held_blocks(q, threads, &job))
        return;
    parallel_for(q, threads, pieces(c.rows, job.block_rows) * job.tile_columns,
                 pieces(job.tile_columns, sharers), multiply_packed, &job);
}

gemm_method gemm_method_for(queue q, view a, view c)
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
    if (c.cols <= FEW_COLUMNS ||
        (c.cols <= SKINNY_COLUMNS && a.cols <= SKINNY_DEPTH && is_column_major(a)))
        return METHOD_SKINNY;
    return METHOD_PACKED;
}

void cpu_gemm(queue q, view a, view b, view c, conjugation conjugate)
{
    const gemm_method method = gemm_method_for(q, a, c);

    if (method == METHOD_NARROW)
        gemm_narrow(q, a, b, c, conjugate);
    else if (method == METHOD_TRANSPOSED)
        cpu_gemm(q, transposed(b), transposed(a), transposed(c),
                 (conjugation){conjugate.of_b, conjugate.of_a});
    else if (method == METHOD_SMALL)
        kernels_for(q, c)->gemm_small(a, b, c, conjugate);
    else if (method == METHOD_SKINNY)
        gemm_skinny(q, a, b, c, conjugate);
    else if (method == METHOD_PACKED || !blas_gemm(a, b, c, conjugate))
        gemm_packed(q, a, b, c, conjugate, (gemm_part){.side = PART_ALL});
}

/* BLAS takes only whole blocks, so it gets those below the diagonal of two halves. */
static void herk_by_halves(queue q, view a, view c)
{
    const span left = between(0, c.cols / 2);
    const span right = between(left.end, c.cols);
    const span below = between(left.end, c.rows);

    cpu_herk(q, rows(a, left), block(c, left, left));
    cpu_gemm(q, rows(a, below), transposed(rows(a, left)), block(c, below, left),
             (conjugation){.of_b = true});
    cpu_herk(q, rows(a, below), block(c, below, right));
}

void cpu_herk(queue q, view a, view c)
{
    const view a1 = rows(a, between(0, c.cols));

    if (cpu_of(q.backend)->level == SIMD_PORTABLE && c.cols > BLAS_HERK_COLUMNS)
        herk_by_halves(q, a, c);
    else if (is_column_major(c))
        gemm_packed(q, a, transposed(a1), c, (conjugation){.of_b = true},
                    (gemm_part){.side = PART_LOWER});
    else /* C^T <- C^T - conj(A1) A^T */
        gemm_packed(q, a1, transposed(a), transposed(c), (conjugation){.of_a = true},
                    (gemm_part){.side = PART_UPPER});
}
