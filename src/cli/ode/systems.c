/* From the command line to the stepper's options and its systems. */
#include "cli/ode/study.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The values of one --set or --sweep. System i takes value i / period, counting round. */
typedef struct value_list {
    int64_t period;
    numbers numbers;
} value_list;

/* Each is VALUE, which is `common` to all states, or NAME=VALUE. Returns those of the states. */
static const double *read_tolerances(study *s, const char *flag, const repeated *given,
                                     double *common)
{
    const size_t states = (size_t)stria_model_count(s->model, STRIA_SYMBOL_STATE);
    double *each = own(s->run, calloc(states, sizeof *each), free);

    for (int i = 0; i < given->count; i++) {
        const char *text = given->values[i];
        const char *equals = strchr(text, '=');
        const int64_t state =
            equals ? find_name(s->model, STRIA_SYMBOL_STATE, text, (size_t)(equals - text)) : 0;

        if (state < 0)
            bad_usage(s->run, "%s %s: the model has no such state", flag, text);
        *(equals ? &each[state] : common) =
            read_positive_number(s->run, flag, equals ? equals + 1 : text, 0);
    }
    return each;
}

static void read_table(study *s, setting table)
{
    matrix_file file = open_matrix_file(s->run, table.text);
    stria_model *made = NULL;

    if (file.array.axes > 2 || stria_array_cols(&file.array) != 2)
        refuse_shape(s->run, &file, "but a table has two columns: arguments and values");
    require(s->run, stria_model_with_table(s->run->context, s->model,
                                           stria_model_name(s->model, table.kind, table.index),
                                           load_matrix_file(s->run, &file, STRIA_DOUBLE), &made));
    release(s->run, file.matrix.data);
    release(s->run, s->model);
    s->model = own_model(s->run, made);
}

void read_tables(study *s)
{
    setting tables[MOST_REPEATS];

    for (int i = 0; i < s->flags->table.count; i++) {
        read_setting(s->run, s->model, "--table", s->flags->table.values[i], true, tables, i);
        read_table(s, tables[i]);
    }
}

static const char *name_of_method(int method)
{
    return stria_ode_method_name((stria_ode_method)method);
}

void read_stepper_options(study *s)
{
    const stepper_flags *given = s->flags;
    stria_ode_options *options = &s->options;

    *options = (stria_ode_options){.size = sizeof *options, .max_steps = given->max_steps};
    options->method = (stria_ode_method)read_method(s->run, given->method, name_of_method, 0);
    s->to = read_number(s->run, "--to", given->to);
    options->start = given->from ? read_number(s->run, "--from", given->from) : 0;
    options->step = read_positive_number(s->run, "--step", given->step, 0);
    options->max_step = read_positive_number(s->run, "--max-step", given->max_step, 0);
    options->rtols = read_tolerances(s, "--rtol", &given->rtol, &options->rtol);
    options->atols = read_tolerances(s, "--atol", &given->atol, &options->atol);
    if (given->times)
        s->times = read_numbers(s->run, "--times", given->times);
}

/* A parameter that became Inf could still give finite rates. */
static void check_fits_float(const study *s, const char *flag, const char *text, numbers given)
{
    for (int64_t i = 0; i < given.count; i++)
        if (isfinite(given.values[i]) && fabs(given.values[i]) > FLT_MAX)
            bad_usage(s->run, "%s %s has %g, which is too large for float", flag, text,
                      given.values[i]);
}

/* The lists of --set go side by side, and vary fastest. Before them, the last --sweep does. */
static int64_t count_systems(study *s, value_list *lists)
{
    const repeated *set = &s->flags->set;
    int64_t systems = 1;

    for (int i = 0; i < set->count; i++) {
        const int64_t count = lists[i].numbers.count;

        if (count > 1 && systems > 1 && count != systems)
            bad_usage(s->run,
                      "--set %s has %" PRId64 " values, but an earlier one has %" PRId64
                      "; --sweep takes every combination",
                      set->values[i], count, systems);
        systems = count > 1 ? count : systems;
    }
    for (int i = set->count + s->flags->sweep.count - 1; i >= set->count; i--) {
        lists[i].period = systems;
        if (__builtin_mul_overflow(systems, lists[i].numbers.count, &systems))
            bad_usage(s->run, "the sweep has too many systems");
    }
    return systems;
}

static void apply_settings(const setting *settings, const value_list *lists, int count,
                           stria_symbol_kind kind, stria_matrix a)
{
    for (int k = 0; k < count; k++)
        for (int64_t i = 0; settings[k].kind == kind && i < a.rows; i++)
            set_matrix_value(a, i, settings[k].index,
                             lists[k].numbers.values[i / lists[k].period % lists[k].numbers.count]);
}

static void fill_systems(study *s, const setting *settings, const value_list *lists, int count,
                         int64_t systems)
{
    const stria_type type = s->flags->single ? STRIA_FLOAT : STRIA_DOUBLE;
    const int64_t n = stria_model_count(s->model, STRIA_SYMBOL_STATE);
    const int64_t m = stria_model_count(s->model, STRIA_SYMBOL_PARAMETER);

    s->states = allocate_matrix(s->run, "the states", type, systems, n, STRIA_ORDER_ROWS);
    s->start = allocate_matrix(s->run, "the states", type, systems, n, STRIA_ORDER_ROWS);
    s->parameters = allocate_matrix(s->run, "the parameters", type, systems, m, STRIA_ORDER_ROWS);
    for (int64_t i = 0; i < systems; i++)
        for (int64_t j = 0; j < m; j++)
            set_matrix_value(s->parameters, i, j,
                             stria_model_default(s->model, STRIA_SYMBOL_PARAMETER, j));
    apply_settings(settings, lists, count, STRIA_SYMBOL_PARAMETER, s->parameters);
    require(s->run, stria_model_initial_states(s->run->context, s->model, s->parameters, s->start));
    apply_settings(settings, lists, count, STRIA_SYMBOL_STATE, s->start);
    memcpy(s->states.data, s->start.data, (size_t)bytes_in(s->states));
}

void make_systems(study *s)
{
    const repeated *set = &s->flags->set;
    const int count = set->count + s->flags->sweep.count;
    setting settings[2 * MOST_REPEATS] = {0};
    value_list lists[2 * MOST_REPEATS] = {0};

    for (int i = 0; i < count; i++) {
        const char *flag = i < set->count ? "--set" : "--sweep";
        const char *text = i < set->count ? set->values[i] : s->flags->sweep.values[i - set->count];

        read_setting(s->run, s->model, flag, text, false, settings, i);
        lists[i] = (value_list){1, read_numbers(s->run, flag, settings[i].text)};
        if (s->flags->single)
            check_fits_float(s, flag, text, lists[i].numbers);
    }
    fill_systems(s, settings, lists, count, count_systems(s, lists));
    for (int i = 0; i < count; i++)
        release(s->run, lists[i].numbers.values);
}
