#include "solve/least_squares/file_rows.h"

#include "backend/cpu/threads.h"
#include "backend/queue.h"
#include "base/checksum.h"
#include "core/context.h"
#include "out_of_core/file_errors.h"

enum {
    SHARE_BYTES = 256 << 10, /* few enough to stay in a cache between the copy and the checksum */
    THREAD_BYTES = 1 << 20   /* that repay a thread */
};

/* Each column of `runs` is contiguous in the file, as it is in memory. */
typedef struct read_job {
    const row_blocks *a;
    view runs;
    int64_t first;        /* the element of the file at which the first run starts */
    int64_t share_length; /* elements */
    _Atomic uint64_t sum;
    _Atomic int error;
} read_job;

/* Of a vector that starts at element `first` of the file. Blocks and shares both start at multiples
 * of the grain, so every pass has the same pieces. */
static uint64_t checksum_of_share(view share, int64_t first, int64_t grain)
{
    uint64_t sum = 0;

    for (int64_t i = 0; i < share.rows; i += grain) {
        const view piece = rows(share, between(i, least(i + grain, share.rows)));

        sum += checksum(piece.data, bytes_in(piece), (uint64_t)(first + i));
    }
    return sum;
}

static void read_shares(const void *shared, span range, int thread)
{
    read_job *job = (read_job *)shared;
    const row_blocks *a = job->a;
    const int64_t in_a_run = pieces(job->runs.rows, job->share_length);

    (void)thread;
    for (int64_t k = range.begin; k < range.end && !job->error; k++) {
        const int64_t i = k % in_a_run * job->share_length;
        const int64_t j = k / in_a_run;
        const int64_t first = job->first + i + j * a->shape.rows;
        const view share =
            rows(column(job->runs, j), between(i, least(i + job->share_length, job->runs.rows)));
        const int error = read_at(&a->file, share.data, bytes_in(share),
                                  a->source.offset + first * element_size(share));

        if (error)
            job->error = error;
        else
            job->sum += checksum_of_share(share, first, a->grain);
    }
}

uint64_t read_file_rows(queue q, const row_blocks *a, span range, view to)
{
    const queue host = queue_of(a->context->cpu, QUEUE_UPDATE);
    read_job job = {.a = a,
                    .runs = a->by_rows ? packed(to.data, to.type, to.rows * to.cols, 1) : to,
                    .first = range.begin * (a->by_rows ? to.cols : 1),
                    .share_length = SHARE_BYTES / element_size(to)};

    parallel_for(host, threads_for(host, bytes_in(to), THREAD_BYTES),
                 job.runs.cols * pieces(job.runs.rows, job.share_length), 1, read_shares, &job);
    check_file(q, "read", a->name, job.error);
    return job.sum;
}
