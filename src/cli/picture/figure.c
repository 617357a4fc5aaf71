#include "cli/picture/figure.h"

#include "cli/elements.h"
#include "cli/picture/axis.h"

#include <math.h>
#include <stdlib.h>

/* The margins round a panel's frame, and the colour bar in the right one. */
enum { LEFT = 110, RIGHT = 150, TOP = 62, BOTTOM = 64, BAR_GAP = 22, BAR_WIDTH = 20, TICK = 5 };

static const colour white = {255, 255, 255};
static const colour ink = {60, 60, 60};
static const colour masked = {176, 176, 176};

/* Where a panel goes, and its three scales. */
typedef struct frame {
    const canvas *on;
    int left, top, width, height;
    axis x, y, value;
    bool diverges; /* the colours part at zero */
} frame;

/* Both scales keep their order in grey, and for readers who confuse red and green. */
static colour colour_at(const frame *f, double share)
{
    enum { STOPS = 7 };
    static const colour rising[STOPS] = {{68, 1, 84},    {68, 57, 131},  {49, 104, 142},
                                         {33, 145, 140}, {53, 183, 121}, {144, 215, 67},
                                         {253, 231, 37}};
    static const colour parting[STOPS] = {{5, 48, 97},     {50, 125, 185},  {165, 205, 228},
                                          {245, 245, 242}, {247, 185, 155}, {195, 65, 62},
                                          {103, 0, 31}};
    const colour *stops = f->diverges ? parting : rising;
    const double place = fmin(fmax(share, 0), 1) * (STOPS - 1);
    const int below = (int)fmin(place, STOPS - 2);

    return mix_colours(stops[below], stops[below + 1], place - below);
}

static colour colour_of(const frame *f, double value)
{
    const axis *a = &f->value;

    return isnan(value) ? masked : colour_at(f, (value - a->least) / (a->most - a->least));
}

static axis axis_round(stria_matrix values)
{
    axis a = {.least = INFINITY, .most = -INFINITY};

    for (int64_t i = 0; i < values.rows; i++)
        for (int64_t j = 0; j < values.cols; j++)
            reach_value(&a, matrix_value(values, i, j));
    return a;
}

static axis axis_over(const double range[2])
{
    return (axis){.least = range[0], .most = range[1]};
}

/* Labels stand further apart along x, where they lie end to end. */
static axis placed(axis a, double begin, double end, bool widens)
{
    a.begin = begin;
    a.end = end;
    choose_ticks(&a, fmax(fabs(end - begin) / (end > begin ? 85 : 36), 2), widens);
    return a;
}

/* Bodies keep their shape: both axes get the longer span, and a margin. */
static void equalize(axis *x, axis *y)
{
    const double half = 0.53 * fmax(x->most - x->least, y->most - y->least);

    for (axis *a = x; a; a = a == x ? y : NULL) {
        const double middle = a->least / 2 + a->most / 2;

        *a = (axis){.least = middle - half, .most = middle + half};
    }
}

static void choose_scales(frame *f, const panel *p)
{
    const bool is_against_x = p->kind != PANEL_MAP && !p->x.data;
    const int bottom = f->top + f->height;
    axis value = axis_round(p->values);
    axis x = p->x.data ? axis_round(p->x) : axis_over(p->x_range);
    axis y = p->x.data ? axis_round(p->y) : axis_over(p->y_range);

    if (p->x.data)
        equalize(&x, &y);
    f->x = placed(x, f->left, f->left + f->width, false);
    f->y = placed(is_against_x ? value : y, bottom, f->top, is_against_x);

    /* A dot in the pale middle of the parting colours would not show. */
    const double reach = fmax(value.most, -value.least);
    f->diverges = p->kind == PANEL_MAP && fmin(value.most, -value.least) > reach / 10;
    if (f->diverges)
        value = (axis){.least = -reach, .most = reach};
    f->value = placed(value, bottom, f->top, true);
}

/* The cells [first, end) that pixel `at` of `pixels` shows: one at least. */
typedef struct cell_run {
    int64_t first, end;
} cell_run;

static cell_run cells_under(int at, int pixels, int64_t cells)
{
    const int64_t middle = (2 * at + 1) * cells / (2 * (int64_t)pixels);

    if (cells <= pixels)
        return (cell_run){middle, middle + 1};
    return (cell_run){at * cells / pixels, (at + 1) * cells / pixels};
}

