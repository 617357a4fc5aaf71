#include "coupled/trial.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CHECKED_CELLS = 1 << 21, MARGINS = 4 };

static bool lack_memory(const trial *t)
{
    return !stria_fail(t->c->context, STRIA_OUT_OF_MEMORY, "out of memory");
}

/* The step depends on the spacing, which a stepper of one cell tells. */
static bool lay_out(trial *t, stria_cells_options *options)
{
    const example *e = t->example;
    const int64_t axes = stria_model_count(t->model, STRIA_SYMBOL_AXIS);
    stria_cells_options one = {.size = sizeof one, .shape = {1, axes > 1, axes > 2}, .step = 1};
    stria_cells *probe = NULL;
    plain_run *whole = &t->whole;
    bool works = !stria_cells_create(t->c->context, t->model, &one, &probe);

    whole->cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        double ends[] = {0, 1};

        works = works && (axis >= axes || !stria_cells_get_interval(probe, axis, ends, ends + 1));
        options->shape[axis] = one.shape[axis] * t->c->n;
        whole->shape[axis] = one.shape[axis] ? t->c->n : 1;
        whole->spacing[axis] = (ends[1] - ends[0]) / (double)whole->shape[axis];
        if (works && __builtin_mul_overflow(whole->cells, whole->shape[axis], &whole->cells))
            works = lack_memory(t);
    }
    stria_cells_destroy(probe);

    const double dx = whole->spacing[0];
    whole->step = e->step + e->courant * dx;
    if (e->diffusion > 0)
        whole->step = fmin(whole->step, dx * dx / (8 * e->diffusion));
    options->step = whole->step;
    return works;
}

static void choose_part(trial *t, bool is_grid)
{
    const int64_t plane = t->whole.cells / t->whole.shape[0];
    const int64_t planes = MOST_CHECKED_CELLS / plane + MARGINS + 1;

    t->part = t->whole;
    if (!is_grid || planes >= t->whole.shape[0])
        return;
    t->part.shape[0] = planes;
    t->part.cells = planes * plane;
    if (t->whole.mask)
        t->part.mask += t->whole.cells - t->part.cells;
}

static bool prepare_cells(trial *t, unsigned features)
{
    plain_run *whole = &t->whole;

    if (features & STRIA_MODEL_EDGES) {
        if (!make_edges(whole->cells, &whole->edges))
            return lack_memory(t);
        if (stria_cells_connect(t->stepper, &whole->edges))
            return false;
    }
    if (features & STRIA_MODEL_MASK) {
        whole->mask = malloc((size_t)whole->cells * sizeof *whole->mask);
        if (!whole->mask)
            return lack_memory(t);
        if (stria_cells_get_mask(t->stepper, stria_vector(whole->mask, whole->cells)))
            return false;
    }
    if (!t->example->starts_rough)
        return true;

    /* The machine fills many short lines faster than a few long ones. */
    const int64_t elements = t->local.rows * t->local.cols;
    const int64_t line = elements % 1024 == 0 ? 1024 : t->local.rows;
    t->c->machine->generate(
        stria_view(t->local.data, t->local.type, line, elements / line, 1, line),
        (entries){.type = t->local.type, .seed = 1});
    return !stria_cells_set(t->stepper, STRIA_SYMBOL_STATE, 0, t->local);
}

bool open_trial(trial *t)
{
    const bench_case *c = t->c;
    stria_options where = c->settings->options;
    stria_cells_options options = {
        .size = sizeof options, .method = t->example->method, .type = c->type};

    where.device = c->device;
    t->report.size = sizeof t->report;
    if (stria_set_options(c->context, &where) ||
        stria_model_parse(c->context, t->example->text, &t->model) || !lay_out(t, &options) ||
        stria_cells_create(c->context, t->model, &options, &t->stepper))
        return false;

    const unsigned features = stria_model_features(t->model);
    const int64_t cells = t->whole.cells;
    const int64_t states = stria_model_count(t->model, STRIA_SYMBOL_STATE);
    t->local = stria_view(c->machine->allocate(cells * states * (int64_t)stria_type_size(c->type)),
                          c->type, cells, states, 1, cells);
    if (!t->local.data)
        return lack_memory(t);
    if (!prepare_cells(t, features))
        return false;
    choose_part(t, features & STRIA_MODEL_GRID);
    t->start = malloc((size_t)part_elements(t) * sizeof *t->start);
    return t->start ? advance_trial(t, 0) : lack_memory(t);
}

void close_trial(trial *t)
{
    stria_cells_destroy(t->stepper);
    stria_model_destroy(t->model);
    t->c->machine->release(t->local.data);
    free_edges(&t->whole.edges);
    free((void *)t->whole.mask);
    free(t->start);
}

bool advance_trial(trial *t, int steps)
{
    t->whole.steps += steps;
    return !stria_cells_advance(t->stepper, (double)t->whole.steps * t->whole.step, NULL,
                                &t->report);
}

bool fetch_part(const trial *t, double *to)
{
    const int64_t size = (int64_t)stria_type_size(t->local.type);
    const int64_t cells = t->part.cells;
    void *room = malloc((size_t)(cells * size));

    for (int64_t k = 0; room && k < t->local.cols; k++) {
        t->c->machine->copy(room, (char *)t->local.data + ((k + 1) * t->whole.cells - cells) * size,
                            cells * size);
        for (int64_t i = 0; i < cells; i++)
            *to++ = t->local.type == STRIA_FLOAT ? ((float *)room)[i] : ((double *)room)[i];
    }

    const bool is_done = room || lack_memory(t);
    free(room);
    return is_done;
}

bool begin_plain_run(const trial *t, stria_type type, plain_run *run)
{
    const size_t count = (size_t)part_elements(t);

    *run = t->part;
    run->steps = 0;
    run->states = malloc(count * sizeof(double));
    run->spare = malloc(2 * count * sizeof(double));
    if (!run->states || !run->spare)
        return lack_memory(t);
    if (type == STRIA_DOUBLE)
        memcpy(run->states, t->start, count * sizeof(double));
    for (size_t i = 0; type == STRIA_FLOAT && i < count; i++)
        ((float *)run->states)[i] = (float)t->start[i];
    return true;
}
