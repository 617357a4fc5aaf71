/* stria ode: integrates a model, for one system or many. */
#include "cli/ode/study.h"
#include "cli/progress.h"

#include <stdlib.h>
#include <string.h>

static stria_status check_flags(run *self)
{
    const stepper_flags *given = &self->given.stepper;
    const char *fault = NULL;

    if (!given->to)
        fault = "--to is missing: it gives the end time";
    else if (!given->trajectory && (given->times || given->every))
        fault = "--times and --every need --trajectory FILE, as -o holds the final states alone";
    else if (given->trajectory && !given->times == !given->every)
        fault = "--trajectory needs either --times or --every";
    else if (!given->plot && (given->log_time || given->log_states || given->show))
        fault = "--log-time, --log-states and --show need --plot FILE";
    return fault ? bad_usage(self, "%s", fault) : STRIA_OK;
}

static stria_status prepare(study *s)
{
    stria_context *context = s->run->context;
    stria_status status = check_flags(s->run);

    if (status == STRIA_OK)
        status = read_model(s->run, &s->model);
    if (status == STRIA_OK && stria_model_features(s->model))
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "%s describes coupled cells or noise: run it with stria cells",
                          s->run->given.operands[0]);
    if (status == STRIA_OK)
        status = read_tables(s);
    if (status == STRIA_OK)
        status = read_state_list(s->run, s->model, "--keep", s->flags->keep, &s->kept);
    if (status == STRIA_OK)
        status = read_stepper_options(s);
    if (status == STRIA_OK)
        status = make_systems(s);
    if (status == STRIA_OK && s->flags->plot)
        status = check_plot(s);
    if (status == STRIA_OK)
        status = stria_ode_create(context, s->model, s->states.rows, &s->options, &s->ode);
    return status;
}

/* A row for each system: its outcome, its time, its counters and its parameters. */
static stria_status write_outcomes(const study *s)
{
    static const stria_ode_field fields[] = {STRIA_ODE_OUTCOME, STRIA_ODE_TIME, STRIA_ODE_STEPS,
                                             STRIA_ODE_REJECTED};
    const int64_t count = COUNT_OF(fields);
    const int64_t systems = s->states.rows;
    stria_matrix table = {0};
    stria_status status = allocate_matrix(s->run, "the outcomes", STRIA_DOUBLE, systems,
                                          count + s->parameters.cols, STRIA_ORDER_COLUMNS, &table);

    for (int64_t j = 0; status == STRIA_OK && j < count; j++) {
        double *column = (double *)table.data + j * systems;
        const stria_type type = fields[j] == STRIA_ODE_TIME ? STRIA_DOUBLE : STRIA_INT64;

        status = stria_ode_get(s->ode, fields[j], stria_view(column, type, systems, 1, 1, 1));
        for (int64_t i = 0; status == STRIA_OK && type == STRIA_INT64 && i < systems; i++) {
            int64_t value = 0;
            memcpy(&value, &column[i], sizeof value);
            column[i] = (double)value;
        }
    }
    for (int64_t j = 0; status == STRIA_OK && j < s->parameters.cols; j++)
        for (int64_t i = 0; i < systems; i++)
            set_matrix_value(table, i, count + j, matrix_value(s->parameters, i, j));
    if (status == STRIA_OK)
        status = stria_write_matrix(s->run->context, s->flags->outcomes, table);
    free(table.data);
    return status;
}

static stria_status choose_results(study *s)
{
    stria_matrix times = {0};
    stria_status status = allocate_matrix(s->run, "the times", STRIA_DOUBLE, s->states.rows, 1,
                                          STRIA_ORDER_COLUMNS, &times);

    if (status == STRIA_OK)
        status = stria_ode_get(s->ode, STRIA_ODE_TIME, times);
    if (status == STRIA_OK)
        status = make_columns(s->run->context, s, s->kept,
                              (sample_points){times, s->states, s->parameters}, &s->results);
    free(times.data);
    return status;
}

static stria_matrix results_of(const study *s)
{
    return s->flags->keep ? s->results : s->states;
}

static stria_status write_results(study *s, trajectory *samples)
{
    stria_status status = s->flags->plot ? write_plot(s) : STRIA_OK;

    if (status == STRIA_OK && s->flags->keep)
        status = choose_results(s);
    if (status == STRIA_OK && s->flags->trajectory)
        status = commit_trajectory(s->run, samples);
    if (status == STRIA_OK && s->flags->outcomes)
        status = write_outcomes(s);
    if (status == STRIA_OK && s->run->given.output)
        status = stria_write_matrix(s->run->context, s->run->given.output, results_of(s));
    return status;
}

