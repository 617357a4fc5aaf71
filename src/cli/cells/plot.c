/* --plot: the final states as a PNG. */
#include "cli/cells/simulation.h"
#include "cli/picture/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PANELS = 16 };

typedef struct drawing {
    const simulation *simulation;
    state_list shown;
    stria_matrix values; /* of the present panel */

    /* Of a grid. */
    double ranges[3][2];
    int cut;       /* the axis across a slice, or -1 */
    int64_t plane; /* its cell along that axis */

    /* Of a network whose nodes have places. */
    symbol places[2];
    stria_matrix coordinates[2];
    bool has_places;
} drawing;

static const char *axis_name(const simulation *s, int axis)
{
    return stria_model_name(s->model, STRIA_SYMBOL_AXIS, axis);
}

/* By default, through the middle of the last axis. */
static stria_status choose_slice(drawing *d)
{
    const simulation *s = d->simulation;
    const char *text = s->words->slice;
    const size_t length = text ? strcspn(text, "=") : 0;
    double at = 0;

    d->cut = s->axes == 3 ? 2 : -1;
    d->plane = s->options.shape[2] / 2;
    if (!text)
        return STRIA_OK;
    if (s->axes < 3)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                          "--slice needs a grid of three axes");
    d->cut = (int)find_name(s->model, STRIA_SYMBOL_AXIS, text, length);
    if (d->cut < 0 || !text[length])
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                          "--slice takes AXIS=COORDINATE, such as %s=0.5, not \"%s\"",
                          axis_name(s, 2), text);
    if (read_number(s->run, "--slice", text + length + 1, &at) != STRIA_OK)
        return STRIA_BAD_ARGUMENT;

    const double *range = d->ranges[d->cut];
    const double cells = (double)s->options.shape[d->cut];
    if (at < range[0] || at > range[1])
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                          "--slice %s is outside the grid, which runs from %g to %g", text,
                          range[0], range[1]);
    d->plane = (int64_t)fmin(cells * (at - range[0]) / (range[1] - range[0]), cells - 1);
    return STRIA_OK;
}

/* By default, the states x and y if the model has them. */
static stria_status choose_places(drawing *d)
{
    const simulation *s = d->simulation;
    const char *text = s->words->places ? s->words->places : "x,y";
    const size_t length = strcspn(text, ",");
    const char *second = text + length + (text[length] == ',');

    d->places[0] = find_symbol(s->model, text, length);
    d->places[1] = find_symbol(s->model, second, strlen(second));
    d->has_places = d->places[0].index >= 0 && d->places[1].index >= 0 && !axis_name(s, 0);
    if (d->has_places || !s->words->places)
        return STRIA_OK;
    return stria_fail(
        s->run->context, STRIA_BAD_ARGUMENT,
        "--places takes two states or parameters of a network, such as x,y, not \"%s\"", text);
}

static stria_status plan_drawing(drawing *d)
{
    const simulation *s = d->simulation;
    stria_status status = read_state_list(s->run, s->model, "--show", s->words->show, &d->shown);

    d->ranges[0][0] = -0.5;
    d->ranges[0][1] = (double)s->cells - 0.5;
    for (int axis = 0; status == STRIA_OK && axis_name(s, axis); axis++)
        status =
            stria_cells_get_interval(s->stepper, axis, &d->ranges[axis][0], &d->ranges[axis][1]);
    if (status != STRIA_OK)
        return status;
    if (choose_slice(d) || choose_places(d))
        return STRIA_BAD_ARGUMENT;
    if (!s->words->show)
        d->shown.count = 1;
    if (d->shown.count > MOST_PANELS)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT, "--show takes at most %d states",
                          MOST_PANELS);
    return STRIA_OK;
}

/* The first of the two axes that show runs to the right, and the second upwards. */
static void describe_map(const drawing *d, panel *p)
{
    const simulation *s = d->simulation;
    const int64_t *shape = s->options.shape;
    const int64_t depth = s->axes == 3 ? shape[2] : 1;
    const int64_t strides[] = {shape[1] * depth, depth, 1};
    const int right = d->cut == 0 ? 1 : 0;
    const int up = d->cut == 0 || d->cut == 1 ? 2 : 1;
    char *first = d->values.data;

    if (d->cut >= 0) {
        const double *range = d->ranges[d->cut];
        const size_t used = strlen(p->title);

        first += d->plane * strides[d->cut] * (int64_t)stria_type_size(d->values.type);
        (void)snprintf(p->title + used, sizeof p->title - used, ", %s = %.4g", axis_name(s, d->cut),
                       range[0] + (range[1] - range[0]) * ((double)d->plane + 0.5) /
                                      (double)shape[d->cut]);
    }
    p->kind = PANEL_MAP;
    p->values =
        stria_view(first, d->values.type, shape[up], shape[right], strides[up], strides[right]);
    p->x_label = axis_name(s, right);
    p->y_label = axis_name(s, up);
    memcpy(p->x_range, d->ranges[right], sizeof p->x_range);
    memcpy(p->y_range, d->ranges[up], sizeof p->y_range);
}

static stria_status describe_panel(void *data, int index, panel *p)
{
    drawing *d = data;
    const simulation *s = d->simulation;
    const char *name = stria_model_name(s->model, STRIA_SYMBOL_STATE, d->shown.indices[index]);

    free(d->values.data);
    d->values.data = NULL;

    const stria_status status = fetch_masked(s, d->shown.indices[index], &d->values);
    if (status != STRIA_OK)
        return status;
    *p = (panel){.kind = axis_name(s, 0) ? PANEL_CURVE : PANEL_DOTS,
                 .x_label = axis_name(s, 0) ? axis_name(s, 0) : "node",
                 .y_label = name,
                 .values = d->values,
                 .x_range = {d->ranges[0][0], d->ranges[0][1]},
                 .x = d->coordinates[0],
                 .y = d->coordinates[1]};
    (void)snprintf(p->title, sizeof p->title, "%s at t = %.6g", name, s->report.time);
    if (d->has_places) {
        p->x_label = stria_model_name(s->model, d->places[0].kind, d->places[0].index);
        p->y_label = stria_model_name(s->model, d->places[1].kind, d->places[1].index);
    }
    if (s->axes > 1)
        describe_map(d, p);
    return STRIA_OK;
}

stria_status check_field_plot(const simulation *s)
{
    drawing d = {.simulation = s};
    const stria_status status = plan_drawing(&d);

    free(d.shown.indices);
    return status;
}

stria_status write_field_plot(const simulation *s)
{
    drawing d = {.simulation = s};
    stria_status status = plan_drawing(&d);

    for (int i = 0; status == STRIA_OK && d.has_places && i < 2; i++)
        status = fetch_symbol(s, d.places[i].kind, d.places[i].index, &d.coordinates[i]);
    if (status == STRIA_OK)
        status = write_figure(s->run, s->words->plot, (int)d.shown.count, describe_panel, &d);
    free(d.shown.indices);
    free(d.values.data);
    free(d.coordinates[0].data);
    free(d.coordinates[1].data);
    return status;
}
