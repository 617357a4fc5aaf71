#include "batched/run.h"

#include "backend/queue.h"
#include "batched/cholesky.h"
#include "batched/dense.h"
#include "batched/operations.h"
#include "batched/retry.h"
#include "batched/staging.h"
#include "core/context.h"
#include "core/placement.h"

/* A smaller item takes longer to send to a GPU than to solve. */
enum { GPU_ROWS = 24 };

/* Bytes of arguments between two reports of progress, and on a GPU at once. Those that are on the
 * GPU already take so little time that a piece is longer. */
enum { PIECE_BYTES = 256 << 20, RESIDENT_PIECES = 16 };

static int64_t infos_per_item(const batch_request *r)
{
    return r->task == TASK_TRIDIAGONAL ? batch_in(r, ROLE_B).cols : 1;
}

static stria_status choose_engine(stria_context *context, const batch_request *r, backend **engine)
{
    const batch a = batch_in(r, ROLE_A);
    const bool repays =
        r->task != TASK_TRIDIAGONAL && r->task != TASK_SUBSTITUTE && !a.sizes && a.rows >= GPU_ROWS;
    const double n = (double)a.rows;
    const workload work = {
        .flops = repays ? (is_complex(a.type) ? 8 : 2) * n * n * n / 3 * (double)a.count : 0};
    stria_device device = context->options.device;
    placement where = {0};

    for (const argument *x = r->arguments; x < r->arguments + ROLE_COUNT; x++)
        device = x->on_gpu ? STRIA_DEVICE_GPU : device;

    const stria_status status = place(context, device, work, NULL, 0, &where);
    *engine = where.engine;
    return status;
}

/* A band of one column serves every line of its item. */
static batch band_in(const batch_request *r, role which)
{
    batch band = batch_in(r, which);

    band.col_stride = band.cols == 1 ? 0 : band.col_stride;
    band.cols = batch_in(r, ROLE_B).cols;
    return band;
}

static void run_tridiagonal(queue q, const batch_request *r)
{
    const tridiagonal_job job = {
        {band_in(r, ROLE_LOWER), band_in(r, ROLE_A), band_in(r, ROLE_UPPER), r->periodic},
        batch_in(r, ROLE_B),
        batch_in(r, ROLE_X),
        array_in(r, ROLE_INFO)};

    if (job.x.rows == 0 && job.info)
        set_zero(q, packed(job.info, INT32_BITS, r->count * job.x.cols, 1));
    solve_tridiagonal(q, job);
}

static void run_in_place(const batch_work *w, const batch_request *r)
{
    if (r->task == TASK_TRIDIAGONAL)
        run_tridiagonal(w->q, r);
    else if (r->task == TASK_CHOLESKY)
        run_cholesky(w, r);
    else
        run_dense(w, r);
}

static stria_status run_without_waiting(stria_context *context, batch_work *w,
                                        const batch_request *r)
{
    backend *engine = w->q.backend;
    const batched_ops *ops = engine->ops->batched;

    if (ops->solve_directly && is_one_job(r) && !context->options.profile) {
        const batched_job job = job_of(r);

        context->message[0] = '\0';
        engine->status = STRIA_OK;
        if (ops->solve_directly(engine, &context->options, &job))
            return engine->status ? stria_fail(context, engine->status, "%s", engine->message)
                                  : STRIA_OK;
    }
    begin_call(context, engine);
    run_in_place(w, r);
    return end_call(context, engine);
}

/* A retry needs B after X has taken its place. */
static bool keeps_b(const batch_request *r)
{
    return r->is_checked && r->task == TASK_SOLVE && may_overwrite_b(r);
}

static int64_t items_per_piece(const batch_work *w, const batch_request *r)
{
    backend *engine = w->q.backend;
    const batch_memory *memory = w->memory;
    const int64_t staged = staged_item_bytes(engine, r);
    const int64_t each = staged + (keeps_b(r) ? item_bytes(batch_in(r, ROLE_B)) : 0) +
                         (infos_per_item(r) + r->is_checked) * (int64_t)sizeof(int32_t);
    const bool is_resident = engine->device == STRIA_DEVICE_GPU && staged == 0;
    const int64_t bytes = (int64_t)PIECE_BYTES * (is_resident ? RESIDENT_PIECES : 1);
    const int64_t wanted = least(least(bytes / (bytes_per_item(r) + 1), r->count), MOST_COUNTED);
    int64_t held = held_on(&memory->info, engine) + held_on(&memory->kept_b, engine) +
                   held_on(&memory->failed, engine);

    for (role which = ROLE_A; which < ROLE_COUNT; which++)
        held += held_on(&memory->staged[which], engine);
    if (wanted * each <= held || (wanted * each < LARGE_BYTES && !engine->budget))
        return greatest(wanted, 1);

    /* Half of the memory is left for the work itself. */
    return greatest(least(wanted, (available_bytes(engine) + held) / 2 / each), 1);
}

