/* --plot: the final states, a subplot each. */
#include "cli/cells/simulation.h"
#include "cli/plot/figure.h"

#include <math.h>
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
static void choose_slice(drawing *d)
{
    const simulation *s = d->simulation;
    const char *text = s->flags->slice;
    const size_t length = text ? strcspn(text, "=") : 0;

    d->cut = s->axes == 3 ? 2 : -1;
    d->plane = s->options.shape[2] / 2;
    if (!text)
        return;
    if (s->axes < 3)
        bad_usage(s->run, "--slice needs a grid of three axes");
    d->cut = (int)find_name(s->model, STRIA_SYMBOL_AXIS, text, length);
    if (d->cut < 0 || !text[length])
        bad_usage(s->run, "--slice takes AXIS=COORDINATE, such as %s=0.5, not \"%s\"",
                  axis_name(s, 2), text);

    const double at = read_number(s->run, "--slice", text + length + 1);
    const double *range = d->ranges[d->cut];
    const double cells = (double)s->options.shape[d->cut];
    if (at < range[0] || at > range[1])
        bad_usage(s->run, "--slice %s is outside the grid, which runs from %g to %g", text,
                  range[0], range[1]);
    d->plane = (int64_t)fmin(cells * (at - range[0]) / (range[1] - range[0]), cells - 1);
}

/* By default, the states x and y if the model has them. */
static void choose_places(drawing *d)
{
    const simulation *s = d->simulation;
    const char *text = s->flags->places ? s->flags->places : "x,y";
    const size_t length = strcspn(text, ",");
    const char *second = text + length + (text[length] == ',');

    d->places[0] = find_symbol(s->model, text, length);
    d->places[1] = find_symbol(s->model, second, strlen(second));
    d->has_places = d->places[0].index >= 0 && d->places[1].index >= 0 && !axis_name(s, 0);
    if (s->flags->places && !d->has_places)
        bad_usage(s->run,
                  "--places takes two states or parameters of a network, such as x,y, not \"%s\"",
                  text);
}

static drawing plan_drawing(const simulation *s)
{
    drawing d = {s, read_state_list(s->run, s->model, "--show", s->flags->show),
                 .ranges = {{-0.5, (double)s->cells - 0.5}}};

    for (int axis = 0; axis_name(s, axis); axis++)
        require(s->run,
                stria_cells_get_interval(s->stepper, axis, &d.ranges[axis][0], &d.ranges[axis][1]));
    choose_slice(&d);
    choose_places(&d);
    if (!s->flags->show)
        d.shown.count = 1;
    if (d.shown.count > MOST_SUBPLOTS)
        bad_usage(s->run, "--show takes at most %d states", MOST_SUBPLOTS);
    return d;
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

static void describe_subplot(void *data, int index, subplot *p)
{
    drawing *d = data;
    const simulation *s = d->simulation;

    release(s->run, d->values.data);
    d->values = fetch_masked(s, d->shown.indices[index]);
    p->values[0] = s->axes > 1 ? map_of(d) : d->values;
    append_text(p->title, sizeof p->title, "%s", d->shown.names[index]);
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

void check_field_plot(const simulation *s)
{
    (void)plan_drawing(s);
}

void write_field_plot(const simulation *s)
{
    drawing d = plan_drawing(s);
    figure f = {
        .has_cells = true, .describe = describe_subplot, .data = &d, .count = (int)d.shown.count};

    if (d.has_places) {
        f.x = fetch_symbol(s, d.places[0].kind, d.places[0].index);
        f.y = fetch_symbol(s, d.places[1].kind, d.places[1].index);
    }
    describe_figure(&d, &f);
    write_figure(s->run, &f);
    release(s->run, d.values.data);
}
