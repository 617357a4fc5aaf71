#include "cli/plot/subplot.h"

#include "cli/elements.h"
#include "cli/plot/axis.h"

enum { BAR_GAP = 22, BAR_WIDTH = 20, TICK = 5 };
enum { MOST_DECADES = 20, MOST_SEGMENTS = 1500, MOST_ROUND_DOTS = 20000 };
enum { WHITE = 0xffffff, INK = 0x3c3c3c, GRID = 0xe2e2e2, MASKED = 0xb0b0b0 };

typedef struct plot_area {
    canvas *on;
    const figure *figure;
    rectangle frame;
    plot_axis x, y, value;
    bool diverges; /* the colours part at zero */
} plot_area;

static colour pixels[LARGEST_FRAME * LARGEST_FRAME];

/* Both scales keep their order in grey, and for readers who confuse red and green. */
static colour colour_at(const plot_area *a, double share)
{
    enum { STOPS = 7 };
    static const colour scales[2][STOPS] = {
        {0x440154, 0x443983, 0x31688e, 0x21918c, 0x35b779, 0x90d743, 0xfde725},
        {0x053061, 0x327db9, 0xa5cde4, 0xf5f5f2, 0xf7b99b, 0xc3413e, 0x67001f}};
    const double place = fmin(fmax(share, 0), 1) * (STOPS - 1);
    const int below = (int)fmin(place, STOPS - 2);
    colour mixed = 0;

    for (int shift = 0; shift < 24; shift += 8) {
        const double from = scales[a->diverges][below] >> shift & 255;
        const double to = scales[a->diverges][below + 1] >> shift & 255;

        mixed |= (colour)lround(from + (place - below) * (to - from)) << shift;
    }
    return mixed;
}

static colour colour_of(const plot_area *a, double value)
{
    return isnan(value) ? MASKED
                        : colour_at(a, (value - a->value.least) / (a->value.most - a->value.least));
}

void draw_in_style(canvas *c, const point *points, int count, int curve)
{
    static const colour paints[] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00,
                                    0x56b4e9, 0x000000, 0x7f3c8d, 0x8c8c8c, 0xa6a600};

    draw_line(c, points, count, paints[curve % 10], 1.7, curve >= 10);
}

static void choose_scales(plot_area *a, const subplot *p)
{
    const figure *f = a->figure;
    const bool is_against_x = f->kind != SUBPLOT_MAP && !f->x.data;
    const int bottom = a->frame.top + a->frame.height;
    plot_axis value = axis_round(p->values, MOST_CURVES, f->log_y);
    plot_axis x = f->x.data ? axis_round(&f->x, 1, false) : axis_over(f->x_range, f->log_x);
    plot_axis y = f->x.data ? axis_round(&f->y, 1, false) : axis_over(f->y_range, false);

    if (f->x.data)
        equalize_axes(&x, &y);
    if (f->log_y)
        value.least = fmax(value.least, value.most - MOST_DECADES);
    a->x = placed_axis(x, a->frame.left, a->frame.left + a->frame.width, false);
    a->y = placed_axis(is_against_x ? value : y, bottom, a->frame.top, is_against_x);

    /* A dot in the pale middle of the parting colours would not show. */
    const double reach = fmax(value.most, -value.least);
    a->diverges = f->kind == SUBPLOT_MAP && fmin(value.most, -value.least) > reach / 10;
    if (a->diverges)
        value = axis_over((double[]){-reach, reach}, false);
    a->value = placed_axis(value, bottom, a->frame.top, true);
}

/* The cells that fall into part `at` of `parts`: one at least. */
static span cells_in(int at, int parts, int64_t cells)
{
    const int64_t middle = (2 * at + 1) * cells / (2 * (int64_t)parts);

    if (cells <= parts)
        return (span){middle, middle + 1};
    return (span){at * cells / parts, (at + 1) * cells / parts};
}

