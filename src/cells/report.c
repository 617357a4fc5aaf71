/* What a call tells of itself. */
#include "cells/stepper.h"

#include "cells/tuning.h"
#include "core/arguments.h"

#include <inttypes.h>
#include <stdio.h>

static void locate_failure(const stria_cells *cells, double ends[AXES][2],
                           stria_cells_report *report, char *place, size_t room)
{
    const int axes = axis_count(cells->model);
    int64_t rest = report->failed_cell;
    int used = snprintf(place, room, "cell %" PRId64, rest);

    for (int a = (int)greatest(axes, 1) - 1; a >= 0; a--) {
        report->failed_index[a] = rest % cells->options.shape[a];
        rest /= cells->options.shape[a];
    }
    for (int a = 0; a < axes; a++) {
        const double *end = ends[AXES - axes + a];

        report->failed_position[a] = end[0] + ((double)report->failed_index[a] + 0.5) *
                                                  (end[1] - end[0]) /
                                                  (double)cells->options.shape[a];
        used += snprintf(place + used, room - (size_t)used, "%s%.32s = %g%s", a ? ", " : " (",
                         stria_model_name(cells->model, STRIA_SYMBOL_AXIS, a),
                         report->failed_position[a], a + 1 < axes ? "" : ")");
    }
}

static const char *event_of(stria_outcome outcome)
{
    switch (outcome) {
    case STRIA_OUTCOME_NON_FINITE:
        return "became NaN or infinite";
    case STRIA_OUTCOME_STEP_TOO_LONG:
        return "could be unstable";
    case STRIA_OUTCOME_OUT_OF_RANGE:
        return "lay too far out";
    default:
        return "did not converge in Newton's iteration";
    }
}

/* An outcome that has none leaves `text` as it is. */
static void give_remedy(const stria_cells *cells, stria_outcome outcome, char *text, size_t room)
{
    const stria_cells_method method = cells->options.method;
    const bool could_alternate = method != STRIA_CELLS_RULES && method != STRIA_CELLS_ADI1 &&
                                 method != STRIA_CELLS_ADI2 && axis_count(cells->model) > 0;

    if (outcome == STRIA_OUTCOME_NON_FINITE || outcome == STRIA_OUTCOME_NO_CONVERGENCE)
        (void)snprintf(text, room, ". A shorter step may help%s",
                       could_alternate ? ", or for diffusion the method adi2" : "");
    if (outcome == STRIA_OUTCOME_STEP_TOO_LONG)
        (void)snprintf(text, room,
                       ". Beside a mask's edge or a jump in D, alternating directions on three "
                       "axes need D dt/d%.32s^2 <= %g: take a shorter step",
                       stria_model_name(cells->model, STRIA_SYMBOL_AXIS, 1), MOST_ROUGH_DIFFUSION);
    if (outcome == STRIA_OUTCOME_OUT_OF_RANGE)
        (void)snprintf(text, room,
                       ". In float, a sum that divides by distances underflows once a coordinate "
                       "passes %g: use larger units, or double",
                       FARTHEST_FLOAT);
}

stria_status report_failure(const stria_cells *cells, double ends[AXES][2],
                            stria_cells_report *report)
{
    char place[256];
    char remedy[256] = "";

    locate_failure(cells, ends, report, place, sizeof place);
    give_remedy(cells, report->outcome, remedy, sizeof remedy);
    if (cells->is_settled)
        return stria_fail(cells->context, STRIA_UNFINISHED,
                          "%s %s in the step from t = %.10g; the states are those of that time%s",
                          place, event_of(report->outcome), cells->clock.time, remedy);
    return stria_fail(cells->context, STRIA_UNFINISHED, "%s %s at the start, t = %.10g", place,
                      report->outcome == STRIA_OUTCOME_NON_FINITE
                          ? "has a state that is NaN or infinite"
                          : "cannot satisfy its algebraic equations",
                      cells->clock.time);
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

static int64_t memory_held(const stria_cells *cells)
{
    const connections *c = &cells->connections;
    int64_t bytes = cells->states[0].bytes + cells->states[1].bytes + cells->work.bytes +
                    cells->workspace.bytes + cells->staging.bytes + cells->snapshot.bytes +
                    c->starts.bytes + c->senders.bytes + c->weights.bytes;

    for (int i = 0; i <= parameter_count(cells->model); i++)
        bytes += cells->given[i].bytes;
    return bytes;
}

void complete_report(const stria_cells *cells, stria_cells_report *report)
{
    const schedule *s = &cells->schedules[PLAN_STEP];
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