/* Runs a piece that is in the back end's memory, and adds its failures to `before`. */
static tally run_and_count(const batch_work *w, batch_request r, int64_t offset, tally before)
{
    backend *engine = w->q.backend;
    int32_t *indices = NULL;

    if (keeps_b(&r)) {
        const batch b = batch_in(&r, ROLE_B);
        r.arguments[ROLE_B].items = packed_like(
            b, take_bytes(engine, &w->memory->kept_b, b.count * item_bytes(b), "a copy of b"));
        copy_items(w->q, b, batch_in(&r, ROLE_B), false);
    }
    if (r.is_checked)
        indices = take_bytes(engine, &w->memory->failed, r.count * (int64_t)sizeof *indices,
                             "a batch's failures");
    if (failed(w->q))
        return before;
    run_in_place(w, &r);

    const tally found = add_failures(w, before, batch_in(&r, ROLE_INFO), offset, indices);
    if (!r.is_checked || found.failures == before.failures)
        return found;
    retry_failures(w, &r, indices, found.failures - before.failures);
    return add_failures(w, before, batch_in(&r, ROLE_INFO), offset, NULL);
}

/* The failures must be counted even if the caller has no `info`. */
static void run_piece(const batch_work *w, batch_request piece, int64_t first, tally *found)
{
    const stage s = {w->q, w->context->cpu, w->memory};
    const int64_t infos = infos_per_item(&piece);
    batch_request staged = stage_request(&s, &piece);

    if (!array_in(&piece, ROLE_INFO)) {
        void *info = take_bytes(w->q.backend, &w->memory->info,
                                piece.count * infos * (int64_t)sizeof(int32_t), "info");
        staged.arguments[ROLE_INFO] =
            (argument){"info", flat_batch(info, INT32_BITS, piece.count, infos), .writes = true};
    }
    *found = run_and_count(w, staged, first * infos, *found);
    unstage_request(&s, &staged, &piece);
    sync_queue(w->q);
}

static stria_status run_in_pieces(batch_work *w, const batch_request *r, tally *found)
{
    w->context->cpu->status = STRIA_OK;
    begin_call(w->context, w->q.backend);

    const int64_t step = items_per_piece(w, r);
    for (int64_t first = 0; first < r->count && !failed(w->q); first += step) {
        const span range = between(first, least(first + step, r->count));

        run_piece(w, part_of(r, range), first, found);
        w->fraction_done = (double)range.end / (double)r->count;
        report_progress(w->options, w->q, "batch", w->fraction_done);
    }
    return end_call(w->context, w->q.backend);
}

stria_status run_request(stria_context *context, const batch_request *r, tally *found)
{
    batch_work w = {{NULL, QUEUE_UPDATE}, context, batch_memory_of(context), &context->options, 0};

    if (!w.memory)
        return STRIA_OUT_OF_MEMORY;

    const stria_status status = choose_engine(context, r, &w.q.backend);
    if (status != STRIA_OK)
        return status;
    *found = empty_tally(w.q.backend->device);
    if (found->device == STRIA_DEVICE_CPU || r->count == 0 || r->is_checked ||
        staged_item_bytes(w.q.backend, r) > 0)
        return run_in_pieces(&w, r, found);
    found->failures = -1;
    return run_without_waiting(context, &w, r);
}

stria_status reserve_on_gpu(stria_context *context)
{
    batch_memory *memory = batch_memory_of(context);
    placement where = {0};

    if (!memory)
        return STRIA_OUT_OF_MEMORY;

    const stria_status status = place(context, STRIA_DEVICE_GPU, (workload){0}, NULL, 0, &where);
    if (status != STRIA_OK)
        return status;

    backend *engine = where.engine;
    begin_call(context, engine);
    if (engine->ops->batched->reserve)
        engine->ops->batched->reserve(engine);
    reserve_diagnostics(engine, memory);
    return end_call(context, engine);
}
