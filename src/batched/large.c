/* Items that are large enough to occupy a device alone go through the blocked LU, one at a time. */
#include "backend/queue.h"
#include "batched/dense.h"
#include "batched/operations.h"
#include "lu/factor.h"
#include "lu/substitute.h"

enum { SIZES_AT_ONCE = 512 };

/* Room for the largest item of a job. */
typedef struct item_room {
    char *lu, *x, *pivots;
} item_room;

/* The 32 bits that matter in each of the LU's 64-bit pivots. */
static batch low_halves(view pivots)
{
    const int offset = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
    return stria_batch_view((char *)pivots.data + offset, INT32_BITS, 1, pivots.rows, 1, 0, 2, 1);
}

/* Lines start on 128 bytes, as the fastest products need. */
static int64_t line_length(int64_t n)
{
    return round_up(n, 32);
}

/* `job` has one item, of n rows. */
static void solve_item(const batch_work *w, const batched_job *job, int64_t n, item_room room)
{
    const queue q = w->q;
    const stria_type type = job->a.type;
    const bool inverts = is_given(&job->x) && !is_given(&job->b);
    const view by_columns = stria_view(room.lu, type, n, n, 1, line_length(n));
    const lu_work lu = {
        .a = lu_wants_row_major(q.backend, n, job->pivoting) ? transposed(by_columns) : by_columns,
        .pivots = packed(room.pivots, STRIA_INT64, n, 1),
        .zero_pivot = packed(room.pivots + n * sizeof(int64_t), STRIA_INT64, 1, 1),
        .pivoting = job->pivoting};
    const view x = stria_view(room.x, type, n, inverts ? n : job->x.cols, 1, line_length(n));
    const batch own_lu = as_batch(lu.a, job->a.sizes);
    const batch own_x = as_batch(x, job->a.sizes);
    const batch pivots = flat_batch(job->pivots, INT32_BITS, 1, job->pivots ? n : 0);
    stria_options quiet = *w->options;

    quiet.progress = NULL;
    copy_items(q, job->a, own_lu, true);
    if (job->factored) {
        set_zero(q, lu.pivots);
        copy_items(q, pivots, low_halves(lu.pivots), false);
    } else {
        lu_factor(q, &lu, &quiet);
    }
    if (is_given(&job->lu)) {
        copy_items(q, own_lu, job->lu, true);
        copy_items(q, low_halves(rows(lu.pivots, between(0, pivots.rows))), pivots, false);
    }

    if (inverts)
        set_identity(q, x);
    copy_items(q, job->b, own_x, false);
    if (!is_empty(x))
        lu_substitute(q, job->operation, lu.a, job->pivoting ? lu.pivots : no_view(), x);
    do_chore(q, (chore){CHORE_JUDGE, own_lu, .x = own_x, .pivots = lu.pivots.data,
                        .info = job->info, .det = job->det});
    copy_items(q, own_x, job->x, inverts);
}

static batched_job job_for_item(batched_job job, int64_t t)
{
    const span one = between(t, t + 1);

    job.pivots = job.pivots ? job.pivots + t * job.a.rows : NULL;
    job.info = job.info ? job.info + t : NULL;
    job.det.values = items(flat_batch(job.det.values, job.a.type, job.a.count, 1), one).data;
    job.det.log_abs = job.det.log_abs ? job.det.log_abs + t : NULL;
    job.a = items(job.a, one);
    job.lu = items(job.lu, one);
    job.b = items(job.b, one);
    job.x = items(job.x, one);
    return job;
}

static item_room room_for(const batch_work *w, const batched_job *job)
{
    const int64_t n = job->a.rows;
    const int64_t line_bytes = line_length(n) * (int64_t)stria_type_size(job->a.type);
    const int64_t lu_bytes = padded(line_bytes * n);
    const int64_t x_bytes = padded(line_bytes * job->x.cols);
    char *start = take_from_arena(w->q.backend, &w->memory->large_item,
                                  lu_bytes + x_bytes + (n + 1) * (int64_t)sizeof(int64_t),
                                  "one item of a batch");

    return start ? (item_room){start, start + lu_bytes, start + lu_bytes + x_bytes}
                 : (item_room){0};
}

void solve_large_items(const batch_work *w, const batched_job *job)
{
    const batch *a = &job->a;
    const int64_t largest_small = largest_item(w->q, a->type);
    const item_room room = room_for(w, job);
    int64_t sizes[SIZES_AT_ONCE];

    for (int64_t t = 0; t < a->count && room.lu && !failed(w->q); t++) {
        if (a->sizes && t % SIZES_AT_ONCE == 0) {
            const int64_t count = least(a->count - t, SIZES_AT_ONCE);
            download(w->q, packed(a->sizes + t, STRIA_INT64, count, 1),
                     packed(sizes, STRIA_INT64, count, 1));
        }

        const int64_t n = a->sizes && !failed(w->q) ? sizes[t % SIZES_AT_ONCE] : a->rows;
        if (n > largest_small && n <= a->rows) {
            const batched_job one = job_for_item(*job, t);
            solve_item(w, &one, n, room);
        }
    }
}
