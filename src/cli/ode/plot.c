/* --plot: a few of the systems are run again on the CPU, and sampled as finely as it needs. */
#include "cli/ode/study.h"
#include "cli/plot/axis.h"
#include "cli/plot/figure.h"

#include <math.h>
#include <string.h>

enum { MOST_SYSTEMS = 10, POINTS = 1281, LONGEST_TITLE = 56 };

/* A state shares an axis only if it then varies over this part of it at least. */
static const double LEAST_SHARE = 0.1;

/* The systems that are drawn, in double precision. */
typedef struct ode_plot {
    study *study;
    stria_matrix states, parameters;
    stria_matrix curves; /* that are shown: point p of system i is in row p * systems + i */
    state_list shown;
    int subplot_of[MOST_CURVES]; /* for each state that is shown */
    figure figure;
} ode_plot;

static stria_matrix allocate_rows(const study *s, int64_t rows, int64_t cols)
{
    return allocate_matrix(s->run, "the plot", STRIA_DOUBLE, rows, cols, STRIA_ORDER_ROWS);
}

/* Evenly spaced among all, with the first and the last. */
static void take_rows(stria_matrix from, stria_matrix to)
{
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t j = 0; j < to.cols; j++)
            set_matrix_value(to, i, j,
                             matrix_value(from, i ? i * (from.rows - 1) / (to.rows - 1) : 0, j));
}

/* Runs the systems from their start, and gives the latest time that one of them reaches. */
static double rerun(ode_plot *k, int64_t max_steps, const stria_ode_output *output)
{
    const study *s = k->study;
    stria_ode_options options = s->options;
    double reached[MOST_SYSTEMS] = {0};
    double latest = options.start;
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
    stria_ode_destroy(ode);
    require(s->run, status);
    for (int64_t i = 0; i < k->states.rows; i++)
        latest = fmax(latest, reached[i]);
    return latest;
}

/* The time axis ends where the last system does. A logarithmic one from zero starts with the decade
 * of the first few steps. */
static void sample(ode_plot *k, double first, double last)
{
    const study *s = k->study;
    const int64_t rows = POINTS * k->states.rows;
    double times[POINTS];
    const stria_ode_output output = {.size = sizeof output,
                                     .at = times,
                                     .count = POINTS,
                                     .values = allocate_rows(s, rows, s->states.cols),
                                     .times = allocate_rows(s, rows, 1)};

    if (k->figure.log_x && first == 0) {
        first = rerun(k, 3, NULL);
        first = pow(10, floor(log10(first > 0 ? fmin(first, last / 100) : last / 1e9)));
    }
    k->figure.x_range[0] = first;
    k->figure.x_range[1] = last;
    space_numbers(first, last, k->figure.log_x, &(numbers){times, POINTS});
    rerun(k, s->options.max_steps, &output);
    k->curves = allocate_rows(s, rows, k->shown.count);
    require(s->run,
            fill_columns(s->run->context, s, k->shown,
                         (sample_points){output.times, output.values, k->parameters}, k->curves));
}

static stria_matrix curve_of(const ode_plot *k, int shown, int64_t system)
{
    const stria_matrix all = k->curves;

    return stria_view((double *)all.data + system * all.cols + shown, STRIA_DOUBLE, POINTS, 1,
                      k->states.rows * all.cols, 1);
}

/* With a comma between it and what is there. A label that grows too long is cut short. */
static void append_name(char label[LABEL_BYTES], const char *name, const char *value)
{
    const size_t used = strlen(label);

    (void)snprintf(label + used, LABEL_BYTES - used, "%s%s%s", used ? ", " : "", name, value);
}

/* Of one system, each state joins the first subplot that leaves all its states readable. */
static void group_states(ode_plot *k)
{
    struct {
        double least, most, narrowest;
    } axes[MOST_CURVES] = {0};

    for (int j = 0; j < k->shown.count; j++) {
        const stria_matrix curve = curve_of(k, j, 0);
        const plot_axis own = axis_round(&curve, 1, false);
        const double extent = own.most > own.least ? own.most - own.least : fabs(own.most);
        const double needs = extent > 0 && !k->figure.log_y ? extent : INFINITY;
        int i = 0;

        while (i < k->figure.count &&
               LEAST_SHARE * (fmax(axes[i].most, own.most) - fmin(axes[i].least, own.least)) >
                   fmin(axes[i].narrowest, needs))
            i++;

        const bool is_new = i == k->figure.count;
        axes[i].least = is_new ? own.least : fmin(axes[i].least, own.least);
        axes[i].most = is_new ? own.most : fmax(axes[i].most, own.most);
        axes[i].narrowest = is_new ? needs : fmin(axes[i].narrowest, needs);
        k->figure.count += is_new;
        k->subplot_of[j] = i;
        append_name(k->figure.legend[j], k->shown.names[j], "");
    }
}

