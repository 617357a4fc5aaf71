/* Finding the structure of a matrix, and completing a Hermitian one. */
#include "backend/structure.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

#include <stdatomic.h>

void cpu_mirror_lower(queue q, view a)
{
    const span top = between(0, a.rows / 2);
    const span bottom = between(top.end, a.rows);

    cpu_catch_up(q.backend);
    if (a.rows > 1) {
        cpu_copy(q, transposed(block(a, bottom, top)), block(a, top, bottom),
                 &(copy_mode){.conjugate = true});
        cpu_mirror_lower(q, block(a, top, top));
        cpu_mirror_lower(q, block(a, bottom, bottom));
    } else if (is_complex(a.type) && a.data) {
        memset((char *)a.data + element_size(a) / 2, 0, (size_t)element_size(a) / 2);
    }
}

/* The columns of `lines` are contiguous. */
typedef struct structure_job {
    view lines;
    bool are_rows; /* of the block */
    int64_t row, col;
    _Atomic uint64_t *sums;
} structure_job;

/* The type is a constant wherever this is inlined. */
static inline __attribute__((always_inline)) void
add_line(stria_type type, const structure_job *job, int64_t j, uint64_t sums[STRUCTURE_SUMS])
{
    const void *line = column(job->lines, j).data;
    const int64_t parts = is_complex(type) ? 2 : 1;

    for (int64_t i = 0; line && i < job->lines.rows; i++) {
        double x[2] = {0, 0};

        for (int64_t part = 0; part < parts; part++)
            x[part] = is_single(type) ? ((const float *)line)[i * parts + part]
                                      : ((const double *)line)[i * parts + part];
        add_to_structure(sums, x[0], x[1], is_complex(type), job->row + (job->are_rows ? j : i),
                         job->col + (job->are_rows ? i : j));
    }
}

static void add_lines(const void *shared, span range, int thread)
{
    const structure_job *job = shared;
    uint64_t sums[STRUCTURE_SUMS] = {0};

    (void)thread;
    for (int64_t j = range.begin; j < range.end; j++) {
        if (job->lines.type == STRIA_FLOAT)
            add_line(STRIA_FLOAT, job, j, sums);
        else if (job->lines.type == STRIA_DOUBLE)
            add_line(STRIA_DOUBLE, job, j, sums);
        else if (job->lines.type == STRIA_COMPLEX_FLOAT)
            add_line(STRIA_COMPLEX_FLOAT, job, j, sums);
        else
            add_line(STRIA_COMPLEX_DOUBLE, job, j, sums);
    }
    for (int k = 0; k < STRUCTURE_SUMS; k++)
        job->sums[k] += sums[k];
}

void cpu_sum_structure(queue q, view a, int64_t row, int64_t col, view sums)
{
    const bool down = is_column_major(a);
    _Atomic uint64_t found[STRUCTURE_SUMS] = {0};
    const structure_job job = {down ? a : transposed(a), !down, row, col, found};

    cpu_catch_up(q.backend);
    parallel_for(q, threads_for(q, a.rows * a.cols, THREAD_ELEMENTS), job.lines.cols, 1, add_lines,
                 &job);
    for (int k = 0; k < STRUCTURE_SUMS; k++)
        ((uint64_t *)sums.data)[k] += found[k];
}
