#include "batched/run.h"

#include "backend/queue.h"
#include "batched/dense.h"
#include "batched/operations.h"
#include "batched/staging.h"
#include "core/context.h"
#include "core/placement.h"

/* A smaller item takes longer to send to a GPU than to solve. */
enum { GPU_ROWS = 24 };

static int64_t infos_per_item(const request *r)
{
    if (r->task == TASK_COPY)
        return 0;
    return r->task == TASK_TRIDIAGONAL ? batch_in(r, ROLE_B).cols : 1;
}

stria_status choose_engine(stria_context *context, const request *r, backend **engine)
{
    const batch a = batch_in(r, ROLE_A);
    const bool repays =
        r->task != TASK_TRIDIAGONAL && r->task != TASK_SUBSTITUTE && !a.sizes && a.rows >= GPU_ROWS;
    const double n = (double)a.rows;
    const job work = {
        .flops = repays ? (is_complex(a.type) ? 8 : 2) * n * n * n / 3 * (double)a.count : 0};
    stria_device device = r->task == TASK_COPY ? STRIA_DEVICE_CPU : context->options.device;
    placement where = {0};

    for (const argument *x = r->arguments; x < r->arguments + ROLE_COUNT; x++)
        device = x->on_gpu ? STRIA_DEVICE_GPU : device;

    const stria_status status = place(context, device, work, NULL, 0, &where);
    *engine = where.engine;
    return status;
}

/* A band of one column serves every line of its item. */
static batch band_in(const request *r, role which)
{
    batch band = batch_in(r, which);

    band.col_stride = band.cols == 1 ? 0 : band.col_stride;
    band.cols = batch_in(r, ROLE_B).cols;
    return band;
}

static void run_tridiagonal(queue q, const request *r)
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

static void run_in_place(const batch_work *w, const request *r)
{
    if (r->task == TASK_TRIDIAGONAL)
        run_tridiagonal(w->q, r);
    else if (r->task == TASK_COPY)
        copy_items(w->q, batch_in(r, ROLE_A), batch_in(r, ROLE_X), r->arguments[ROLE_A].square);
    else
        run_dense(w, r);
}

static stria_status run_without_waiting(stria_context *context, batch_work *w, const request *r)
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

static int64_t items_per_piece(const batch_work *w, const request *r)
{
    backend *engine = w->q.backend;
    const int64_t staged = staged_item_bytes(engine, r);
    int64_t held = 0;

    for (role which = ROLE_A; which < ROLE_COUNT; which++)
        held += w->memory->staged[which].bytes;

    /* Half of the memory is left for the work itself. */
    const int64_t wanted = least(PIECE_BYTES / (bytes_per_item(r) + 1), r->count);
    if (wanted * staged <= held)
        return greatest(wanted, 1);
    return greatest(least(wanted, (available_bytes(engine) + held) / 2 / staged), 1);
}

void count_failures(tally *found, const int32_t *info, int64_t count, int64_t offset)
{
    int64_t failures = 0;

    for (int64_t i = 0; i < count; i++)
        failures += info[i] != 0;
    for (int64_t i = 0; failures && found->first_failure < 0; i++)
        if (info[i] != 0) {
            found->first_failure = offset + i;
            found->first_info = info[i];
        }
    found->failures += failures;
}

/* The host must see `info`, even if the caller has none or keeps it on the GPU. */
static void run_piece(const batch_work *w, const stage *s, request piece, int64_t first,
                      tally *found)
{
    argument *info = &piece.arguments[ROLE_INFO];
    const int64_t infos = piece.count * infos_per_item(&piece);
    int32_t *seen = info->items.data;

    if (!seen || info->on_gpu)
        seen = take_bytes(s->host, &s->memory->host_info, infos * (int64_t)sizeof *seen, "info");
    if (!seen) {
        backend_fail(w->q.backend, s->host->status, "%s", s->host->message);
        return;
    }
    if (!info->on_gpu)
        info->items.data = seen;

    const request staged = stage_request(s, &piece);
    if (!failed(w->q))
        run_in_place(w, &staged);
    unstage_request(s, &staged, &piece);
    if (info->on_gpu)
        download(w->q, packed(info->items.data, INT32_BITS, infos, 1),
                 packed(seen, INT32_BITS, infos, 1));
    sync_queue(w->q);
    if (!failed(w->q))
        count_failures(found, seen, infos, first * infos_per_item(&piece));
}

static stria_status run_in_pieces(stria_context *context, batch_work *w, request r, tally *found)
{
    const stage s = {w->q, context->cpu, w->memory};

    r.arguments[ROLE_INFO].name = "info";
    r.arguments[ROLE_INFO].writes = true;
    r.arguments[ROLE_INFO].items =
        flat_batch(array_in(&r, ROLE_INFO), INT32_BITS, r.count, infos_per_item(&r));
    context->cpu->status = STRIA_OK;
    begin_call(context, w->q.backend);

    const int64_t step = items_per_piece(w, &r);
    for (int64_t first = 0; first < r.count && !failed(w->q); first += step) {
        const span range = between(first, least(first + step, r.count));
        run_piece(w, &s, part_of(&r, range), first, found);
        report_progress(&context->options, w->q, "batch", (double)range.end / (double)r.count);
    }
    return end_call(context, w->q.backend);
}

stria_status run_request(stria_context *context, const request *r, tally *found)
{
    batch_work w = {{NULL, QUEUE_UPDATE}, batch_memory_of(context), &context->options};

    if (!w.memory)
        return STRIA_OUT_OF_MEMORY;

    const stria_status status = choose_engine(context, r, &w.q.backend);
    if (status != STRIA_OK)
        return status;
    *found = (tally){.device = w.q.backend->device, .first_failure = -1};
    if (found->device == STRIA_DEVICE_CPU || r->count == 0 || r->is_checked ||
        staged_item_bytes(w.q.backend, r) > 0)
        return run_in_pieces(context, &w, *r, found);
    found->failures = -1;
    return run_without_waiting(context, &w, r);
}

stria_status reserve_on_gpu(stria_context *context)
{
    batch_memory *memory = batch_memory_of(context);
    placement where = {0};

    if (!memory)
        return STRIA_OUT_OF_MEMORY;

    const stria_status status = place(context, STRIA_DEVICE_GPU, (job){0}, NULL, 0, &where);
    if (status != STRIA_OK)
        return status;

    backend *engine = where.engine;
    begin_call(context, engine);
    if (engine->ops->batched->reserve)
        engine->ops->batched->reserve(engine);
    reserve_figures(engine, memory);
    return end_call(context, engine);
}
