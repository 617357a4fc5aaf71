/* What a run of coupled cells did, for people and for programs. */
#include "cli/cells/simulation.h"

#include <math.h>

static void add_failure(const simulation *s, json_t *to)
{
    const stria_cells_report *r = &s->report;
    json_t *failed = add_value(to, "failed", r->failed_cell < 0 ? "n" : "{}");

    if (r->failed_cell < 0)
        return;
    add_integer(failed, "cell", r->failed_cell);
    add_text(failed, "state", stria_model_name(s->model, STRIA_SYMBOL_STATE, r->failed_state));
    add_integers(failed, "index", r->failed_index, s->axes);

    json_t *position = add_value(failed, "position", "[]");
    for (int i = 0; i < stria_model_count(s->model, STRIA_SYMBOL_AXIS); i++)
        add_number(position, NULL, r->failed_position[i]);
}

static void add_speed(const stria_cells_report *r, json_t *to)
{
    const bool is_gpu = r->device == STRIA_DEVICE_GPU;

    add_number(to, "seconds", r->seconds);
    add_number(to, "cells_per_second", r->cells_per_second);
    add_number(to, "bytes_per_second", r->bytes_per_second);
    add_integer(to, "memory", r->memory);
    add_integer(to, "passes", r->passes);
    add_integer(to, "largest_solve", r->largest_solve);
    add_count(to, "registers", is_gpu ? r->registers : -1, 0);
    add_count(to, "local_bytes", is_gpu ? r->local_bytes : -1, 0);
}

void add_simulation_fields(const simulation *s, const recorder *snapshots)
{
    const stria_cells_report *r = &s->report;
    json_t *to = s->run->fields;

    add_text(to, "method", r->method);
    add_text(to, "type", type_name(s->options.type));
    add_integer(to, "cells", s->cells);
    add_integers(to, "shape", s->options.shape, s->axes);
    add_states(s->run, s->kept);
    add_number(to, "step", s->options.step > 0 ? s->options.step : NAN);
    add_number(to, "suggested_step", r->suggested_step > 0 ? r->suggested_step : NAN);
    add_integer(to, "rejected", r->rejected);
    add_integer(to, "steps", r->steps);
    add_number(to, "time", r->time);
    add_text(to, "outcome", stria_outcome_name(r->outcome));
    add_failure(s, to);
    add_speed(r, to);
    add_integer(to, "snapshots", snapshots->taken);
}

static void say_range(const simulation *s, int64_t state)
{
    const stria_matrix values = fetch_masked(s, state);
    double least = NAN;
    double most = NAN;
    double sum = 0;
    double count = 0;

    for (int64_t i = 0; i < s->cells; i++) {
        const double value = matrix_value(values, i, 0);

        least = fmin(least, value);
        most = fmax(most, value);
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    say(s->run, "  %-17s from %.6g to %.6g, with a mean of %.6g\n",
        stria_model_name(s->model, STRIA_SYMBOL_STATE, state), least, most,
        count > 0 ? sum / count : NAN);
    release(s->run, values.data);
}

static void say_speed(const simulation *s, const stria_cells_report *r)
{
    if (r->steps > 0)
        say(s->run, LABEL "%.3g cells a second, %.3g GB/s effective\n", "speed",
            r->cells_per_second, 1e-9 * r->bytes_per_second);
    say(s->run, LABEL "%s, %d pass%s a step", "method", r->method, r->passes,
        r->passes == 1 ? "" : "es");
    if (r->largest_solve > 0)
        say(s->run, ", solving for %d in a cell", r->largest_solve);
    say(s->run, "\n" LABEL "%s\n", "memory", format_size((double)r->memory).text);
    if (r->device == STRIA_DEVICE_GPU)
        say(s->run, LABEL "%d registers a thread, %d bytes spilled to local memory\n", "kernel",
            r->registers, r->local_bytes);
}

void say_simulation(const simulation *s)
{
    const stria_cells_report *r = &s->report;

    say(s->run, "Took %s of %s cell%s to t = %.10g on the %s in %.3g s\n",
        format_count(r->steps, "step").text, format_cells(s).text, plural(s->cells), r->time,
        device_description(s->run), r->seconds);
    say_speed(s, r);
    if (s->options.step == 0)
        say(s->run, LABEL "adaptive, %" PRId64 " rejected\n", "steps", r->rejected);
    for (int64_t k = 0; k < stria_model_count(s->model, STRIA_SYMBOL_STATE); k++)
        say_range(s, k);
    say_written(s->run, s->run->given.output);
    say_written(s->run, s->flags->trajectory);
    say_written(s->run, s->flags->plot);
    say_written(s->run, s->saved);
}
