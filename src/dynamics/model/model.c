/* Making models, and asking about their symbols. */
#include "dynamics/model/model.h"

#include "core/arguments.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CALLBACK_SYMBOLS = 1 << 24 };

int most_slots(const stria_model *model)
{
    int slots = 1;

    for (int id = 0; id < PROGRAM_COUNT; id++)
        slots = (int)greatest(slots, model->programs[id].slots);
    for (int id = 0; id < SPLIT_PROGRAMS; id++)
        slots = (int)greatest(slots, model->wide_parts[id].slots);
    return slots;
}

int most_wide_values(const stria_model *model)
{
    int count = 1;

    for (int id = 0; id < SPLIT_PROGRAMS; id++)
        count = (int)greatest(count, model->wide_counts[id]);
    return count;
}

bool any_sign_rule(const stria_model *model)
{
    for (int i = 0; i < state_count(model); i++)
        if (model->symbols[STRIA_SYMBOL_STATE][i].sign != SIGN_FREE)
            return true;
    return false;
}

bool allocate_symbols(stria_model *model, const int counts[SYMBOL_KINDS])
{
    for (int kind = 0; kind < SYMBOL_KINDS; kind++) {
        model->symbols[kind] = calloc((size_t)counts[kind] + 1, sizeof(symbol));
        if (!model->symbols[kind])
            return false;
        model->counts[kind] = counts[kind];
    }
    return true;
}

void stria_model_destroy(stria_model *model)
{
    if (!model)
        return;
    for (int kind = 0; kind < SYMBOL_KINDS; kind++) {
        for (int i = 0; i < model->counts[kind]; i++)
            free(model->symbols[kind][i].name);
        free(model->symbols[kind]);
    }
    for (int id = 0; id < PROGRAM_COUNT; id++)
        program_free(&model->programs[id]);
    for (int id = 0; id < SPLIT_PROGRAMS; id++)
        program_free(&model->wide_parts[id]);
    host_code_free(&model->host);
    free(model->definitions);
    free(model->tables.data);
    free(model->origins);
    free((void *)model->callbacks.switch_times);
    graph_free(&model->equations.graph);
    free(model->equations.states);
    free(model->text);
    free(model);
}

static bool check_making(stria_context *context, const char *name, const void *from,
                         stria_model **model)
{
    if (!model)
        return reject(context, "model is NULL");
    *model = NULL;
    return context && (from || reject(context, "%s is NULL", name));
}

/* Hands the model over, unless the source has failed. */
static stria_status deliver(const source *s, stria_model *made, stria_model **model)
{
    if (s->status == STRIA_OK)
        *model = made;
    else
        stria_model_destroy(made);
    return s->status;
}

static stria_status from_source(source *s, stria_model **model)
{
    stria_model *made = calloc(1, sizeof *made);

    if (made)
        compile_model(s, made);
    else
        no_memory(s);
    return deliver(s, made, model);
}

stria_status stria_model_parse(stria_context *context, const char *text, stria_model **model)
{
    if (!check_making(context, "text", text, model))
        return STRIA_BAD_ARGUMENT;
    return from_source(&(source){.context = context, .text = text}, model);
}

stria_status stria_model_read(stria_context *context, const char *path, stria_model **model)
{
    source s = {.context = context, .path = path};

    if (!check_making(context, "path", path, model))
        return STRIA_BAD_ARGUMENT;

    char *text = read_text(&s);
    s.text = text;
    if (text)
        from_source(&s, model);
    free(text);
    return s.status;
}

static bool adopt_callbacks(stria_model *model, stria_model_callbacks given)
{
    if (!allocate_symbols(model, (int[SYMBOL_KINDS]){(int)given.states, (int)given.parameters}))
        return false;
    for (int kind = 0; kind < SYMBOL_KINDS; kind++)
        for (int i = 0; i < model->counts[kind]; i++) {
            const bool is_state = kind == STRIA_SYMBOL_STATE;
            symbol *s = &model->symbols[kind][i];
            char name[16];

            (void)snprintf(name, sizeof name, "%c%d", is_state ? 'y' : 'p', i);
            *s = (symbol){.name = strdup(name),
                          .value = NAN,
                          .algebraic = is_state && given.algebraic && given.algebraic[i]};
            model->has_algebraic |= s->algebraic;
            if (!s->name)
                return false;
        }

    const size_t bytes = (size_t)given.switch_count * sizeof(double);
    double *times = malloc(bytes + 1);
    if (!times)
        return false;
    given.switch_times = bytes ? memcpy(times, given.switch_times, bytes) : times;
    given.algebraic = NULL;
    model->callbacks = given;
    model->has_stop = given.stop != NULL;
    model->autonomous = given.autonomous != 0;
    return build_callback_code(model);
}

