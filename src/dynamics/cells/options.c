/* The options of a stepper, and whether they suit its model. */
#include "dynamics/cells/stepper.h"

#include "core/arguments.h"
#include "dynamics/common/host.h"

#include <inttypes.h>
#include <math.h>

#define LONGEST_AXIS (INT64_C(1) << 30)
#define MOST_CELLS (INT64_C(1) << 40)

const char *stria_cells_method_name(stria_cells_method method)
{
    static const char *const names[] = {
        [STRIA_CELLS_RULES] = "rules",   [STRIA_CELLS_EULER] = "euler",
        [STRIA_CELLS_HEUN] = "heun",     [STRIA_CELLS_RK4] = "rk4",
        [STRIA_CELLS_IMEX1] = "imex1",   [STRIA_CELLS_IMEX2] = "imex2",
        [STRIA_CELLS_ADI1] = "adi1",     [STRIA_CELLS_ADI2] = "adi2",
        [STRIA_CELLS_VERLET] = "verlet", [STRIA_CELLS_IMEX_ADI] = "imex-adi"};

    return (unsigned)method < sizeof names / sizeof *names ? names[method] : NULL;
}

static bool check_model(stria_context *context, const stria_model *model)
{
    if (has_callbacks(model))
        return reject(context, "coupled cells need a model that is made from text");
    if (model->has_stop)
        return reject(context, "coupled cells have no stop condition");
    return state_count(model) <= MOST_CELL_STATES ||
           reject(context, "a cell may have %d states at most, not %d", MOST_CELL_STATES,
                  state_count(model));
}

static bool check_shape(stria_context *context, const stria_model *model, const int64_t *shape)
{
    static const char *const grids[AXES] = {"no grid", "one axis", "two axes"};
    const int axes = axis_count(model);
    const int lengths = (int)greatest(axes, 1);
    double cells = 1;

    for (int a = lengths; a < AXES; a++)
        if (shape[a])
            return reject(context, "the shape has %d sides, but the model has %s", a + 1,
                          grids[axes]);
    for (int a = 0; a < lengths; a++) {
        if (shape[a] < 1 || shape[a] > LONGEST_AXIS)
            return reject(context, "the shape gives %s%s %" PRId64 " cells, not from 1 to 2^30",
                          axes ? "the axis " : "the network",
                          axes ? stria_model_name(model, STRIA_SYMBOL_AXIS, a) : "", shape[a]);
        cells *= (double)shape[a];
    }
    return cells < (double)MOST_CELLS || reject(context, "the grid has 2^40 cells or more");
}

bool depends_on_step(const stria_model *model)
{
    const graph *g = &model->equations.graph;

    for (const node *n = g->nodes; n < g->nodes + g->count; n++)
        if (n->reads & KIND(STEP))
            return true;
    return false;
}

static bool check_step(stria_context *context, const stria_model *model, double step)
{
    const char *need = depends_on_step(model) ? "dt" : NULL;

    need = model->features & STRIA_MODEL_NOISE ? "noise" : need;
    need = model->features & STRIA_MODEL_RULES ? "update rules" : need;
    if (!(step >= 0) || isinf(step))
        return reject(context,
                      "step is %g, but must be positive and finite, or 0 for adaptive steps", step);
    return step > 0 || !need || reject(context, "a model with %s needs a given step", need);
}

static bool choose_method(stria_context *context, const stria_model *model, double step,
                          stria_cells_method *method)
{
    const bool has_rules = model->features & STRIA_MODEL_RULES;

    if (*method == STRIA_CELLS_DEFAULT)
        *method = has_rules ? STRIA_CELLS_RULES : STRIA_CELLS_IMEX_ADI;
    if (*method == STRIA_CELLS_IMEX_ADI && step > 0)
        *method = STRIA_CELLS_IMEX2;
    if (!stria_cells_method_name(*method))
        return reject(context, "method cannot be %d", (int)*method);
    if (has_rules != (*method == STRIA_CELLS_RULES))
        return reject(context, "the method '%s' does not suit a model with %s",
                      stria_cells_method_name(*method), has_rules ? "update rules" : "rates");
    return true;
}

static bool choose_tolerance(stria_context *context, const char *name, double *tolerance,
                             double usual)
{
    if (!(*tolerance >= 0) || isinf(*tolerance))
        return reject(context, "%s cannot be %g", name, *tolerance);
    *tolerance = *tolerance > 0 ? *tolerance : usual;
    return true;
}

bool complete_options(stria_context *context, const stria_model *model, stria_cells_options *o)
{
    if (!check_model(context, model))
        return false;
    o->type = (int)o->type ? o->type : STRIA_DOUBLE;
    if (o->type != STRIA_FLOAT && o->type != STRIA_DOUBLE)
        return reject(context, "type is %s, but cells are float or double", type_name(o->type));
    if (!isfinite(o->start))
        return reject(context, "start is %g", o->start);
    return check_shape(context, model, o->shape) && check_step(context, model, o->step) &&
           choose_method(context, model, o->step, &o->method) &&
           choose_tolerance(context, "rtol", &o->rtol, default_rtol(o->type)) &&
           choose_tolerance(context, "atol", &o->atol, o->step > 0 ? default_atol(o->type) : 0);
}
