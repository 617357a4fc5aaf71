/* The calls that do a whole job at once, and the one that plans it. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "core/tuning.h"
#include "solve/arrange.h"
#include "solve/call.h"

#include <string.h>

/* Float factors save a part of n^3 operations, and each right-hand side then costs several n^2. */
static bool mixed_pays(const linear_system *s)
{
    const int64_t size = s->a.rows * (is_complex(s->a.type) ? 2 : 1);
    const int64_t threshold =
        s->report.device == STRIA_DEVICE_GPU ? MIXED_ROWS_GPU : MIXED_ROWS_CPU;

    return !is_single(s->a.type) && !s->plan.streamed &&
           s->needs.sides <= s->a.rows / MIXED_ROWS_PER_SIDE &&
           size >= threshold * (s->options->skip_condition ? 1 : 2);
}

static void clear_cached_system(void *state)
{
    clear_system(state);
}

static linear_system *cached_system(stria_context *context)
{
    return cached_state(context, CACHE_SOLVE, sizeof(linear_system), clear_cached_system);
}

static void attempt(stria_context *context, linear_system *s, stria_operation operation,
                    const request *r, stria_report *figures)
{
    const stria_precision precision = r->options->precision;
    const stria_status status = begin_system(context, s, r);

    if (status != STRIA_OK) {
        deliver(status, s->report, figures);
        return;
    }
    arrange_system(context, s, r);
    check_right_sides(s, locate_for(s->q, r->b));
    factorize(s, precision == STRIA_PRECISION_MIXED ||
                     (precision == STRIA_PRECISION_AUTO && mixed_pays(s)));
    solve_and_conclude(context, s, operation, locate_for(s->q, r->b), r->x, figures);
}

/* The plan was for float factors, they were given up, and there is no room for full ones. */
static bool has_outgrown_plan(const linear_system *s, const stria_report *figures)
{
    return figures->status == STRIA_OUT_OF_MEMORY && s->needs.mixed &&
           figures->precision == STRIA_PRECISION_FULL && figures->tier == STRIA_TIER_IN_CORE &&
           available_bytes(s->q.backend) < bytes_in(s->a);
}

static void attempt_in_full(stria_context *context, linear_system *s, stria_operation operation,
                            request r, stria_report *figures)
{
    const stria_report first = *figures;
    stria_options options = *r.options;

    options.precision = STRIA_PRECISION_FULL;
    r.options = &options;
    clear_system(s);
    attempt(context, s, operation, &r, figures);
    memcpy(figures->fallback, first.fallback, sizeof first.fallback);
}

static stria_status solve(stria_context *context, stria_operation operation, stria_source source,
                          view b, view x, stria_report *report)
{
    operand sides = {.name = "b", .matrix = b};
    operand answer = {.name = "x", .matrix = x};
    const request r = {.source = source,
                       .has_matrix = true,
                       .b = &sides,
                       .x = &answer,
                       .sides = b.cols,
                       .options = &context->options};
    stria_report figures = blank_report();

    if (!check_sides(context, shape_of(source.type, source.n, source.n), b, x) ||
        (source.matrix.data && !check_apart(context, "x", x, "a", source.matrix)))
        return deliver(STRIA_BAD_ARGUMENT, figures, report);

    linear_system *s = cached_system(context);
    if (!s)
        return deliver(STRIA_OUT_OF_MEMORY, figures, report);
    attempt(context, s, operation, &r, &figures);
    if (has_outgrown_plan(s, &figures))
        attempt_in_full(context, s, operation, r, &figures);
    if (s->plan.streamed || s->needs.from_slots) /* no scratch file outlasts the call */
        clear_system(s);
    return deliver(figures.status, figures, report);
}

stria_status stria_solve(stria_context *context, stria_matrix a, stria_matrix b, stria_matrix x,
                         stria_report *report)
{
    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_square(context, "a", a))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    return solve(context, STRIA_PLAIN, source_of_matrix(a), b, x, report);
}

stria_status stria_solve_source(stria_context *context, stria_operation operation,
                                const stria_source *a, stria_matrix b, stria_matrix x,
                                stria_report *report)
{
    stria_source source;

    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_operation(context, operation) || !check_source(context, a, false, &source))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    return solve(context, operation, source, b, x, report);
}

static stria_plan describe_plan(const linear_system *s)
{
    const bool on_gpu = s->report.device == STRIA_DEVICE_GPU;
    const layout *l = &s->plan;
    const footprint tightest = tightest_layout(&s->needs, on_gpu).bytes;
    const factor_header header = new_header(s->a, l->panel_width, l->slab_width);

    return (stria_plan){
        .size = sizeof(stria_plan),
        .device = s->report.device,
        .tier = l->tier,
        .matrix_streamed = l->streamed,
        .slab_width = least(l->slab_width, s->a.cols),
        .panel_width = l->panel_width,
        .cached_columns = l->cached,
        .memory = l->bytes.host,
        .gpu_memory = l->bytes.gpu,
        .disk = s->needs.saved ? factor_file_bytes(&header) : planned_disk(&s->needs, l),
        .least_memory = tightest.host,
        .least_gpu_memory = tightest.gpu,
        .traffic = planned_traffic(&s->needs, l, on_gpu),
    };
}

stria_status stria_plan_job(stria_context *context, const stria_source *a, int64_t right_hand_sides,
                            const char *factor_path, stria_plan *plan)
{
    char target[PATH_MAX];
    request r = {.has_matrix = true,
                 .sides = right_hand_sides,
                 .factor_path = behind_link(factor_path, target)};

    if (!context || !check_sized(context, "plan", plan) ||
        !check_source(context, a, true, &r.source))
        return STRIA_BAD_ARGUMENT;
    if (right_hand_sides < 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "right_hand_sides is negative");
    r.options = &context->options;

    linear_system *s = cached_system(context);
    if (!s)
        return STRIA_OUT_OF_MEMORY;
    const stria_status status = begin_system(context, s, &r);
    if (status != STRIA_OK)
        return status;
    plan_system(context, s, &r);
    if (s->plan.panel_width) {
        const stria_plan described = describe_plan(s);
        store_sized(plan, &described);
    }
    return end_call(context, s->q.backend);
}
