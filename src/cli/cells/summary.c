/* What a run of coupled cells did, for people and for programs. */
#include "cli/cells/simulation.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LISTED = 24 };

static void add_failure(const simulation *s, json *to)
{
    const stria_cells_report *r = &s->report;

    if (r->failed_cell < 0) {
        json_null(to, "failed");
        return;
    }
    json_open(to, "failed", '{');
    json_integer(to, "cell", r->failed_cell);
    json_open(to, "index", '[');
    for (int i = 0; i < s->axes; i++)
        json_integer(to, NULL, r->failed_index[i]);
    json_close(to, ']');
    json_open(to, "position", '[');
    for (int i = 0; i < stria_model_count(s->model, STRIA_SYMBOL_AXIS); i++)
        json_number(to, NULL, r->failed_position[i]);
    json_close(to, ']');
    json_close(to, '}');
}

static void add_speed(const stria_cells_report *r, json *to)
{
    const bool is_gpu = r->device == STRIA_DEVICE_GPU;

    json_number(to, "seconds", r->seconds);
    json_number(to, "cells_per_second", r->cells_per_second);
    json_number(to, "bytes_per_second", r->bytes_per_second);
    json_integer(to, "memory", r->memory);
    json_integer(to, "passes", r->passes);
    json_integer(to, "largest_solve", r->largest_solve);
    json_number(to, "registers", is_gpu ? (double)r->registers : NAN);
    json_number(to, "local_bytes", is_gpu ? (double)r->local_bytes : NAN);
}

void add_simulation_fields(const simulation *s, const recorder *snapshots)
{
    const stria_cells_report *r = &s->report;
    json *to = &s->run->fields;

    json_string(to, "method", r->method);
    json_string(to, "type", type_in_words(s->options.type));
    json_integer(to, "cells", s->cells);
    json_open(to, "shape", '[');
    for (int i = 0; i < s->axes; i++)
        json_integer(to, NULL, s->options.shape[i]);
    json_close(to, ']');
    json_open(to, "states", '[');
    for (int64_t k = 0; k < s->kept.count; k++)
        json_string(to, NULL, stria_model_name(s->model, STRIA_SYMBOL_STATE, s->kept.indices[k]));
    json_close(to, ']');
    json_number(to, "step", s->options.step);
    json_integer(to, "steps", r->steps);
    json_number(to, "time", r->time);
    json_string(to, "outcome", stria_outcome_name(r->outcome));
    add_failure(s, to);
    add_speed(r, to);
    json_integer(to, "snapshots", snapshots->taken);
}

static stria_status print_range(const simulation *s, FILE *to, int64_t state)
{
    stria_matrix values = {0};
    const stria_status status = fetch_masked(s, state, &values);
    double least = NAN;
    double most = NAN;
    double sum = 0;
    double count = 0;

    for (int64_t i = 0; status == STRIA_OK && i < s->cells; i++) {
        const double value = matrix_value(values, i, 0);

        least = fmin(least, value);
        most = fmax(most, value);
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    if (status == STRIA_OK)
        (void)fprintf(to, "  %-17s from %.6g to %.6g, with a mean of %.6g\n",
                      stria_model_name(s->model, STRIA_SYMBOL_STATE, state), least, most,
                      count > 0 ? sum / count : NAN);
    free(values.data);
    return status;
}

static void print_speed(const stria_cells_report *r, FILE *to)
{
    if (r->steps > 0)
        (void)fprintf(to, LABEL "%.3g cells a second, %.3g GB/s effective\n", "speed",
                      r->cells_per_second, 1e-9 * r->bytes_per_second);
    (void)fprintf(to, LABEL "%s, %d pass%s a step", "method", r->method, r->passes,
                  r->passes == 1 ? "" : "es");
    if (r->largest_solve > 0)
        (void)fprintf(to, ", solving for %d in a cell", r->largest_solve);
    (void)fprintf(to, "\n" LABEL "%s\n", "memory", size_in_words((double)r->memory).text);
    if (r->device == STRIA_DEVICE_GPU)
        (void)fprintf(to, LABEL "%d registers a thread, %d bytes spilled to local memory\n",
                      "kernel", r->registers, r->local_bytes);
}

/* A run that writes nothing tells the range of its states. */
stria_status print_simulation(const simulation *s)
{
    const arguments *given = &s->run->given;
    const stepper_words *paths = s->words;
    const stria_cells_report *r = &s->report;
    const char *const written[] = {given->output, paths->trajectory, paths->plot, s->saved};
    FILE *to = summary_stream(s->run);
    stria_status status = STRIA_OK;

    clear_progress_bar();
    (void)fprintf(to, "Took %" PRId64 " step%s of %s cell%s to t = %.10g on the %s in %.3g s\n",
                  r->steps, r->steps == 1 ? "" : "s", cells_in_words(s).text,
                  s->cells == 1 ? "" : "s", r->time, device_in_words(s->run, r->device),
                  r->seconds);
    print_speed(r, to);
    list_written(to, written, COUNT_OF(written));
    if (given->output || paths->trajectory || paths->save || paths->plot)
        return STRIA_OK;
    for (int64_t k = 0; status == STRIA_OK && k < s->kept.count && k < MOST_LISTED; k++)
        status = print_range(s, to, s->kept.indices[k]);
    return status;
}
