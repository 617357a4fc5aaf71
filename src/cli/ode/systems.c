/* From the command line to the stepper's options and its systems. */
#include "cli/ode/study.h"

#include <stdlib.h>
#include <string.h>

/* One --set or --sweep. System i takes value i / period, counting round. */
typedef struct setting {
    stria_symbol_kind kind;
    int64_t index, period;
    numbers numbers;
} setting;

int64_t find_symbol(const study *s, stria_symbol_kind kind, const char *name, size_t length)
{
    char whole[256];

    (void)snprintf(whole, sizeof whole, "%.*s", (int)length, name);
    return stria_model_find(s->model, kind, whole);
}

/* Each is VALUE, for all states, or NAME=VALUE. */
static stria_status read_tolerances(study *s, const char *flag, const repeated *given,
                                    double *common, double *each)
{
    for (int i = 0; i < given->count; i++) {
        const char *text = given->values[i];
        const char *equals = strchr(text, '=');
        const int64_t state =
            equals ? find_symbol(s, STRIA_SYMBOL_STATE, text, (size_t)(equals - text)) : 0;

        if (state < 0)
            return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                              "%s %s: the model has no such state", flag, text);
        if (read_positive_number(s->run, flag, equals ? equals + 1 : text,
                                 equals ? &each[state] : common))
            return STRIA_BAD_ARGUMENT;
    }
    return STRIA_OK;
}

static stria_status read_method(study *s)
{
    char known[256] = "";
    int used = 0;

    if (!s->words->method)
        return STRIA_OK;
    for (stria_method m = STRIA_METHOD_RODAS5P; stria_method_name(m); m++) {
        if (strcmp(s->words->method, stria_method_name(m)) == 0) {
            s->options.method = m;
            return STRIA_OK;
        }
        used += snprintf(known + used, sizeof known - (size_t)used, " %s", stria_method_name(m));
    }
    return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                      "--method cannot be \"%s\": it is one of%s", s->words->method, known);
}

stria_status read_stepper_options(study *s)
{
    const ode_words *given = s->words;
    const size_t n = (size_t)stria_model_count(s->model, STRIA_SYMBOL_STATE);
    stria_ode_options *options = &s->options;

    s->tolerances = calloc(2 * n, sizeof *s->tolerances);
    if (!s->tolerances)
        return stria_fail(s->run->context, STRIA_OUT_OF_MEMORY, "out of memory");
    *options = (stria_ode_options){.size = sizeof *options,
                                   .rtols = s->tolerances,
                                   .atols = s->tolerances + n,
                                   .max_steps = given->max_steps};
    if (read_method(s) || read_number(s->run, "--to", given->to, &s->to) ||
        read_number(s->run, "--from", given->from ? given->from : "0", &options->start) ||
        read_positive_number(s->run, "--step", given->step, &options->step) ||
        read_positive_number(s->run, "--max-step", given->max_step, &options->max_step) ||
        read_tolerances(s, "--rtol", &given->rtol, &options->rtol, s->tolerances) ||
        read_tolerances(s, "--atol", &given->atol, &options->atol, s->tolerances + n))
        return STRIA_BAD_ARGUMENT;
    return given->times ? read_numbers(s->run, "--times", given->times, &s->times) : STRIA_OK;
}

/* Reads settings[count], which may not repeat an earlier one. */
static stria_status read_setting(study *s, const char *flag, const char *text, setting *settings,
                                 int count)
{
    stria_context *context = s->run->context;
    const size_t length = strcspn(text, "=");
    setting *next = &settings[count];

    if (!text[length] || !text[length + 1])
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "%s takes NAME=VALUE or NAME=FILE, not \"%s\"", flag, text);
    next->kind = find_symbol(s, STRIA_SYMBOL_STATE, text, length) < 0 ? STRIA_SYMBOL_PARAMETER
                                                                      : STRIA_SYMBOL_STATE;
    next->index = find_symbol(s, next->kind, text, length);
    next->period = 1;
    if (next->index < 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "%s: the model has no parameter or state \"%.*s\"", flag, (int)length,
                          text);
    for (int i = 0; i < count; i++)
        if (settings[i].kind == next->kind && settings[i].index == next->index)
            return stria_fail(context, STRIA_BAD_ARGUMENT, "%.*s is given twice", (int)length,
                              text);
    return read_numbers(s->run, flag, text + length + 1, &next->numbers);
}