static void add_fields(const study *s, double seconds)
{
    const stria_ode_report *r = &s->report;
    json_t *to = s->run->fields;

    add_text(to, "method", r->method);
    add_integer(to, "systems", r->systems);
    add_integer(to, "stopped", r->stopped);
    add_integer(to, "unfinished", r->unfinished);
    add_integer(to, "steps", r->steps);
    add_integer(to, "rejected", r->rejected);
    add_integer(to, "evaluations", r->evaluations);
    add_integer(to, "factorizations", r->factorizations);
    add_number(to, "seconds", seconds);
    add_text(to, "output", s->run->given.output);

    json_t *states = add_value(to, "states", "[]");
    for (int64_t j = 0; j < s->kept.count; j++)
        add_text(states, NULL, column_name(s, s->kept.indices[j]));
}

static void summarize(const study *s, double seconds)
{
    const arguments *given = &s->run->given;
    const stria_ode_report *r = &s->report;
    const char *const written[] = {given->output, s->flags->trajectory, s->flags->outcomes,
                                   s->drawn};
    FILE *to = summary_stream(s->run);
    double time = s->to;

    add_fields(s, seconds);
    if (r->fallback[0])
        note(s->run, "%s", r->fallback);
    if (!wants_summary(s->run))
        return;
    (void)fprintf(to, "%" PRId64 " system%s in %.3g s on the %s (%s)\n", r->systems,
                  r->systems == 1 ? "" : "s", seconds,
                  r->device == STRIA_DEVICE_GPU ? "GPU" : "CPU", r->method);
    (void)fprintf(to,
                  "%" PRId64 " steps, %" PRId64 " rejected; %" PRId64 " reached the end, %" PRId64
                  " stopped, %" PRId64 " unfinished\n",
                  r->steps, r->rejected, r->systems - r->stopped - r->unfinished, r->stopped,
                  r->unfinished);
    list_written(to, written, COUNT_OF(written));
    if (r->systems > 1 && !given->output)
        (void)fputs("-o FILE writes their final states\n", to);
    if (r->systems > 1 || given->output ||
        stria_ode_get(s->ode, STRIA_ODE_TIME, stria_vector(&time, 1)))
        return;
    (void)fprintf(to, "t = %.10g\n", time);
    for (int64_t j = 0; j < s->kept.count; j++)
        (void)fprintf(to, "%s = %.10g\n", column_name(s, s->kept.indices[j]),
                      matrix_value(results_of(s), 0, j));
}

/* Results are written even if some systems are unfinished, and that message is kept for the end. */
static stria_status integrate(study *s)
{
    stria_context *context = s->run->context;
    const double start = seconds_now();
    trajectory samples = {0};
    char message[1024];
    const stria_status outcome =
        s->flags->trajectory
            ? advance_with_trajectory(s, &samples)
            : stria_ode_advance(s->ode, s->states, s->parameters, s->to, NULL, &s->report);
    const double seconds = seconds_now() - start;

    (void)snprintf(message, sizeof message, "%s", stria_message(context));
    s->run->report.device = s->report.device;

    const stria_status status = has_results(outcome) ? write_results(s, &samples) : outcome;
    close_trajectory(&samples);
    if (status != STRIA_OK)
        return status;
    summarize(s, seconds);
    return stria_fail(context, outcome, "%s", message);
}

static stria_status perform(run *self)
{
    study s = {.run = self, .flags = &self->given.stepper, .report.size = sizeof s.report};
    stria_status status = prepare(&s);

    if (status == STRIA_OK)
        status = integrate(&s);
    stria_ode_destroy(s.ode);
    stria_model_destroy(s.model);
    free(s.tolerances);
    free(s.times.values);
    free(s.parameters.data);
    free(s.kept.indices);
    free(s.results.data);
    free(s.start.data);
    free(s.states.data);
    return status;
}

const subcommand ode_command = {
    .name = "ode",
    .usage = "MODEL --to T",
    .summary = "integrate a model's equations, for one system or many",
    .details = "-o writes the final states, a row a system. NUMBERS is a number, a list 1,2,5, a\n"
               "range FROM:TO:COUNT or FROM:TO:COUNT:log, or a file of one row or column.\n"
               "Methods: rodas5p (the default) and rodas3d for stiff systems, dopri5 for others;\n"
               "with --step also euler, backward_euler, trapezoidal and midpoint.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_ODE | FLAGS_MEMORY,
    .least_operands = 1,
    .most_operands = 1,
    .perform = perform,
};
