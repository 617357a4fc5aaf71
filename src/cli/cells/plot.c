/* --plot: the final states, a subplot each. */
#include "cli/cells/simulation.h"
#include "cli/plot/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SUBPLOTS = 16 };

typedef struct drawing {
    const simulation *simulation;
    state_list shown;
    stria_matrix values; /* of the present subplot */

    /* Of a grid. */
    double ranges[3][2];
    int cut;       /* the axis across a slice, or -1 */
    int64_t plane; /* its cell along that axis */

    symbol_ref places[2]; /* of the nodes of a network */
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
    const char *text = s->flags->slice;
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
    const char *text = s->flags->places ? s->flags->places : "x,y";
    const size_t length = strcspn(text, ",");
    const char *second = text + length + (text[length] == ',');

    d->places[0] = find_symbol(s->model, text, length);
    d->places[1] = find_symbol(s->model, second, strlen(second));
    d->has_places = d->places[0].index >= 0 && d->places[1].index >= 0 && !axis_name(s, 0);
    if (d->has_places || !s->flags->places)
        return STRIA_OK;
    return stria_fail(
        s->run->context, STRIA_BAD_ARGUMENT,
        "--places takes two states or parameters of a network, such as x,y, not \"%s\"", text);
}

static stria_status plan_drawing(drawing *d)
{
    const simulation *s = d->simulation;
    stria_status status = read_state_list(s->run, s->model, "--show", s->flags->show, &d->shown);

    d->ranges[0][0] = -0.5;
    d->ranges[0][1] = (double)s->cells - 0.5;
    for (int axis = 0; status == STRIA_OK && axis_name(s, axis); axis++)
        status =
            stria_cells_get_interval(s->stepper, axis, &d->ranges[axis][0], &d->ranges[axis][1]);
    if (status != STRIA_OK)
        return status;
    if (choose_slice(d) || choose_places(d))
        return STRIA_BAD_ARGUMENT;
    if (!s->flags->show)
        d->shown.count = 1;
    if (d->shown.count > MOST_SUBPLOTS)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT, "--show takes at most %d states",
                          MOST_SUBPLOTS);
    return STRIA_OK;
}

/* Of the two axes that a map shows, the first runs to the right, and the second upwards. */
static int map_axis(const drawing *d, int which)
{
    return which + (d->cut >= 0 && d->cut <= which);
}

static stria_matrix map_of(const drawing *d)
{
    const int64_t *shape = d->simulation->options.shape;
    const int64_t depth = d->cut >= 0 ? shape[2] : 1;
    const int64_t strides[] = {shape[1] * depth, depth, 1};
    const int64_t first = d->cut >= 0 ? d->plane * strides[d->cut] : 0;
    const int right = map_axis(d, 0);
    const int up = map_axis(d, 1);

    return stria_view((char *)d->values.data + first * element_size(d->values), d->values.type,
                      shape[up], shape[right], strides[up], strides[right]);
}

static stria_status describe_subplot(void *data, int index, subplot *p)
{
    drawing *d = data;
    const simulation *s = d->simulation;
    const int64_t state = d->shown.indices[index];

    free(d->values.data);
    d->values.data = NULL;

    const stria_status status = fetch_masked(s, state, &d->values);
    if (status == STRIA_OK)
        p->values[0] = s->axes > 1 ? map_of(d) : d->values;
    (void)snprintf(p->title, sizeof p->title, "%s",
                   stria_model_name(s->model, STRIA_SYMBOL_STATE, state));
    return status;
}

static void describe_figure(const drawing *d, figure *f)
{
    const simulation *s = d->simulation;

    append_text(f->title, sizeof f->title, "t = %.6g", s->report.time);
    if (d->cut >= 0) {
        const double *range = d->ranges[d->cut];
        const double share = ((double)d->plane + 0.5) / (double)s->options.shape[d->cut];

        append_text(f->title, sizeof f->title, ", %s = %.4g", axis_name(s, d->cut),
                    range[0] + (range[1] - range[0]) * share);
    }
    memcpy(f->x_range, d->ranges[map_axis(d, 0)], sizeof f->x_range);
    memcpy(f->y_range, d->ranges[map_axis(d, 1)], sizeof f->y_range);
    f->kind = s->axes > 1 ? SUBPLOT_MAP : SUBPLOT_CURVES;
    f->x_label = axis_name(s, map_axis(d, 0));
    f->y_label = axis_name(s, map_axis(d, 1));
    if (!f->x_label) {
        f->kind = SUBPLOT_DOTS;
        f->x_label = "node";
    }
    if (d->has_places) {
        f->x_label = stria_model_name(s->model, d->places[0].kind, d->places[0].index);
        f->y_label = stria_model_name(s->model, d->places[1].kind, d->places[1].index);
    }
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
    figure f = {
        .has_cells = true, .describe = describe_subplot, .data = &d, .count = (int)d.shown.count};

    for (int i = 0; status == STRIA_OK && d.has_places && i < 2; i++)
        status = fetch_symbol(s, d.places[i].kind, d.places[i].index, i == 0 ? &f.x : &f.y);
    if (status == STRIA_OK) {
        describe_figure(&d, &f);
        status = write_figure(s->run, &f);
    }
    free(d.shown.indices);
    free(d.values.data);
    free(f.x.data);
    free(f.y.data);
    return status;
}
