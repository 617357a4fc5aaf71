/* Items that are too large for the back end's `solve` are copied into a workspace, and go through
 * GETRF and GETRS: side by side where the back end can do that, and else one at a time. */
#include "backend/queue.h"
#include "batched/dense.h"
#include "batched/operations.h"
#include "factor/lu/factor.h"
#include "factor/lu/substitute.h"

enum { SIZES_AT_ONCE = 512, SIDE_BY_SIDE_BYTES = 1 << 30 };

/* Columns that follow X in the workspace: y and z of backend/certificate.h. */
enum { PROBE_COLUMNS = 2 };

/* Some items of one size in the workspace. */
typedef struct large_items {
    const side_by_side_ops *together; /* NULL for one item on the blocked LU */
    bool pivoting;
    batch lu, rhs;
    int64_t *pivots; /* and then a word for the blocked LU's zero pivot */
    double *norms;
} large_items;

/* Lines start on 128 bytes, as the fastest products need. */
static int64_t line_length(int64_t n)
{
    return round_up(n, 32);
}

static batch lines_at(char *data, const batch *model, int64_t n, int64_t cols, bool by_rows)
{
    const int64_t pitch = line_length(by_rows ? cols : n);
    batch a =
        stria_batch_view(data, model->type, model->count, n, cols, pitch * (by_rows ? n : cols),
                         by_rows ? pitch : 1, by_rows ? 1 : pitch);

    a.sizes = model->sizes;
    return a;
}

static batch columns_of(batch a, span range)
{
    a.data = (char *)a.data + range.begin * a.col_stride * (int64_t)stria_type_size(a.type);
    a.cols = length(range);
    return a;
}

static view first_item(batch a)
{
    return stria_view(a.data, a.type, a.rows, a.cols, a.row_stride, a.col_stride);
}

/* At most, in either order, for an item that has all of the job's rows. */
static int64_t workspace_per_item(const batched_job *job)
{
    const int64_t n = line_length(job->a.rows);

    return n * (n + line_length(job->x.cols + PROBE_COLUMNS)) *
               (int64_t)stria_type_size(job->a.type) +
           (n + 2) * (int64_t)sizeof(int64_t);
}

static bool inverts(const batched_job *job)
{
    return is_given(&job->x) && !is_given(&job->b);
}

/* Places the items of `job`, which have n rows, in `workspace`. */
static large_items place_items(queue q, const batched_job *job, int64_t n, char *workspace,
                               const side_by_side_ops *together)
{
    const batch *a = &job->a;
    const int64_t bytes = a->count * (int64_t)stria_type_size(a->type);
    large_items own = {.together = together, .pivoting = job->pivoting};

    own.lu =
        lines_at(workspace, a, n, n, together || lu_wants_row_major(q.backend, n, job->pivoting));
    own.rhs = lines_at(workspace + own.lu.item_stride * bytes, a, n,
                       (inverts(job) ? n : job->x.cols) + PROBE_COLUMNS, together != NULL);
    own.pivots = (int64_t *)((char *)own.rhs.data + own.rhs.item_stride * bytes);
    own.norms = (double *)(own.pivots + a->count * n + 1);
    return own;
}

static view all_pivots(const large_items *own)
{
    return packed(own->pivots, STRIA_INT64, own->lu.count * own->lu.rows, 1);
}

/* The 32 bits that matter in each of the 64-bit pivots. */
static batch low_halves(const large_items *own)
{
    const int offset = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
    const int64_t n = own->lu.rows;

    return stria_batch_view((char *)own->pivots + offset, INT32_BITS, own->lu.count, n, 1, 2 * n, 2,
                            1);
}

static void factor_items(const batch_work *w, const large_items *own)
{
    const lu_work lu = {.a = first_item(own->lu),
                        .pivots = all_pivots(own),
                        .zero_pivot = packed(own->pivots + own->lu.rows, STRIA_INT64, 1, 1),
                        .pivoting = own->pivoting,
                        .policy.stripe_width = w->options->stripe_width};
    stria_options quiet = *w->options;

    quiet.progress = NULL;
    if (own->together)
        getrf_side_by_side(w->q, own->lu, own->pivots, own->pivoting);
    else
        lu_factor(w->q, &lu, &quiet);
}

static void substitute_items(queue q, const large_items *own, stria_operation operation, batch x)
{
    view stacked = first_item(x); /* side by side, the items are the rows of one matrix */

    stacked.rows *= x.count;
    if (is_empty(stacked))
        return;
    if (!own->together) {
        lu_substitute(q, operation, first_item(own->lu),
                      own->pivoting ? all_pivots(own) : no_view(), stacked);
        return;
    }
    conjugate_for(q, operation, stacked);
    getrs_side_by_side(q, operation != STRIA_PLAIN, own->lu, own->pivoting ? own->pivots : NULL, x);
    conjugate_for(q, operation, stacked);
}

