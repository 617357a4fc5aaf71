#include "solve/arrange.h"

#include "backend/queue.h"
#include "solve/call.h"
#include "solve/disks.h"

#include <stdio.h>

void clear_system(linear_system *s)
{
    close_store(&s->matrix);
    close_store(&s->factors);
    clear_pipeline(&s->pipe);
    clear_workspace(&s->memory);
}

static int64_t bytes_held(const linear_system *s, const backend *owner)
{
    return owner ? workspace_bytes(&s->memory, owner) + pipeline_bytes(&s->pipe, owner) : 0;
}

static footprint held_by(const linear_system *s)
{
    const bool on_gpu = s->q.backend != s->memory.cpu;

    return (footprint){bytes_held(s, s->memory.cpu), on_gpu ? bytes_held(s, s->q.backend) : 0};
}

static demand demand_of(const stria_context *context, const request *r)
{
    const view shape = shape_of(r->source.type, r->source.n, r->source.n);

    return (demand){
        .shape = shape,
        .sides = r->sides,
        .from_slots = !r->source.matrix.data && !is_empty(shape),
        .mixed = r->options->precision == STRIA_PRECISION_MIXED && !is_single(shape.type),
        .saved = r->factor_path != NULL,
        .factored = r->factored,
        .folders = scratch_folder_count(context),
        .panel_width = r->factored ? 0 : context->options.stripe_width,
    };
}

/* Saved factors pass through a solve once, which the GPU would not speed up for a few columns. */
static job job_of(const stria_context *context, const linear_system *s, const demand *d)
{
    const double n = fmax((double)d->shape.rows, 1);

    if (d->factored)
        return (job){0};
    return (job){lu_flops(d->shape) * (1 + 6 * (double)d->sides / n),
                 tightest_layout(d, true).bytes.gpu - bytes_held(s, context->gpu)};
}

static bool is_same_job(const demand *a, const demand *b)
{
    return a->shape.type == b->shape.type && a->shape.rows == b->shape.rows &&
           a->resident == b->resident && a->from_slots == b->from_slots &&
           (a->sides == b->sides || b->sides == 0);
}

stria_status begin_system(stria_context *context, linear_system *s, const request *r)
{
    operand matrix = {.name = "a", .matrix = r->source.matrix};
    demand d = demand_of(context, r);
    placement where;

    s->factored = false;
    s->report = blank_report();
    s->report.n = d.shape.rows;
    s->report.right_hand_sides = r->sides;

    const stria_status status = place(context, r->options->device, job_of(context, s, &d),
                                      (operand *[]){&matrix, r->b, r->x}, r->b ? 3 : 1, &where);
    if (status != STRIA_OK)
        return status;

    /* Buffers that suit another job would only crowd this one, unless there is plenty of room. */
    const queue q = begin_call(context, where.engine);
    s->matrix_resident = matrix.matrix.data && is_resident(q, &matrix);
    d.resident = s->matrix_resident && !r->keep_copy;
    if (s->q.backend != q.backend ||
        (!is_same_job(&s->needs, &d) &&
         (q.backend->budget || bytes_held(s, q.backend) > LARGE_BYTES))) {
        clear_pipeline(&s->pipe);
        clear_workspace(&s->memory);
    }

    s->q = s->pipe.q = q;
    s->memory.cpu = s->pipe.cpu = context->cpu;
    s->options = s->pipe.options = &context->options;
    s->needs = d;
    s->a = d.shape;
    s->has_matrix = r->has_matrix;
    s->lu.pivoting = r->options->pivoting != STRIA_PIVOT_NONE;
    s->report.device = q.backend->device;
    note_fallback(&s->report, where.fallback);
    start_traffic(s);

    const char *name = r->source.name ? r->source.name : r->source.path;
    (void)snprintf(s->name, sizeof s->name, "%s", name ? name : "a");
    return STRIA_OK;
}

void plan_system(stria_context *context, linear_system *s, const request *r)
{
    if (failed(s->q))
        return;
    s->plan = plan_layout(s->q, context->cpu, &s->needs, held_by(s));
    s->report.tier = s->plan.tier;
    if (s->plan.streamed && r->keep_copy)
        backend_fail(s->q.backend, STRIA_OUT_OF_MEMORY,
                     "out of %s memory for a copy of the matrix beside its factors; "
                     "stria_factorize_source() needs none",
                     s->q.backend == context->cpu ? "host" : "GPU");
    if (!failed(s->q) && !r->factored)
        check_disks(context, s, r->factor_path);
}

/* Replaces the source by a copy on the back end. */
static void load_matrix(linear_system *s)
{
    const view given = s->matrix.memory;
    const view room = reserve_like(s->q.backend, &s->memory.rooms[ROOM_MATRIX],
                                   given.data ? given : s->a, s->a.type, "a copy of the matrix");

    if (given.data && !s->matrix.resident)
        upload(s->q, given, room);
    else
        for (sweep it = pass_over(&s->pipe, &s->matrix, PART_WHOLE, false); advance(&it);)
            copy(s->q, it.block, columns(room, it.columns));
    drain(&s->pipe);
    keep_in_memory(&s->matrix, room, true);
}

static void arrange_stored_factors(const stria_context *context, linear_system *s)
{
    store *factors = &s->factors;
    const int64_t n = s->a.rows;

    factors->shape = s->a;
    factors->panel_width = s->plan.panel_width;
    factors->memory = host_room_for(s->q, &s->memory, ROOM_CACHE, s->a.type, n, s->plan.cached);
    if (s->plan.tier != STRIA_TIER_DISK)
        return;

    const view checksums = host_room_for(s->q, &s->memory, ROOM_CHECKSUMS, STRIA_INT64, n, 2);
    factors->checksums[PART_UPPER] = column(checksums, 0).data;
    factors->checksums[PART_LOWER] = column(checksums, 1).data;
    if (s->needs.saved)
        factors->file_count = 1;
    else
        open_scratch_files(context, s);
}

void arrange_system(stria_context *context, linear_system *s, const request *r)
{
    const bool by_rows = r->source.path && r->source.row_major;

    if (!r->factored)
        close_store(&s->factors);
    open_source(context, s, &r->source);
    if (r->factor_path && !r->factored)
        claim_partial_file(s, r->factor_path, r->source.origin, r->must_resume);
    plan_system(context, s, r);
    if (failed(s->q))
        return;

    const bool in_core = s->plan.tier == STRIA_TIER_IN_CORE;
    s->flipped = r->factored ? s->saved.header.flags & FACTORS_OF_TRANSPOSE : by_rows && !in_core;
    s->stored_transposed = by_rows != s->flipped;
    s->pipe.width = s->plan.panel_width;
    s->pipe.depth = s->needs.saved ? 1 : s->needs.folders;
    if (s->plan.streamed)
        clear_workspace(&s->memory);
    if (!in_core)
        arrange_stored_factors(context, s);
    choose_direct_io(context, s);
    if (!s->plan.streamed && !s->needs.resident && !is_empty(s->a))
        load_matrix(s);
}

void arrange_sides(linear_system *s, int64_t sides)
{
    s->needs.sides = sides;
    s->needs.factored = true;
    s->plan.slab_width = s->plan.tier == STRIA_TIER_IN_CORE ? s->a.cols : 0;
    plan_sides(s->q, s->memory.cpu, &s->needs, held_by(s), &s->plan);
}