/* NaN if most of the block is masked. */
static double mean_over(stria_matrix values, span rows, span cols)
{
    const double cells = (double)((rows.end - rows.begin) * (cols.end - cols.begin));
    double sum = 0;
    double count = 0;

    for (int64_t i = rows.begin; i < rows.end; i++) {
        for (int64_t j = cols.begin; j < cols.end; j++) {
            const double value = matrix_value(values, i, j);

            sum += isnan(value) ? 0 : value / cells;
            count += !isnan(value);
        }
    }
    return 2 * count >= cells ? sum * (cells / count) : NAN;
}

static void draw_map(const plot_area *a, stria_matrix values)
{
    const rectangle r = a->frame;

    for (int y = 0; y < r.height; y++)
        for (int x = 0; x < r.width; x++)
            pixels[(r.height - 1 - y) * r.width + x] =
                colour_of(a, mean_over(values, cells_in(y, r.height, values.rows),
                                       cells_in(x, r.width, values.cols)));
    draw_image(a->on, r, pixels);
}

static void draw_mask(const plot_area *a, stria_matrix values)
{
    const rectangle r = a->frame;

    for (int x = 0; x < r.width; x++) {
        const double mean = mean_over(values, cells_in(x, r.width, values.rows), (span){0, 1});

        for (int y = 0; y < r.height; y++)
            pixels[y * r.width + x] = isnan(mean) ? MASKED : WHITE;
    }
    draw_image(a->on, r, pixels);
}

/* Cells are drawn at their centres, and other values from end to end. */
static double place_of_index(const plot_area *a, double i, int64_t count)
{
    const double inset = a->figure->has_cells ? 0.5 : 0;

    return a->frame.left + a->frame.width * (i + inset) / ((double)count - 1 + 2 * inset);
}

/* Where many values share a segment, the curve covers their whole range. */
static void draw_curve(const plot_area *a, stria_matrix values, int curve)
{
    const int segments = (int)least(values.rows, MOST_SEGMENTS);
    point points[2 * MOST_SEGMENTS];
    int count = 0;

    for (int k = 0; k < segments; k++) {
        const stria_matrix part = rows(values, cells_in(k, segments, values.rows));
        const plot_axis range = axis_round(&part, 1, a->y.is_log);
        const double x = place_of_index(a, k, segments);
        const bool shows = place_on(&a->y, range.most) <= a->y.begin + 1;

        points[count++] = (point){x, shows ? place_on(&a->y, range.least) : NAN};
        if (segments < 64)
            draw_line(a->on, &points[count - 1], 1, INK, 5, false);
        if (range.most > range.least)
            points[count++] = (point){x, place_on(&a->y, range.most)};
    }
    draw_in_style(a->on, points, count, curve);
}

/* A crowd of dots is an image, with a pixel for each, so that its SVG stays small. */
static void draw_dots(const plot_area *a, stria_matrix values)
{
    const figure *f = a->figure;
    const rectangle r = a->frame;
    const bool is_crowd = values.rows > MOST_ROUND_DOTS;
    const double size = fmin(fmax(150 / sqrt((double)values.rows), 1.5), 8);

    for (int k = 0; k < r.width * r.height; k++)
        pixels[k] = WHITE;
    for (int64_t i = 0; i < values.rows; i++) {
        const double value = matrix_value(values, i, 0);
        const point at = {f->x.data ? place_on(&a->x, matrix_value(f->x, i, 0))
                                    : place_of_index(a, (double)i, values.rows),
                          place_on(&a->y, f->x.data ? matrix_value(f->y, i, 0) : value)};

        if (!is_crowd)
            draw_line(a->on, &at, 1, colour_of(a, value), size, false);
        else if (isfinite(at.x + at.y))
            pixels[(int)fmin(fmax(at.y - r.top, 0), r.height - 1) * r.width +
                   (int)fmin(fmax(at.x - r.left, 0), r.width - 1)] = colour_of(a, value);
    }
    if (is_crowd)
        draw_image(a->on, r, pixels);
}

