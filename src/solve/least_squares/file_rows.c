#include "solve/least_squares/file_rows.h"

#include "backend/cpu/threads.h"
#include "backend/formulas.h"
#include "backend/queue.h"
#include "core/context.h"
#include "out_of_core/file_errors.h"

#include <string.h>

enum {
    KEYS = 256,
    SHARE_BYTES = 256 << 10, /* few enough to stay in a cache between the copy and the checksum */
    THREAD_BYTES = 1 << 20   /* that repay a thread */
};

/* Each column of `runs` is contiguous in the file, as it is in memory. */
typedef struct read_job {
    const row_blocks *a;
    view runs;
    int64_t first;        /* the element of the file at which the first run starts */
    int64_t share_length; /* elements */
    uint32_t keys[KEYS][2];
    _Atomic uint64_t sum;
    _Atomic int error;
} read_job;

/* NH, the hash of UMAC: the sum of the products of each word's halves, after its key is added.
 * The halves are loaded apart so that the loop is vectorized. */
static inline uint64_t nh(const char *data, const uint32_t (*keys)[2], int64_t count, int64_t size)
{
    uint64_t sum = 0;

    for (int64_t i = 0; i < count; i++) {
        uint32_t low = 0;
        uint32_t high = 0;

        memcpy(&low, data + i * size, sizeof low);
        memcpy(&high, data + i * size + sizeof low, (size_t)size - sizeof low);
        sum += (uint64_t)(low + keys[i][0]) * (high + keys[i][1]);
    }
    return sum;
}

/* Of a vector that starts at element `first` of the file. Each group of KEYS words has a weight
 * of its own. Unlike XXH3, this is a sum over the words, so the file may be cut anywhere. */
static uint64_t checksum_of_share(const read_job *job, view share, int64_t first)
{
    const int64_t size = least(element_size(share), sizeof(uint64_t));
    const int64_t begin = first * element_size(share) / size;
    const int64_t end = begin + bytes_in(share) / size;
    uint64_t sum = 0;

    for (int64_t word = begin; word < end; word += KEYS - word % KEYS) {
        const char *data = (const char *)share.data + (word - begin) * size;
        const uint32_t(*key)[2] = job->keys + word % KEYS;
        const int64_t count = least(KEYS - word % KEYS, end - word);
        const uint64_t weight = mix_bits(GOLDEN_GAMMA * (uint64_t)(KEYS + 1 + word / KEYS)) | 1;

        sum += weight * (size == 4 ? nh(data, key, count, 4) : nh(data, key, count, 8));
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
            job->sum += checksum_of_share(job, share, first);
    }
}

uint64_t read_file_rows(queue q, const row_blocks *a, span range, view to)
{
    const queue host = queue_of(a->context->cpu, QUEUE_UPDATE);
    read_job job = {.a = a,
                    .runs = a->by_rows ? packed(to.data, to.type, to.rows * to.cols, 1) : to,
                    .first = range.begin * (a->by_rows ? to.cols : 1),
                    .share_length = SHARE_BYTES / element_size(to)};

    for (uint64_t i = 0; i < KEYS; i++)
        memcpy(job.keys[i], &(uint64_t){mix_bits(GOLDEN_GAMMA * (i + 1))}, sizeof job.keys[i]);
    parallel_for(host, threads_for(host, bytes_in(to), THREAD_BYTES),
                 job.runs.cols * pieces(job.runs.rows, job.share_length), 1, read_shares, &job);
    check_file(q, "read", a->name, job.error);
    return job.sum;
}
