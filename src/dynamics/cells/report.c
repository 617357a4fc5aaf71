/* What a call tells of itself. */
#include "dynamics/cells/stepper.h"

#include "base/clock.h"
#include "core/arguments.h"
#include "core/context.h"
#include "dynamics/cells/tuning.h"

#include <inttypes.h>
#include <stdio.h>

void report_steps(stria_cells *cells, queue q)
{
    report_progress(&cells->context->options, q, "steps", cells->progress);
    cells->progress_reported = seconds_now();
}

void poll_progress(stria_cells *cells, queue q)
{
    if (seconds_now() - cells->progress_reported >= BATCH_SECONDS)
        report_steps(cells, q);
}

void note_failure(cells_call *call, cell_failure failure)
{
    call->report.outcome = failure.outcome;
    call->report.failed_cell = failure.cell;
    call->report.failed_state = failure.state;
}

static void locate_failure(const stria_cells *cells, double ends[AXES][2],
                           stria_cells_report *report, char *place, size_t capacity)
{
    const int axes = axis_count(cells->model);
    int64_t rest = report->failed_cell;
    int used = snprintf(place, capacity, "cell %" PRId64, rest);

    for (int a = (int)greatest(axes, 1) - 1; a >= 0; a--) {
        report->failed_index[a] = rest % cells->options.shape[a];
        rest /= cells->options.shape[a];
    }
    for (int a = 0; a < axes; a++) {
        const double *end = ends[AXES - axes + a];

        report->failed_position[a] = end[0] + ((double)report->failed_index[a] + 0.5) *
                                                  (end[1] - end[0]) /
                                                  (double)cells->options.shape[a];
        used += snprintf(place + used, capacity - (size_t)used, "%s%.32s = %g%s", a ? ", " : " (",
                         stria_model_name(cells->model, STRIA_SYMBOL_AXIS, a),
                         report->failed_position[a], a + 1 < axes ? "" : ")");
    }
}

/* As in "u (line 4)". */
static void name_state(const stria_cells *cells, int64_t state, char *text, size_t capacity)
{
    const stria_model *model = cells->model;
    const source all = {.text = model->text};

    (void)snprintf(text, capacity, "%s (line %d)",
                   stria_model_name(model, STRIA_SYMBOL_STATE, state),
                   line_of(&all, model->text + model->equations.states[state].position));
}

static const char *event_of(stria_outcome outcome)
{
    switch (outcome) {
    case STRIA_OUTCOME_NON_FINITE:
        return "became NaN or infinite";
    case STRIA_OUTCOME_STEP_TOO_SMALL:
        return "needed a step too small for the time";
    case STRIA_OUTCOME_TOO_MANY_STEPS:
        return "held the run to a pace that would not finish";
    case STRIA_OUTCOME_OUT_OF_RANGE:
        return "lay too far out";
    default:
        return "did not converge in Newton's iteration";
    }
}

/* For a step that is known or likely to be too long. */
static void suggest_step(const stria_cells *cells, double step, char *text, size_t capacity)
{
    const stria_cells_method method = cells->options.method;
    const bool could_adapt = method != STRIA_CELLS_RULES &&
                             !(cells->model->features & STRIA_MODEL_NOISE) &&
                             !depends_on_step(cells->model);
    const bool could_alternate = method != STRIA_CELLS_RULES && method != STRIA_CELLS_ADI1 &&
                                 method != STRIA_CELLS_ADI2 && axis_count(cells->model) > 0;

    (void)snprintf(text, capacity, "a step of %g%s%s", step,
                   could_alternate ? ", or for diffusion the method adi2" : "",
                   could_adapt ? ", or give no step and have it chosen" : "");
}

