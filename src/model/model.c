/* Making models, and asking about their symbols. */
#include "model/model.h"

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
    return slots;
}

bool allocate_symbols(stria_model *model, int states, int parameters, int axes)
{
    const int counts[] = {[STRIA_SYMBOL_STATE] = states,
                          [STRIA_SYMBOL_PARAMETER] = parameters,
                          [STRIA_SYMBOL_AXIS] = axes};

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
    if (!allocate_symbols(model, (int)given.states, (int)given.parameters, 0))
        return false;
    for (int kind = 0; kind < SYMBOL_KINDS; kind++)
        for (int i = 0; i < model->counts[kind]; i++) {
            const bool is_state = kind == STRIA_SYMBOL_STATE;
            symbol *s = &model->symbols[kind][i];
            char name[16];

            (void)snprintf(name, sizeof name, "%c%d", is_state ? 'y' : 'p', i);
            *s = (symbol){strdup(name), NAN, is_state && given.algebraic && given.algebraic[i]};
            model->has_algebraic |= s->algebraic;
            if (!s->name)
                return false;
        }
    given.algebraic = NULL;
    model->callbacks = given;
    model->has_stop = given.stop != NULL;
    model->autonomous = given.autonomous != 0;
    return true;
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
    return !model->features ||
           reject(context, "the model has a grid, a network, noise or update rules: step it as "
                           "coupled cells (stria cells, or <stria/cells.h>)");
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