/* NaN if most of the block is masked. */
static double mean_over(stria_matrix values, cell_run rows, cell_run cols)
{
    const double cells = (double)((rows.end - rows.first) * (cols.end - cols.first));
    double sum = 0;
    double count = 0;

    for (int64_t i = rows.first; i < rows.end; i++) {
        for (int64_t j = cols.first; j < cols.end; j++) {
            const double value = matrix_value(values, i, j);

            sum += isnan(value) ? 0 : value / cells;
            count += !isnan(value);
        }
    }
    return 2 * count >= cells ? sum * (cells / count) : NAN;
}

static void draw_map(const frame *f, stria_matrix values)
{
    for (int y = 0; y < f->height; y++)
        for (int x = 0; x < f->width; x++)
            fill_box(f->on, f->left + x, f->top + f->height - 1 - y, 1, 1,
                     colour_of(f, mean_over(values, cells_under(y, f->height, values.rows),
                                            cells_under(x, f->width, values.cols))));
}

static double place_of_cell(const frame *f, double i, int64_t cells)
{
    return f->left + f->width * (i + 0.5) / (double)cells;
}

/* Where many cells share a column of pixels, the curve covers their whole range. */
static void draw_curve(const frame *f, stria_matrix values)
{
    const colour blue = {0, 114, 178};
    const int columns = values.rows < f->width ? (int)values.rows : f->width;
    point last = {NAN, NAN};

    for (int x = 0; x < f->width; x++)
        if (isnan(mean_over(values, cells_under(x, f->width, values.rows), (cell_run){0, 1})))
            fill_box(f->on, f->left + x, f->top, 1, f->height, masked);
    for (int column = 0; column < columns; column++) {
        const cell_run cells = cells_under(column, columns, values.rows);
        const double x = place_of_cell(f, column, columns);
        const point first = {x, place_on(&f->y, matrix_value(values, cells.first, 0))};
        axis range = {.least = INFINITY, .most = -INFINITY};

        for (int64_t i = cells.first; i < cells.end; i++)
            reach_value(&range, matrix_value(values, i, 0));
        if (isfinite(last.y) && isfinite(first.y))
            draw_line(f->on, last, first, 1.8, blue);
        if (range.least <= range.most)
            draw_line(f->on, (point){x, place_on(&f->y, range.least)},
                      (point){x, place_on(&f->y, range.most)}, columns < 64 ? 5 : 1.8, blue);
        last = (point){x, place_on(&f->y, matrix_value(values, cells.end - 1, 0))};
    }
}

static void draw_dots(const frame *f, const panel *p)
{
    const int64_t count = p->values.rows;
    const double size = fmin(fmax(150 / sqrt((double)count), 1.2), 8);

    for (int64_t i = 0; i < count; i++) {
        const double value = matrix_value(p->values, i, 0);
        const point at = {p->x.data ? place_on(&f->x, matrix_value(p->x, i, 0))
                                    : place_of_cell(f, (double)i, count),
                          place_on(&f->y, p->x.data ? matrix_value(p->y, i, 0) : value)};

        if (isfinite(at.x) && isfinite(at.y))
            draw_line(f->on, at, at, size, colour_of(f, value));
    }
}

static void draw_outline(const canvas *c, int left, int top, int width, int height)
{
    fill_box(c, left - 1, top - 1, width + 2, 1, ink);
    fill_box(c, left - 1, top + height, width + 2, 1, ink);
    fill_box(c, left - 1, top, 1, height, ink);
    fill_box(c, left + width, top, 1, height, ink);
}

/* The ticks of an upright axis at `x`, pointing left or right. */
static void draw_upright_ticks(const canvas *c, const axis *a, int x, bool points_left)
{
    const int side = points_left ? -1 : 1;
    tick each;

    for (int i = 0; find_tick(a, i, &each); i++) {
        fill_box(c, points_left ? x - TICK : x, (int)(each.at - 0.5), TICK, 1, ink);
        draw_label(c, (point){x + side * (TICK + 5), each.at + TEXT_HEIGHT / 2.0}, points_left,
                   each.label);
    }
}