/* An outcome that has none leaves `text` as it is. */
static void give_remedy(const stria_cells *cells, stria_outcome outcome, char *text,
                        size_t capacity)
{
    char suggestion[160];

    suggest_step(cells,
                 cells->watch.verdict.outcome ? cells->watch.suggested_step
                                              : cells->options.step / 10,
                 suggestion, sizeof suggestion);
    if (outcome == STRIA_OUTCOME_OUT_OF_RANGE)
        (void)snprintf(text, capacity,
                       ". In float, a sum that divides by distances underflows once a coordinate "
                       "passes %g: use larger units, or double",
                       FARTHEST_FLOAT);
    else if (outcome == STRIA_OUTCOME_STEP_TOO_SMALL)
        (void)snprintf(text, capacity, ". The solution may blow up there");
    else if (outcome == STRIA_OUTCOME_TOO_MANY_STEPS)
        (void)snprintf(text, capacity,
                       ". A switch may flip back and forth there, or a coupled term be stiff");
    else if (!is_adaptive(cells))
        (void)snprintf(text, capacity, ". A shorter step may help: try %s", suggestion);
    else if (outcome == STRIA_OUTCOME_NON_FINITE && may_need_positive_states(cells->model))
        (void)snprintf(text, capacity,
                       ". A root or a logarithm may have a negative argument there. If that should "
                       "stop at zero, write it as max(..., 0)");
}

stria_status report_failure(const stria_cells *cells, double ends[AXES][2],
                            stria_cells_report *report)
{
    const bool has_state = report->failed_state >= 0;
    const char *in = has_state ? " in " : "";
    char state[160] = "";
    char place[256];
    char remedy[256] = "";

    locate_failure(cells, ends, report, place, sizeof place);
    if (has_state)
        name_state(cells, report->failed_state, state, sizeof state);
    if (!cells->is_consistent)
        return stria_fail(
            cells->context, STRIA_UNFINISHED, "%s%s%s %s at the start, t = %.10g", state, in, place,
            has_state ? "is NaN or infinite" : "cannot satisfy its algebraic equations",
            cells->clock.time);
    if (report->outcome == STRIA_OUTCOME_STEP_TOO_LONG) {
        suggest_step(cells, report->suggested_step, remedy, sizeof remedy);
        return stria_fail(cells->context, STRIA_UNFINISHED,
                          "the step is too long: by t = %.10g, %s in %s was unstable or had no "
                          "right digit. Try %s",
                          cells->watch.verdict_time, state, place, remedy);
    }
    give_remedy(cells, report->outcome, remedy, sizeof remedy);
    return stria_fail(cells->context, STRIA_UNFINISHED,
                      "%s%s%s %s in the step from t = %.10g; the states are those of that time%s",
                      state, in, place, event_of(report->outcome), cells->clock.time, remedy);
}

static double effective_bytes(const stria_cells *cells)
{
    const connections *c = &cells->connections;
    const double size = (double)stria_type_size(cells->options.type);
    const double count = (double)cells->count;
    double fields = 2 * state_count(cells->model);

    for (int i = 0; i <= parameter_count(cells->model); i++)
        fields += cells->given[i].data != NULL;
    if (c->are_given && !c->links.starts)
        fields += count;
    return fields * count * size + (double)c->count * (size + sizeof *c->links.senders);
}

static int64_t memory_held(stria_cells *cells)
{
    int64_t bytes = 0;

    for (int i = 0; device_buffer(cells, i); i++)
        bytes += device_buffer(cells, i)->bytes;
    for (int i = 0; i <= parameter_count(cells->model); i++)
        bytes += cells->given[i].bytes;
    return bytes;
}

void complete_report(stria_cells *cells, stria_cells_report *report)
{
    const compiled_plan *s = &cells->plans[PLAN_STEP];
    const double rate = report->seconds > 0 ? (double)report->steps / report->seconds : 0;

    report->device = cells->engine->device;
    report->cells = cells->count;
    report->time = cells->clock.time;
    report->cells_per_second = rate * (double)cells->count;
    report->bytes_per_second = rate * effective_bytes(cells);
    report->memory = memory_held(cells);
    report->passes = s->plan.count;
    for (int i = 0; i < s->plan.count; i++) {
        const kernel_traits *traits = &s->passes[i].traits;

        report->largest_solve =
            (int)greatest(report->largest_solve, largest_system(&s->plan.passes[i]));
        report->registers = (int)greatest(report->registers, traits->registers);
        report->local_bytes = (int)greatest(report->local_bytes, traits->local_bytes);
    }
    (void)snprintf(report->method, sizeof report->method, "%s in %s",
                   stria_cells_method_name(cells->options.method), type_name(cells->options.type));
    (void)snprintf(report->fallback, sizeof report->fallback, "%s", cells->fallback);
}
