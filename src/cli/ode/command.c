/* stria ode: integrates a model, for one system or many. */
#include "cli/ode/study.h"
#include "cli/progress.h"

#include <string.h>

static void check_flags(run *self)
{
    const stepper_flags *given = &self->given.stepper;

    if (!given->to)
        bad_usage(self, "--to is missing: it gives the end time");
    if (!given->trajectory && (given->times || given->every))
        bad_usage(self,
                  "--times and --every need --trajectory FILE, as -o holds the final states alone");
    if (given->trajectory && !given->times == !given->every)
        bad_usage(self, "--trajectory needs either --times or --every");
    if (!given->plot && (given->log_time || given->log_states || given->show))
        bad_usage(self, "--log-time, --log-states and --show need --plot FILE");
}

static void destroy_ode(void *ode)
{
    stria_ode_destroy(ode);
}

static void prepare(study *s)
{
    run *self = s->run;

    check_flags(self);
    s->model = read_model(self);
    if (stria_model_features(s->model))
        bad_usage(self, "%s describes coupled cells or noise: run it with stria cells",
                  self->given.operands[0]);
    read_tables(s);
    s->kept = read_state_list(self, s->model, "--keep", s->flags->keep);
    read_stepper_options(s);
    make_systems(s);
    if (s->flags->log_time && s->options.start < 0)
        bad_usage(self, "--log-time cannot show a negative time");
    s->shown = read_state_list(self, s->model, "--show", s->flags->show);
    require(self, stria_ode_create(self->context, s->model, s->states.rows, &s->options, &s->ode));
    own(self, s->ode, destroy_ode);
}

/* A row for each system: its outcome, its time, its counters and its parameters. */
static void write_outcomes(const study *s)
{
    static const stria_ode_field fields[] = {STRIA_ODE_OUTCOME, STRIA_ODE_TIME, STRIA_ODE_STEPS,
                                             STRIA_ODE_REJECTED};
    const int64_t count = COUNT_OF(fields);
    const int64_t systems = s->states.rows;
    const stria_matrix table = allocate_matrix(s->run, "the outcomes", STRIA_DOUBLE, systems,
                                               count + s->parameters.cols, STRIA_ORDER_COLUMNS);

    for (int64_t j = 0; j < count; j++) {
        double *column = (double *)table.data + j * systems;
        const stria_type type = fields[j] == STRIA_ODE_TIME ? STRIA_DOUBLE : STRIA_INT64;

        require(s->run,
                stria_ode_get(s->ode, fields[j], stria_view(column, type, systems, 1, 1, 1)));
        for (int64_t i = 0; type == STRIA_INT64 && i < systems; i++) {
            int64_t value = 0;
            memcpy(&value, &column[i], sizeof value);
            column[i] = (double)value;
        }
    }
    copy_values(columns(table, between(count, table.cols)), s->parameters);
    require(s->run, stria_write_matrix(s->run->context, s->flags->outcomes, table));
    release(s->run, table.data);
}

static stria_matrix choose_results(const study *s)
{
    const stria_matrix times =
        allocate_matrix(s->run, "the times", STRIA_DOUBLE, s->states.rows, 1, STRIA_ORDER_COLUMNS);
    const stria_matrix results = allocate_matrix(s->run, "the chosen columns", s->states.type,
                                                 s->states.rows, s->kept.count, STRIA_ORDER_ROWS);

    require(s->run, stria_ode_get(s->ode, STRIA_ODE_TIME, times));
    require(s->run, fill_columns(s->run->context, s, s->kept,
                                 (sample_points){times, s->states, s->parameters}, results));
    release(s->run, times.data);
    return results;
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
    add_states(s->run, s->kept);
}

static void summarize(const study *s, double seconds)
{
    run *self = s->run;
    const char *output = self->given.output;
    const stria_ode_report *r = &s->report;
    double time = s->to;

    add_fields(s, seconds);
    if (r->fallback[0])
        note(self, "%s", r->fallback);
    say(self, "%s in %.3g s on the %s (%s)\n", format_count(r->systems, "system").text, seconds,
        r->device == STRIA_DEVICE_GPU ? "GPU" : "CPU", r->method);
    say(self,
        "%" PRId64 " steps, %" PRId64 " rejected; %" PRId64 " reached the end, %" PRId64
        " stopped, %" PRId64 " unfinished\n",
        r->steps, r->rejected, r->systems - r->stopped - r->unfinished, r->stopped, r->unfinished);
    say_written(self, output);
    say_written(self, s->flags->trajectory);
    say_written(self, s->flags->outcomes);
    say_written(self, s->drawn);
    if (r->systems > 1 && !output)
        say(self, "-o FILE writes their final states\n");
    if (r->systems > 1 || output || stria_ode_get(s->ode, STRIA_ODE_TIME, stria_vector(&time, 1)))
        return;
    say(self, "t = %.10g\n", time);
    for (int64_t j = 0; j < s->kept.count; j++)
        say(self, "%s = %.10g\n", s->kept.names[j], matrix_value(s->results, 0, j));
}

/* Results are written even if some systems are unfinished. */
static void perform(run *self)
{
    study s = {.run = self, .flags = &self->given.stepper, .report.size = sizeof s.report};
    trajectory *samples = NULL;

    prepare(&s);

    const double start = seconds_now();
    if (s.flags->trajectory)
        samples = advance_with_trajectory(&s);
    else
        set_outcome(self, stria_ode_advance(s.ode, s.states, s.parameters, s.to, NULL, &s.report));

    const double seconds = seconds_now() - start;
    self->report.device = s.report.device;
    if (!has_results(self->status))
        return;
    if (s.flags->plot)
        write_plot(&s);
    s.results = s.flags->keep ? choose_results(&s) : s.states;
    if (samples)
        commit_trajectory(self, samples);
    if (s.flags->outcomes)
        write_outcomes(&s);
    if (self->given.output)
        require(self, stria_write_matrix(self->context, self->given.output, s.results));
    summarize(&s, seconds);
}

const subcommand ode_command = {
    .name = "ode",
    .usage = "MODEL --to T",
    .summary = "integrate a model's equations, for one system or many",
    .details = "-o writes the final states, a row a system. NUMBERS is a number, a list 1,2,5, a\n"
               "range FROM:TO:COUNT or FROM:TO:COUNT:log, or a file of one row or column.\n"
               "Methods: rodas5p (the default) and rodas3d for stiff systems, dopri5 and bs5 for\n"
               "others; with --step also euler, backward_euler, trapezoidal and midpoint.\n",
    .flag_groups = FLAGS_OUTPUT | FLAGS_ODE | FLAGS_MEMORY,
    .least_operands = 1,
    .most_operands = 1,
    .perform = perform,
};