static void draw_axes(const frame *f, const panel *p)
{
    const int bottom = f->top + f->height;
    tick each;

    draw_outline(f->on, f->left, f->top, f->width, f->height);
    draw_upright_ticks(f->on, &f->y, f->left, true);
    for (int i = 0; find_tick(&f->x, i, &each); i++) {
        fill_box(f->on, (int)(each.at - 0.5), bottom, 1, TICK, ink);
        draw_label(f->on, (point){each.at, bottom + TICK + 6 + TEXT_HEIGHT}, 0.5, each.label);
    }
    draw_label(f->on, (point){f->left + f->width / 2.0, bottom + BOTTOM - 16}, 0.5, p->x_label);
    draw_label(f->on, (point){f->left - 2 * TICK, f->top - 18}, label_width(p->y_label) < LEFT - 20,
               p->y_label);
    draw_label(f->on, (point){f->left + f->width / 2.0, f->top - 36}, 0.5, p->title);
    draw_label(f->on, (point){f->left + f->width, bottom + BOTTOM - 16}, 1, f->x.origin_label);
    draw_label(f->on, (point){f->left + TICK, f->top - 8}, 0, f->y.origin_label);
}

static void draw_colour_bar(const frame *f)
{
    const int left = f->left + f->width + BAR_GAP;

    for (int y = 0; y < f->height; y++)
        fill_box(f->on, left, f->top + y, BAR_WIDTH, 1, colour_at(f, 1 - (y + 0.5) / f->height));
    draw_outline(f->on, left, f->top, BAR_WIDTH, f->height);
    draw_upright_ticks(f->on, &f->value, left + BAR_WIDTH, false);
    draw_label(f->on, (point){left + BAR_WIDTH + 70, f->top - 16}, 1, f->value.origin_label);
}

static void draw_panel(frame f, const panel *p)
{
    choose_scales(&f, p);
    if (p->kind == PANEL_MAP)
        draw_map(&f, p->values);
    else if (p->kind == PANEL_DOTS)
        draw_dots(&f, p);
    else
        draw_curve(&f, p->values);
    draw_axes(&f, p);
    if (p->kind != PANEL_CURVE)
        draw_colour_bar(&f);
}

/* A map has the shape of its domain, up to three to one. */
static frame frame_for(const panel *p, int count)
{
    const double side = count == 1 ? 640 : 420;
    double ratio = p->x.data ? 1 : 0.6;

    if (p->kind == PANEL_MAP)
        ratio = fmin(
            fmax((p->y_range[1] - p->y_range[0]) / (p->x_range[1] - p->x_range[0]), 1 / 3.0), 3);
    return (frame){.width = (int)(side * fmin(1 / ratio, 1)),
                   .height = (int)(side * fmin(ratio, 1))};
}

stria_status check_figure(run *self, const char *path)
{
    if (!has_png)
        return stria_fail(self->context, STRIA_UNSUPPORTED,
                          "--plot: this build of Stria has no libpng");
    return check_picture_path(self, path, ".png");
}

stria_status write_figure(run *self, const char *path, int count, panel_fn describe, void *data)
{
    const int across = (int)ceil(sqrt(count));
    panel p = {0};
    stria_status status = describe(data, 0, &p);

    if (status != STRIA_OK)
        return status;

    frame f = frame_for(&p, count);
    const int width = LEFT + f.width + (p.kind == PANEL_CURVE ? RIGHT / 3 : RIGHT);
    const int height = TOP + f.height + BOTTOM;
    canvas c = {across * width, (count + across - 1) / across * height, NULL};

    c.pixels = malloc((size_t)c.width * (size_t)c.height * sizeof *c.pixels);
    if (!c.pixels)
        return stria_fail(self->context, STRIA_OUT_OF_MEMORY, "%s: out of memory", path);
    fill_box(&c, 0, 0, c.width, c.height, white);
    f.on = &c;
    for (int i = 0; i < count && status == STRIA_OK; i++) {
        f.left = i % across * width + LEFT;
        f.top = i / across * height + TOP;
        status = i > 0 ? describe(data, i, &p) : STRIA_OK;
        if (status == STRIA_OK)
            draw_panel(f, &p);
    }
    if (status == STRIA_OK)
        status = save_picture(self, path, write_png, &c);
    free(c.pixels);
    return status;
}