static bool check_callbacks(stria_context *context, const stria_model_callbacks *given)
{
    if (!given->rates)
        return reject(context, "callbacks.rates is NULL");
    if (given->states < 1 || given->states > MOST_CALLBACK_SYMBOLS)
        return reject(context, "callbacks.states is %" PRId64 ", not between 1 and %d",
                      given->states, MOST_CALLBACK_SYMBOLS);
    if (given->parameters < 0 || given->parameters > MOST_CALLBACK_SYMBOLS)
        return reject(context, "callbacks.parameters is %" PRId64 ", not between 0 and %d",
                      given->parameters, MOST_CALLBACK_SYMBOLS);
    if (given->switch_count < 0 || (given->switch_count && !given->switch_times))
        return reject(context, "callbacks.switch_count is negative, or switch_times is NULL");
    for (int64_t i = 0; i < given->switch_count; i++)
        if (!isfinite(given->switch_times[i]) ||
            (i && given->switch_times[i] < given->switch_times[i - 1]))
            return reject(context,
                          "switch time %" PRId64 " is %g: they must be finite, and in order", i + 1,
                          given->switch_times[i]);
    return true;
}

stria_status stria_model_from_callbacks(stria_context *context,
                                        const stria_model_callbacks *callbacks, stria_model **model)
{
    stria_model_callbacks given = {.size = sizeof given};
    source s = {.context = context};

    if (!check_making(context, "callbacks", callbacks, model) ||
        !take_sized(context, "callbacks", &given, callbacks))
        return STRIA_BAD_ARGUMENT;
    if (!check_callbacks(context, &given))
        return STRIA_BAD_ARGUMENT;

    stria_model *made = calloc(1, sizeof *made);
    if (!made || !adopt_callbacks(made, given))
        no_memory(&s);
    return deliver(&s, made, model);
}

const char *stria_model_text(const stria_model *model)
{
    return model ? model->text : NULL;
}

unsigned stria_model_features(const stria_model *model)
{
    return model ? model->features : 0;
}

int64_t stria_model_count(const stria_model *model, stria_symbol_kind kind)
{
    return model && (unsigned)kind < SYMBOL_KINDS ? model->counts[kind] : 0;
}

static const symbol *symbol_at(const stria_model *model, stria_symbol_kind kind, int64_t index)
{
    return index >= 0 && index < stria_model_count(model, kind) ? &model->symbols[kind][index]
                                                                : NULL;
}

const char *stria_model_name(const stria_model *model, stria_symbol_kind kind, int64_t index)
{
    const symbol *s = symbol_at(model, kind, index);
    return s ? s->name : NULL;
}

double stria_model_default(const stria_model *model, stria_symbol_kind kind, int64_t index)
{
    const symbol *s = symbol_at(model, kind, index);
    return s ? s->value : NAN;
}

int64_t stria_model_find(const stria_model *model, stria_symbol_kind kind, const char *name)
{
    for (int64_t i = 0; name && i < stria_model_count(model, kind); i++)
        if (!strcmp(model->symbols[kind][i].name, name))
            return i;
    return -1;
}

bool check_single_system(stria_context *context, const stria_model *model)
{
    if (model->features)
        return reject(context, "the model has a grid, a network, noise or update rules: step it as "
                               "coupled cells (stria cells, or <stria/cells.h>)");
    for (int k = 0; k < table_count(model); k++)
        if (!knots_of(model, k).rows)
            return reject(context,
                          "the table '%s' has no values: give them in the text, by --table "
                          "NAME=FILE, or by with_table()",
                          stria_model_name(model, STRIA_SYMBOL_TABLE, k));
    return true;
}

bool check_symbol_matrix(stria_context *context, const stria_model *model, stria_symbol_kind kind,
                         const char *name, view a)
{
    if (!check_matrix(context, name, a))
        return false;
    if (is_complex(a.type))
        return reject(context, "%s is %s, but models are real", name, type_name(a.type));
    if (a.cols != model->counts[kind])
        return reject(
            context, "%s has %" PRId64 " columns, but the model has %d %s; a system is a row", name,
            a.cols, model->counts[kind], kind == STRIA_SYMBOL_STATE ? "states" : "parameters");
    return true;
}

bool check_parameters(stria_context *context, const stria_model *model, view parameters,
                      int64_t systems)
{
    if (!parameters.data && is_empty(parameters))
        return !has_callbacks(model) || !parameter_count(model) || !systems ||
               reject(context, "parameters has no data, and callbacks have no defaults");
    if (!check_symbol_matrix(context, model, STRIA_SYMBOL_PARAMETER, "parameters", parameters))
        return false;
    if (parameters.rows != 1 && parameters.rows != systems)
        return reject(context,
                      "parameters has %" PRId64 " rows, not 1 or one for each of %" PRId64
                      " systems",
                      parameters.rows, systems);
    return true;
}