/* The lists of --set go side by side, and vary fastest. Before them, the last --sweep does. */
static stria_status count_systems(study *s, setting *settings, int64_t *systems)
{
    const repeated *set = &s->words->set;

    *systems = 1;
    for (int i = 0; i < set->count; i++) {
        const int64_t count = settings[i].numbers.count;

        if (count > 1 && *systems > 1 && count != *systems)
            return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                              "--set %s has %" PRId64 " values, but an earlier one has %" PRId64
                              "; --sweep takes every combination",
                              set->values[i], count, *systems);
        *systems = count > 1 ? count : *systems;
    }
    for (int i = set->count + s->words->sweep.count - 1; i >= set->count; i--) {
        settings[i].period = *systems;
        if (__builtin_mul_overflow(*systems, settings[i].numbers.count, systems))
            return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                              "the sweep has too many systems");
    }
    return STRIA_OK;
}

static void apply_settings(const setting *settings, int count, stria_symbol_kind kind,
                           stria_matrix a)
{
    for (const setting *each = settings; each < settings + count; each++)
        for (int64_t i = 0; each->kind == kind && i < a.rows; i++)
            set_matrix_value(a, i, each->index,
                             each->numbers.values[i / each->period % each->numbers.count]);
}

static stria_status fill_systems(study *s, const setting *settings, int count, int64_t systems)
{
    const stria_type type = s->words->single ? STRIA_FLOAT : STRIA_DOUBLE;
    const int64_t n = stria_model_count(s->model, STRIA_SYMBOL_STATE);
    const int64_t m = stria_model_count(s->model, STRIA_SYMBOL_PARAMETER);
    stria_status status =
        allocate_matrix(s->run, "the states", type, systems, n, STRIA_ORDER_ROWS, &s->states);

    if (status == STRIA_OK)
        status =
            allocate_matrix(s->run, "the states", type, systems, n, STRIA_ORDER_ROWS, &s->start);
    if (status == STRIA_OK)
        status = allocate_matrix(s->run, "the parameters", type, systems, m, STRIA_ORDER_ROWS,
                                 &s->parameters);
    if (status != STRIA_OK)
        return status;
    for (int64_t i = 0; i < systems; i++)
        for (int64_t j = 0; j < m; j++)
            set_matrix_value(s->parameters, i, j,
                             stria_model_default(s->model, STRIA_SYMBOL_PARAMETER, j));
    apply_settings(settings, count, STRIA_SYMBOL_PARAMETER, s->parameters);
    status = stria_model_initial_states(s->run->context, s->model, s->parameters, s->start);
    apply_settings(settings, count, STRIA_SYMBOL_STATE, s->start);
    memcpy(s->states.data, s->start.data, (size_t)(systems * n) * stria_type_size(type));
    return status;
}

stria_status make_systems(study *s)
{
    const repeated *set = &s->words->set;
    const int count = set->count + s->words->sweep.count;
    setting settings[2 * MOST_REPEATS] = {0};
    stria_status status = STRIA_OK;
    int64_t systems = 0;

    for (int i = 0; i < count && status == STRIA_OK; i++)
        status = i < set->count ? read_setting(s, "--set", set->values[i], settings, i)
                                : read_setting(s, "--sweep", s->words->sweep.values[i - set->count],
                                               settings, i);
    if (status == STRIA_OK)
        status = count_systems(s, settings, &systems);
    if (status == STRIA_OK)
        status = fill_systems(s, settings, count, systems);
    for (int i = 0; i < count; i++)
        free(settings[i].numbers.values);
    return status;
}