/* Adds what `setting` sets to each system's line of the legend, if it differs between them, with
 * enough digits to show the difference. */
static void label_systems(ode_plot *k, const char *setting)
{
    const symbol_ref set = find_symbol(k->study->model, setting, strcspn(setting, "="));
    const stria_matrix values = set.kind == STRIA_SYMBOL_STATE ? k->states : k->parameters;
    double digits = 0;

    for (int64_t i = 0; i < values.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double a = matrix_value(values, i, set.index);
            const double b = matrix_value(values, j, set.index);

            if (a != b)
                digits = fmin(fmax(fmax(digits, 4), ceil(log10(fabs(a / (a - b)))) + 2), 17);
        }
    }
    for (int64_t i = 0; digits > 0 && i < values.rows; i++) {
        char value[32];

        (void)snprintf(value, sizeof value, " = %.*g", (int)digits,
                       matrix_value(values, i, set.index));
        append_name(k->figure.legend[i], stria_model_name(k->study->model, set.kind, set.index),
                    value);
    }
}

/* Of several systems, each state has a subplot, and each system a style. */
static void separate_states(ode_plot *k)
{
    const stepper_flags *given = k->study->flags;

    take_rows(k->study->start, k->states);
    for (int i = 0; i < given->sweep.count; i++)
        label_systems(k, given->sweep.values[i]);
    for (int i = 0; i < given->set.count; i++)
        label_systems(k, given->set.values[i]);
    for (int j = 0; j < k->shown.count; j++)
        k->subplot_of[j] = k->figure.count++;
}

static void describe_subplot(void *data, int index, subplot *p)
{
    const ode_plot *k = data;

    for (int j = 0; j < k->shown.count; j++) {
        if (k->subplot_of[j] != index)
            continue;
        append_name(p->title, k->shown.names[j], "");
        for (int i = 0; i < k->states.rows; i++)
            p->values[k->states.rows > 1 ? i : j] = curve_of(k, j, i);
    }
    if (strlen(p->title) > LONGEST_TITLE && k->states.rows == 1) /* the legend names them */
        p->title[0] = '\0';
}

static void draw(ode_plot *k)
{
    const study *s = k->study;
    const char *slash = strrchr(s->run->given.operands[0], '/');
    char *title = k->figure.title;
    const int used =
        snprintf(title, LABEL_BYTES, "%.128s", slash ? slash + 1 : s->run->given.operands[0]);

    if (k->shown.count > MOST_CURVES)
        note(s->run, "the plot shows the first %d states; --show chooses others", MOST_CURVES);
    k->shown.count = least(k->shown.count, MOST_CURVES);
    if (k->states.rows > 1) {
        (void)snprintf(title + used, LABEL_BYTES, ": %" PRId64 " of %" PRId64 " systems",
                       k->states.rows, s->states.rows);
        separate_states(k);
    } else {
        group_states(k);
    }
    write_figure(s->run, &k->figure);
}

void write_plot(study *s)
{
    const int64_t systems = least(s->states.rows, MOST_SYSTEMS);
    stria_options on_cpu = s->run->given.options;
    ode_plot k = {.study = s,
                  .states = allocate_rows(s, systems, s->states.cols),
                  .parameters = allocate_rows(s, systems, s->parameters.cols),
                  .shown = s->shown,
                  .figure = {.x_label = "time",
                             .log_x = s->flags->log_time,
                             .log_y = s->flags->log_states,
                             .describe = describe_subplot,
                             .data = &k}};

    on_cpu.device = STRIA_DEVICE_CPU;
    require(s->run, stria_set_options(s->run->context, &on_cpu));

    const double last = rerun(&k, s->options.max_steps, NULL);
    if (!(last - s->options.start > 1e-11 * fabs(last))) {
        note(s->run, "there is nothing to plot: no system left its start");
        return;
    }
    sample(&k, s->options.start, last);
    draw(&k);
    s->drawn = s->flags->plot;
}