/* A thin line through the middles of pixels, which keeps it sharp. */
static void draw_rule(canvas *c, point from, point to, colour paint)
{
    const point ends[] = {{floor(from.x) + 0.5, floor(from.y) + 0.5},
                          {floor(to.x) + 0.5, floor(to.y) + 0.5}};

    draw_line(c, ends, 2, paint, 1, false);
}

static void draw_outline(canvas *c, rectangle r)
{
    const point near = {r.left - 0.5, r.top - 0.5};
    const point far = {r.left + r.width + 0.5, r.top + r.height + 0.5};

    draw_line(c, (point[]){near, {far.x, near.y}, far, {near.x, far.y}, near}, 5, INK, 1, false);
}

/* Curves have a grid under them. */
static void draw_axes(const plot_area *a, const subplot *p)
{
    const rectangle r = a->frame;
    const double right = r.left + r.width;
    const double bottom = r.top + r.height;
    const bool has_grid = a->figure->kind == SUBPLOT_CURVES;
    tick each;

    for (int i = 0; find_tick(&a->y, i, &each); i++) {
        if (has_grid)
            draw_rule(a->on, (point){r.left, each.at}, (point){right, each.at}, GRID);
        draw_rule(a->on, (point){r.left - TICK, each.at}, (point){r.left - 1, each.at}, INK);
        draw_text(a->on, (point){r.left - 2 * TICK, each.at + 5}, ANCHOR_END, each.label);
    }
    for (int i = 0; find_tick(&a->x, i, &each); i++) {
        if (has_grid)
            draw_rule(a->on, (point){each.at, r.top}, (point){each.at, bottom}, GRID);
        draw_rule(a->on, (point){each.at, bottom}, (point){each.at, bottom + TICK}, INK);
        draw_text(a->on, (point){each.at, bottom + 21}, ANCHOR_MIDDLE, each.label);
    }
    draw_outline(a->on, r);
    draw_text(a->on, (point){(r.left + right) / 2, r.top - 10}, ANCHOR_MIDDLE, p->title);
    draw_text(a->on, (point){(r.left + right) / 2, bottom + 41}, ANCHOR_MIDDLE, a->figure->x_label);
    draw_text(a->on, (point){right, bottom + 41}, ANCHOR_END, a->x.origin_label);
    draw_text(a->on, (point){r.left - 2 * TICK, r.top - 16}, ANCHOR_END, a->figure->y_label);
    draw_text(a->on, (point){r.left, r.top - 10}, ANCHOR_START, a->y.origin_label);
}

static void draw_colour_bar(const plot_area *a)
{
    const rectangle r = {a->frame.left + a->frame.width + BAR_GAP, a->frame.top, BAR_WIDTH,
                         a->frame.height};
    const double right = r.left + r.width;
    tick each;

    for (int y = 0; y < r.height; y++)
        for (int x = 0; x < r.width; x++)
            pixels[y * r.width + x] = colour_at(a, 1 - (y + 0.5) / r.height);
    draw_image(a->on, r, pixels);
    draw_outline(a->on, r);
    for (int i = 0; find_tick(&a->value, i, &each); i++) {
        draw_rule(a->on, (point){right, each.at}, (point){right + TICK, each.at}, INK);
        draw_text(a->on, (point){right + 2 * TICK, each.at + 5}, ANCHOR_START, each.label);
    }
    draw_text(a->on, (point){r.left, r.top - 16}, ANCHOR_START, a->value.origin_label);
}

void draw_subplot(canvas *c, const figure *f, const subplot *p, rectangle frame)
{
    plot_area a = {.on = c, .figure = f, .frame = frame};

    choose_scales(&a, p);
    if (f->kind == SUBPLOT_MAP)
        draw_map(&a, p->values[0]);
    else if (f->kind == SUBPLOT_DOTS)
        draw_dots(&a, p->values[0]);
    else if (f->has_cells)
        draw_mask(&a, p->values[0]);
    draw_axes(&a, p);
    if (f->kind != SUBPLOT_CURVES)
        draw_colour_bar(&a);
    for (int k = 0; f->kind == SUBPLOT_CURVES && k < MOST_CURVES; k++)
        draw_curve(&a, p->values[k], k);
}
