#include "solve/setup.h"

#include "backend/queue.h"
#include "core/products.h"
#include "core/tuning.h"
#include "solve/accuracy/krylov.h"
#include "solve/accuracy/refine.h"
#include "solve/call.h"
#include "solve/disks.h"
#include "solve/factorize.h"
#include "solve/methods/methods.h"
#include "solve/promotion.h"

#include <stdio.h>

void clear_system(linear_system *s)
{
    close_store(&s->matrix.entries);
    close_store(&s->stored_factors);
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

static void clear_cached_system(void *state)
{
    clear_system(state);
}

linear_system *cached_system(stria_context *context)
{
    return cached_state(context, CACHE_SOLVE, sizeof(linear_system), clear_cached_system);
}

/* With what begin_system() needs to tell whether it suits the next job. `to` holds nothing. */
static void move_workspace(linear_system *from, linear_system *to)
{
    to->q = from->q;
    to->needs = from->needs;
    to->memory = from->memory;
    from->memory = (workspace){.cpu = from->memory.cpu};
}

static bool is_worth_keeping(const linear_system *s)
{
    const footprint held = held_by(s);

    return s->q.backend && !s->q.backend->budget && !s->memory.cpu->budget && !s->plan.streamed &&
           held.host + held.gpu <= KEPT_HANDLE_BYTES;
}

void borrow_workspace(stria_context *context, linear_system *s)
{
    linear_system *kept = context->caches[CACHE_SOLVE].state;

    if (kept && kept->memory.cpu && is_worth_keeping(kept))
        move_workspace(kept, s);
}

void return_workspace(stria_context *context, linear_system *s)
{
    if (s->memory.cpu && held_by(s).host > KEPT_WITH_ANSWER_BYTES)
        release(&s->memory.shared[0][FOR_ANSWER]);

    linear_system *kept = s->memory.cpu && is_worth_keeping(s) ? cached_system(context) : NULL;

    if (kept && bytes_held(kept, kept->q.backend) == 0) {
        clear_system(kept);
        move_workspace(s, kept);
    }
}

static void describe_rhs(problem *d, stria_type type, int64_t count)
{
    d->rhs_unit = columns_for_each(d->shape.type, type);
    d->nrhs = count * d->rhs_unit;
    d->columns_per_rhs = COLUMNS_PER_RHS + (type == d->shape.type ? 0 : CONVERSION_COLUMNS);
}

/* Saved factors keep to what they were made from. A caller who turns pivoting off has chosen LU. */
static stria_structure stated_structure(const linear_system *s, const solve_request *r)
{
    const stria_structure stated = r->options->structure;

    if (r->factored)
        return s->saved.header.flags & FACTORS_FROM_LOWER ? STRIA_STRUCTURE_DEFINITE
                                                          : STRIA_STRUCTURE_GENERAL;
    return stated == STRIA_STRUCTURE_AUTO && r->options->pivoting == STRIA_PIVOT_NONE
               ? STRIA_STRUCTURE_GENERAL
               : stated;
}

static problem problem_of(const stria_context *context, const solve_request *r)
{
    const view shape = shape_of(r->source.type, r->source.n, r->source.n);
    problem d = {
        .shape = shape,
        .from_slots = !r->source.matrix.data && !r->will_be_loaded && !is_empty(shape),
        .mixed = r->options->precision == STRIA_PRECISION_MIXED && !is_single(shape.type),
        .saved = r->factor_path != NULL,
        .factored = r->factored,
        .work_columns = KRYLOV_COLUMNS + CERTIFICATE_COLUMNS,
        .folders = scratch_folder_count(context),
        .panel_width = r->factored ? 0 : context->options.stripe_width,
    };

    describe_rhs(&d, r->rhs_type ? r->rhs_type : shape.type, r->nrhs);
    return d;
}

/* Float factors save a part of n^3 operations, and each right-hand side then costs several n^2. */
int64_t rows_for_mixing(const problem *d, const stria_options *options)
{
    const int64_t size = d->shape.rows * (is_complex(d->shape.type) ? 2 : 1);

    if (options->precision != STRIA_PRECISION_AUTO || d->saved || d->nrhs == 0 ||
        d->nrhs > d->shape.rows / MIXED_ROWS_PER_SIDE)
        return 0;
    return options->skip_condition ? size : size / 2;
}

/* Saved factors pass through a solve once, which the GPU would not speed up for a few columns. */
static workload workload_of(const stria_context *context, const linear_system *s,
                            const solve_request *r, const problem *d)
{
    const double n = fmax((double)d->shape.rows, 1);

    if (d->factored)
        return (workload){0};
    return (workload){elimination_flops(d->shape) * (1 + 6 * (double)d->nrhs / n),
                      tightest_plan(d, true).bytes.gpu - bytes_held(s, context->gpu),
                      .in_double = !is_single(d->shape.type) && !d->mixed,
                      .mixed_rows = rows_for_mixing(d, r->options)};
}

static bool is_same_job(const problem *a, const problem *b)
{
    return a->shape.type == b->shape.type && a->shape.rows == b->shape.rows &&
           a->resident == b->resident && a->from_slots == b->from_slots &&
           (a->nrhs == b->nrhs || b->nrhs == 0);
}

stria_status begin_system(stria_context *context, linear_system *s, const solve_request *r)
{
    operand matrix = {.name = "a", .matrix = r->source.matrix};
    problem d = problem_of(context, r);
    placement where;

    d.structure = stated_structure(s, r);
    s->state = FACTORS_ABSENT;
    s->report = blank_report();
    s->report.n = d.shape.rows;
    s->report.right_hand_sides = r->nrhs;

    const stria_status status = place(context, r->options->device, workload_of(context, s, r, &d),
                                      (operand *[]){&matrix, r->b, r->x}, r->b ? 3 : 1, &where);
    if (status != STRIA_OK)
        return status;

    /* Buffers that suit another job would only crowd this one, unless there is plenty of room. */
    const queue q = begin_call(context, where.engine);
    const bool is_there = (matrix.matrix.data || r->will_be_loaded) && is_resident(q, &matrix);
    d.resident = is_there && !r->keep_copy;
    d.int8_bytes = int8_workspace(q.backend, d.shape, &context->options);
    d.outruns_disk =
        q.backend->fp32_per_fp64 <= 2 && context->options.products != STRIA_PRODUCTS_INT8;
    if (s->q.backend != q.backend ||
        (!is_same_job(&s->needs, &d) &&
         (q.backend->budget || bytes_held(s, q.backend) > LARGE_BYTES))) {
        clear_pipeline(&s->pipe);
        clear_workspace(&s->memory);
    }

    s->q = s->pipe.q = q;
    s->memory.cpu = s->pipe.cpu = context->cpu;
    s->pipe.options = &context->options;
    s->needs = d;
    s->matrix.pipe = &s->pipe;
    s->matrix.memory = &s->memory;
    s->matrix.entries.resident = is_there;
    s->scaled = (scaled_system){.q = q,
                                .side = q,
                                .options = &context->options,
                                .memory = &s->memory,
                                .a = d.shape,
                                .structure = d.structure,
                                .is_stated = is_one_triangle(d.structure),
                                .matrix = r->has_matrix ? stored_operator(&s->matrix)
                                                        : (matrix_operator){0},
                                .factors = {.owner = s,
                                            .type = d.shape.type,
                                            .pivoting = r->options->pivoting != STRIA_PIVOT_NONE}};
    s->report.device = q.backend->device;
    note_fallback(&s->report, where.fallback);
    start_traffic(s);

    const char *name = r->source.name ? r->source.name : r->source.path;
    (void)snprintf(s->scaled.name, sizeof s->scaled.name, "%s", name ? name : "a");
    return STRIA_OK;
}

void plan_system(stria_context *context, linear_system *s, const solve_request *r)
{
    if (r->factor_path && !r->factored && !failed(s->q))
        check_replaces_only_factors(s->q, r->factor_path);
    if (failed(s->q))
        return;
    s->plan = plan_memory(s->q, context->cpu, &s->needs, held_by(s));
    s->report.tier = s->plan.tier;
    allow_int8(s->q.backend, s->plan.int8_bytes);
    if (s->plan.streamed && r->keep_copy)
        backend_fail(s->q.backend, STRIA_OUT_OF_MEMORY,
                     "out of %s memory for a copy of the matrix beside its factors; "
                     "stria_factorize_source() needs none",
                     s->q.backend == context->cpu ? "host" : "GPU");
    if (!failed(s->q))
        check_disks(context, s, r->factor_path, r->staged);
}

/* Puts a copy on the back end in front of the source. */
static void load_matrix(linear_system *s)
{
    store *entries = &s->matrix.entries;
    const view given = entries->memory;
    const view own = work_like(s->q, &s->memory, FOR_MATRIX, given.data ? given : s->scaled.a);

    if (given.data && !entries->resident)
        upload(s->q, given, own);
    else
        for (sweep it = pass_over(&s->pipe, entries, PART_WHOLE, false); advance(&it);)
            copy(s->q, it.block, columns(own, it.columns));
    drain(&s->pipe);
    entries->memory = own;
    entries->resident = true;
}

static void set_up_stored_factors(const stria_context *context, linear_system *s)
{
    store *factors = &s->stored_factors;
    const int64_t n = s->scaled.a.rows;

    factors->shape = s->scaled.a;
    factors->panel_width = s->plan.panel_width;
    factors->is_packed = packs_cache(&s->needs);
    factors->memory = host_matrix(s->q, &s->memory, FOR_CACHE, s->scaled.a.type, n,
                                  cache_width(&s->needs, &s->plan));
    factors->memory.cols = s->plan.cached;
    if (s->plan.tier != STRIA_TIER_DISK)
        return;

    const view checksums = host_matrix(s->q, &s->memory, FOR_CHECKSUMS, STRIA_INT64, n, 2);
    factors->checksums[PART_UPPER] = column(checksums, 0).data;
    factors->checksums[PART_LOWER] = column(checksums, 1).data;
    if (s->needs.saved)
        factors->file_count = 1;
    else
        open_scratch_files(context, s);
}

static void choose_methods(linear_system *s)
{
    const bool in_core = s->plan.tier == STRIA_TIER_IN_CORE;

    s->methods =
        (method_set){{[FORM_GENERAL] = in_core ? &lu_in_core : &lu_out_of_core,
                      [FORM_CHOLESKY] = in_core ? &cholesky_in_core : &cholesky_out_of_core,
                      [FORM_TRIANGLE] = s->needs.saved ? NULL : &substitution}};
    s->scaled.factors.ops = s->methods.of_form[FORM_GENERAL];
}

static bool is_triangular(stria_structure structure)
{
    return structure == STRIA_STRUCTURE_UPPER || structure == STRIA_STRUCTURE_LOWER;
}

/* The caller's lower triangle is the upper one of a transpose. */
static void orient_structure(linear_system *s)
{
    const stria_structure stated = s->needs.structure;

    s->matrix.form = storage_form_of(stated);
    s->matrix.form.upper ^= s->matrix.form.is_triangle && s->matrix.by_rows;
    if (s->scaled.flipped && is_triangular(stated))
        s->scaled.structure =
            stated == STRIA_STRUCTURE_UPPER ? STRIA_STRUCTURE_LOWER : STRIA_STRUCTURE_UPPER;
}

void set_up_system(stria_context *context, linear_system *s, const solve_request *r)
{
    const bool by_rows = r->source.path && r->source.row_major;

    if (!r->factored)
        close_store(&s->stored_factors);
    if (r->factor_path && is_triangular(s->needs.structure))
        backend_fail(s->q.backend, STRIA_BAD_ARGUMENT,
                     "a triangular matrix is its own factor, so there is nothing to save");
    open_source(context, s, &r->source);
    if (r->factor_path && !r->factored)
        claim_partial_file(s, r->factor_path, r->source.origin, r->must_resume);
    plan_system(context, s, r);
    if (failed(s->q))
        return;

    const bool in_core = s->plan.tier == STRIA_TIER_IN_CORE;
    s->scaled.flipped =
        r->factored ? s->saved.header.flags & FACTORS_OF_TRANSPOSE : by_rows && !in_core;
    choose_methods(s);
    s->scaled.rhs_width = s->plan.rhs_width;
    if (!s->plan.streamed && s->q.backend != context->cpu)
        s->scaled.side = queue_of(s->q.backend, QUEUE_PANEL);
    s->matrix.transposed = by_rows != s->scaled.flipped;
    s->matrix.by_rows = by_rows;
    s->matrix.wants_fingerprint = s->needs.saved;
    orient_structure(s);
    s->pipe.width = s->plan.panel_width;
    s->pipe.depth = s->needs.saved ? 1 : s->needs.folders;
    if (s->plan.streamed)
        clear_workspace(&s->memory);
    if (!in_core)
        set_up_stored_factors(context, s);
    s->matrix.cache = s->needs.from_slots && !in_core && !s->stored_factors.is_packed
                          ? s->stored_factors.memory
                          : no_view();
    choose_direct_io(context, s);
    if (!s->plan.streamed && !s->needs.resident && !is_empty(s->scaled.a))
        load_matrix(s);
    s->scaled.matrix.is_streamed = !s->matrix.entries.resident;
    s->scaled.matrix.scans_freely = is_measured_at_once(&s->matrix);
}

void set_up_rhs(linear_system *s, view b)
{
    const int64_t last_nrhs = s->needs.nrhs;

    describe_rhs(&s->needs, b.type, b.cols);
    /* The plan shares a budget anew between X and the blocks, whose buffers never shrink. */
    if (s->needs.nrhs != last_nrhs && (s->q.backend->budget || s->memory.cpu->budget))
        clear_solve_blocks(&s->memory);
    s->needs.factored = true;
    s->plan.slab_width = s->plan.tier == STRIA_TIER_IN_CORE ? s->scaled.a.cols : 0;
    s->needs.int8_bytes = int8_workspace(s->q.backend, s->needs.shape, s->scaled.options);
    plan_right_hand_sides(s->q, s->memory.cpu, &s->needs, held_by(s), &s->plan);
    allow_int8(s->q.backend, s->plan.int8_bytes);
    s->scaled.rhs_width = s->plan.rhs_width;
}
