/* --plot: a few of the systems are run again on the CPU, and sampled as finely as it needs. */
#include "cli/ode/chart.h"
#include "cli/ode/study.h"
#include "cli/picture/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COPIES = 8, POINTS = 1281 };

/* The systems that are drawn, in double precision. */
typedef struct sketch {
    study *study;
    stria_matrix states, parameters;
    double times[POINTS];
    chart chart;
} sketch;

static stria_status choose_series(const study *s, chart *c)
{
    state_list shown = {0};
    const stria_status status = read_state_list(s->run, s->model, "--show", s->words->show, &shown);

    for (int i = 0; i < shown.count && i < MOST_SERIES; i++) {
        c->columns[i] = shown.indices[i];
        c->names[c->series_count++] = stria_model_name(s->model, STRIA_SYMBOL_STATE, c->columns[i]);
    }
    free(shown.indices);
    return status;
}

stria_status check_plot(study *s)
{
    if (check_picture_path(s->run, s->words->plot, ".svg") != STRIA_OK)
        return STRIA_BAD_ARGUMENT;
    if (s->words->log_time && s->options.start < 0)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                          "--log-time cannot show a negative time");
    return choose_series(s, &(chart){0});
}

static void take_rows(stria_matrix from, stria_matrix to)
{
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t j = 0; j < to.cols; j++)
            set_matrix_value(to, i, j,
                             matrix_value(from, i ? i * (from.rows - 1) / (to.rows - 1) : 0, j));
}

/* Runs the systems from their start, and gives the latest time that one of them reaches. */
static stria_status rerun(sketch *k, int64_t max_steps, const stria_ode_output *output,
                          double *latest)
{
    const study *s = k->study;
    stria_ode_options options = s->options;
    double reached[MOST_COPIES] = {0};
    stria_ode *ode = NULL;

    options.max_steps = max_steps;
    take_rows(s->start, k->states);
    take_rows(s->parameters, k->parameters);

    stria_status status =
        stria_ode_create(s->run->context, s->model, k->states.rows, &options, &ode);
    if (status == STRIA_OK)
        status = stria_ode_advance(ode, k->states, k->parameters, s->to, output, NULL);
    if (has_results(status))
        status = stria_ode_get(ode, STRIA_ODE_TIME, stria_vector(reached, k->states.rows));
    *latest = options.start;
    for (int64_t i = 0; status == STRIA_OK && i < k->states.rows; i++)
        *latest = fmax(*latest, reached[i]);
    stria_ode_destroy(ode);
    return status;
}

/* The time axis ends where the last system does. A logarithmic one from zero starts with the decade
 * of the first few steps. */
static stria_status sample(sketch *k)
{
    const study *s = k->study;
    const stria_ode_output output = {
        .size = sizeof output, .at = k->times, .count = POINTS, .values = k->chart.y};
    double first = s->options.start;
    double last = s->to;
    stria_status status = rerun(k, s->options.max_steps, NULL, &last);

    if (status == STRIA_OK && !(last - first > 1e-11 * fabs(last)))
        return stria_fail(s->run->context, STRIA_UNFINISHED,
                          "there is nothing to plot: no system left its start");
    if (status == STRIA_OK && k->chart.log_x && first == 0) {
        status = rerun(k, 3, NULL, &first);
        first = pow(10, floor(log10(first > 0 ? fmin(first, last / 100) : last / 1e9)));
    }
    space_numbers(first, last, k->chart.log_x, &(numbers){k->times, POINTS});
    return status == STRIA_OK ? rerun(k, s->options.max_steps, &output, &last) : status;
}

stria_status write_plot(study *s)
{
    const int64_t copies = s->states.rows < MOST_COPIES ? s->states.rows : MOST_COPIES;
    const char *slash = strrchr(s->run->given.operands[0], '/');
    stria_options on_cpu = s->run->given.options;
    char title[256];
    sketch k = {.study = s,
                .chart = {.title = title,
                          .x_label = "time",
                          .x = k.times,
                          .points = POINTS,
                          .copies = copies,
                          .log_x = s->words->log_time,
                          .log_y = s->words->log_states}};

    const int used =
        snprintf(title, sizeof title, "%.128s", slash ? slash + 1 : s->run->given.operands[0]);
    if (copies > 1)
        (void)snprintf(title + used, sizeof title - (size_t)used,
                       ": %" PRId64 " of %" PRId64 " systems", copies, s->states.rows);
    if (!s->words->show && s->states.cols > MOST_SERIES)
        note(s->run, "the plot shows the first %d states; --show chooses others", MOST_SERIES);
    on_cpu.device = STRIA_DEVICE_CPU;

    stria_status status = STRIA_OUT_OF_MEMORY;
    if (!stria_set_options(s->run->context, &on_cpu) && !choose_series(s, &k.chart) &&
        !allocate_matrix(s->run, "the plot", STRIA_DOUBLE, copies, s->states.cols, STRIA_ORDER_ROWS,
                         &k.states) &&
        !allocate_matrix(s->run, "the plot", STRIA_DOUBLE, copies, s->parameters.cols,
                         STRIA_ORDER_ROWS, &k.parameters) &&
        !allocate_matrix(s->run, "the plot", STRIA_DOUBLE, POINTS * copies, s->states.cols,
                         STRIA_ORDER_ROWS, &k.chart.y))
        status = sample(&k);
    if (status == STRIA_OK)
        status = save_picture(s->run, s->words->plot, draw_chart, &k.chart);
    s->drawn = status == STRIA_OK ? s->words->plot : NULL;
    if (status == STRIA_UNFINISHED)
        note(s->run, "%s", stria_message(s->run->context));
    free(k.states.data);
    free(k.parameters.data);
    free(k.chart.y.data);
    return has_results(status) ? STRIA_OK : status;
}