/* own->lu <- the factors, which the job gives or asks for. */
static void obtain_factors(const batch_work *w, const batched_job *job, const large_items *own)
{
    const batch pivots =
        flat_batch(job->pivots, INT32_BITS, job->a.count, job->pivots ? own->lu.rows : 0);

    copy_items(w->q, job->a, own->lu, true);
    if (job->factored) {
        set_zero(w->q, all_pivots(own));
        copy_items(w->q, pivots, low_halves(own), false);
        return;
    }
    factor_items(w, own);
    if (is_given(&job->lu))
        copy_items(w->q, own->lu, job->lu, true);
    if (job->pivots)
        copy_items(w->q, low_halves(own), pivots, false);
}

static void post(queue q, postprocess_kind kind, postprocess_job task)
{
    task.kind = kind;
    postprocess(q, task);
}

/* The probe rides with B. A and B are last read before X is stored, as X may take their place. */
static void solve_placed(const batch_work *w, const batched_job *job, const large_items *own,
                         double *rcond)
{
    const queue q = w->q;
    const int64_t cols = own->rhs.cols - PROBE_COLUMNS;
    const bool estimates = job->checks.condition;
    postprocess_job task = {.a = job->a,
                            .lu = own->lu,
                            .b = job->b,
                            .x = columns_of(own->rhs, between(0, cols)),
                            .pivots = own->pivots,
                            .info = job->info,
                            .det = job->det,
                            .y = columns_of(own->rhs, between(cols, cols + 1)),
                            .z = columns_of(own->rhs, between(cols + 1, cols + 2)),
                            .norms = own->norms,
                            .checks = job->checks};

    task.rcond = rcond;
    obtain_factors(w, job, own);
    for (int64_t t = 0; inverts(job) && t < job->a.count; t++)
        set_identity(q, first_item(items(task.x, between(t, t + 1))));
    copy_items(q, job->b, task.x, false);
    if (job->checks.growth)
        post(q, POST_PROBE, task);
    substitute_items(q, own, job->operation, columns_of(own->rhs, between(0, cols + estimates)));
    if (estimates) {
        post(q, POST_SIGNS, task);
        substitute_items(q, own, STRIA_TRANSPOSE, task.z);
    }
    post(q, POST_INFO, task);
    if (job->checks.growth)
        post(q, POST_CERTIFY, task);
    copy_items(q, task.x, job->x, inverts(job));
}

static batched_job part_of_job(batched_job job, span range)
{
    job.pivots = job.pivots ? job.pivots + range.begin * job.a.rows : NULL;
    job.info = job.info ? job.info + range.begin : NULL;
    job.det.values = items(flat_batch(job.det.values, job.a.type, job.a.count, 1), range).data;
    job.det.log_abs = job.det.log_abs ? job.det.log_abs + range.begin : NULL;
    job.a = items(job.a, range);
    job.lu = items(job.lu, range);
    job.b = items(job.b, range);
    job.x = items(job.x, range);
    return job;
}

/* An item's own size decides its method, so that its bits do not depend on the count. */
static const side_by_side_ops *side_by_side_for(queue q, int64_t n)
{
    const side_by_side_ops *ops = q.backend->ops->batched->side_by_side;
    return ops && n <= ops->largest_size ? ops : NULL;
}

static int64_t items_at_once(const batch_work *w, const batched_job *job)
{
    backend *engine = w->q.backend;
    const int64_t each = workspace_per_item(job);
    const int64_t wanted = least(SIDE_BY_SIDE_BYTES / each, job->a.count);
    const int64_t held = largest_block(&w->memory->large_items, engine);

    if (job->a.sizes || !side_by_side_for(w->q, job->a.rows))
        return 1;
    if (wanted * each <= held)
        return greatest(wanted, 1);
    return greatest(least(wanted, greatest(held, available_bytes(engine) / 4) / each), 1);
}

void solve_large_items(const batch_work *w, const batched_job *job, double *rcond)
{
    const batch *a = &job->a;
    const int64_t largest_small = largest_item(w->q, a->type);
    const int64_t step = items_at_once(w, job);
    char *workspace = take_from_arena(w->q.backend, &w->memory->large_items,
                                      step * workspace_per_item(job), "large items of a batch");
    int64_t sizes[SIZES_AT_ONCE];

    for (int64_t t = 0; t < a->count && workspace && !failed(w->q); t += step) {
        if (a->sizes && t % SIZES_AT_ONCE == 0) {
            const int64_t count = least(a->count - t, SIZES_AT_ONCE);
            download(w->q, packed(a->sizes + t, STRIA_INT64, count, 1),
                     packed(sizes, STRIA_INT64, count, 1));
        }

        const int64_t n = a->sizes && !failed(w->q) ? sizes[t % SIZES_AT_ONCE] : a->rows;
        if (n > largest_small && n <= a->rows) {
            const batched_job part = part_of_job(*job, between(t, least(t + step, a->count)));
            const large_items own =
                place_items(w->q, &part, n, workspace, side_by_side_for(w->q, n));
            solve_placed(w, &part, &own, rcond ? rcond + t : NULL);
        }
    }
}
