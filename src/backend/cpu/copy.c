/* Copying and filling. A copy that changes anything goes tile by tile through a small buffer of
 * doubles, so each element type needs only a kernel into that buffer and a kernel out of it. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

#include <string.h>

enum { TILE_ELEMENTS = COPY_TILE_SIDE * COPY_TILE_SIDE };

typedef struct copy_job {
    queue q;
    view from, to;
    const copy_mode *mode;
    bool flipped; /* the views are the transposes of those that `mode` speaks of */
    bool unchanged;
    int64_t height, width; /* of a tile */
} copy_job;

/* Whether the columns of `a` are what lies closest together, or all that it has. */
static bool runs_down(view a)
{
    return a.cols == 1 || (a.rows > 1 && a.row_stride <= a.col_stride);
}

static void *address(view a, int64_t i, int64_t j)
{
    return (char *)a.data + (i * a.row_stride + j * a.col_stride) * element_size(a);
}

/* Multiplies the rows or the columns of a tile by their part, `range`, of `scale`. */
static void scale_tile(view tile, view scale, span range, bool by_rows)
{
    const double *factors = rows(scale, range).data;
    const int64_t parts = is_complex(tile.type) ? 2 : 1;

    for (int64_t j = 0; factors && j < tile.cols; j++) {
        double *x = address(tile, 0, j);

        if (!by_rows)
            for (int64_t i = 0; i < tile.rows * parts; i++)
                x[i] *= factors[j];
        else if (parts == 1)
            for (int64_t i = 0; i < tile.rows; i++)
                x[i] *= factors[i];
        else
            for (int64_t i = 0; i < tile.rows; i++) {
                x[2 * i] *= factors[i];
                x[2 * i + 1] *= factors[i];
            }
    }
}

static void convert_tile(const copy_job *job, span down, span across)
{
    const copy_mode *mode = job->mode;
    const bool has_imaginary = is_complex(job->from.type);
    _Alignas(CACHE_LINE_BYTES) double values[2 * TILE_ELEMENTS];
    const view tile = packed(values, has_imaginary ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE,
                             length(down), length(across));

    kernels_for(job->q, job->from)->widen(block(job->from, down, across), tile);
    if (mode->conjugate && has_imaginary)
        for (int64_t i = 0; i < tile.rows * tile.cols; i++)
            values[2 * i + 1] = -values[2 * i + 1];
    scale_tile(tile, mode->row_scale, job->flipped ? across : down, !job->flipped);
    scale_tile(tile, mode->col_scale, job->flipped ? down : across, job->flipped);
    kernels_for(job->q, job->to)->narrow(tile, block(job->to, down, across), mode->add);
}

/* Tiles are numbered down the columns. */
static void copy_tiles(const void *shared, span range, int thread)
{
    const copy_job *job = shared;
    const int64_t tiles_down = pieces(job->to.rows, job->height);

    (void)thread;
    for (int64_t tile = range.begin; tile < range.end; tile++) {
        const span down = piece(tile % tiles_down, job->height, job->to.rows);
        const span across = piece(tile / tiles_down, job->width, job->to.cols);

        if (job->unchanged)
            kernels_for(job->q, job->to)
                ->move(block(job->from, down, across), block(job->to, down, across));
        else
            convert_tile(job, down, across);
    }
}

static bool changes_nothing(view from, view to, const copy_mode *mode)
{
    return from.type == to.type && !mode->row_scale.data && !mode->col_scale.data &&
           !mode->conjugate && !mode->add;
}

void cpu_copy(queue q, view from, view to, const copy_mode *mode)
{
    const bool unchanged = changes_nothing(from, to, mode);
    const bool flipped = !runs_down(to);

    cpu_catch_up(q.backend);
    if (from.type == STRIA_INT64) /* Moving a double keeps every bit. */
        from.type = to.type = STRIA_DOUBLE;
    if (unchanged && to.rows * to.cols <= TILE_ELEMENTS) {
        kernels_for(q, to)->move(from, to);
        return;
    }

    copy_job job = {q,
                    flipped ? transposed(from) : from,
                    flipped ? transposed(to) : to,
                    mode,
                    flipped,
                    .unchanged = unchanged};
    job.height = least(job.to.rows, runs_down(job.from) ? TILE_ELEMENTS : COPY_TILE_SIDE);
    job.width = TILE_ELEMENTS / job.height;
    if (unchanged && !runs_down(job.from) && job.to.rows > COPY_TILE_SIDE)
        job.height = job.width = TURN_TILE_SIDE;
    parallel_for(q, threads_for(q, to.rows * to.cols, THREAD_ELEMENTS),
                 pieces(job.to.rows, job.height) * pieces(job.to.cols, job.width), 1, copy_tiles,
                 &job);
}

static void clear_columns(const void *shared, span range, int thread)
{
    const view a = *(const view *)shared;
    const int64_t run = is_column_major(a) ? a.rows : 1;

    (void)thread;
    for (int64_t j = range.begin; j < range.end; j++)
        for (int64_t i = 0; i < a.rows; i += run)
            memset(address(a, i, j), 0, (size_t)(run * element_size(a)));
}

void cpu_fill(queue q, view a, double on_diagonal)
{
    const view lines = runs_down(a) ? a : transposed(a);

    cpu_catch_up(q.backend);
    parallel_for(q, threads_for(q, a.rows * a.cols, THREAD_ELEMENTS), lines.cols, 1, clear_columns,
                 &lines);
    for (int64_t k = 0; k < least(a.rows, a.cols); k++) {
        void *entry = address(a, k, k);

        if (a.type == STRIA_INT64)
            *(int64_t *)entry = (int64_t)on_diagonal;
        else if (is_single(a.type))
            *(float *)entry = (float)on_diagonal;
        else
            *(double *)entry = on_diagonal;
    }
}
