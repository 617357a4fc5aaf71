#include "cli/ode/chart.h"

#include "cli/picture/axis.h"

#include <math.h>
#include <string.h>

enum { LEFT = 80, RIGHT = 720, TOP = 44, BOTTOM = 464, HEIGHT = 520 };
enum { TICKS = 10, LOG_DECADES = 20 };

static double scaled(bool is_log, double value)
{
    return is_log ? log10(value) : value;
}

static double y_at(const chart *c, int series, int64_t row)
{
    return scaled(
        c->log_y,
        ((double *)c->y.data)[row * c->y.row_stride + c->columns[series] * c->y.col_stride]);
}

static axis y_axis(const chart *c)
{
    axis a = {
        .least = INFINITY, .most = -INFINITY, .begin = BOTTOM, .end = TOP, .is_log = c->log_y};

    for (int series = 0; series < c->series_count; series++)
        for (int64_t row = 0; row < c->points * c->copies; row++)
            reach_value(&a, y_at(c, series, row));
    a.least = a.is_log ? fmax(a.least, a.most - LOG_DECADES) : a.least;
    choose_ticks(&a, TICKS, true);
    return a;
}

static void draw_text(FILE *to, double x, double y, const char *anchor, const char *text)
{
    (void)fprintf(to, "<text x='%.1f' y='%.1f' text-anchor='%s'>", x, y, anchor);
    for (; *text; text++)
        if (*text == '<' || *text == '&' || *text == '>')
            (void)fprintf(to, "&#%d;", *text);
        else
            (void)fputc((unsigned char)*text < ' ' ? ' ' : *text, to);
    (void)fputs("</text>\n", to);
}

static void draw_ticks(FILE *to, const axis *a, bool is_vertical)
{
    tick each;

    for (int i = 0; find_tick(a, i, &each); i++) {
        if (is_vertical) {
            (void)fprintf(to, "<path d='M%d %.1fH%d' stroke='#e2e2e2'/>\n", LEFT, each.at, RIGHT);
            draw_text(to, LEFT - 8, each.at + 4, "end", each.label);
        } else {
            (void)fprintf(to, "<path d='M%.1f %dV%d' stroke='#e2e2e2'/>\n", each.at, TOP, BOTTOM);
            draw_text(to, each.at, BOTTOM + 19, "middle", each.label);
        }
    }
    if (a->origin_label[0] && is_vertical)
        draw_text(to, LEFT + 6, TOP + 14, "start", a->origin_label);
    else if (a->origin_label[0])
        draw_text(to, RIGHT, BOTTOM + 42, "end", a->origin_label);
}

static void begin_series(FILE *to, int series)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                          "#56b4e9", "#000000", "#7f3c8d", "#8c8c8c", "#a6a600"};

    (void)fprintf(to, "<path fill='none' stroke-width='1.6' stroke='%s'%s d='",
                  colours[series % 10], series < 10 ? "" : " stroke-dasharray='6 3'");
}

static void draw_series(FILE *to, const chart *c, int series, const axis *x, const axis *y)
{
    const int legend = TOP + 10 + 21 * series;

    begin_series(to, series);
    for (int64_t copy = 0; copy < c->copies; copy++) {
        char move = 'M';

        for (int64_t p = 0; p < c->points; p++) {
            const double height = place_on(y, y_at(c, series, p * c->copies + copy));
            const bool shows = height >= TOP - 1 && height <= BOTTOM + 1;

            if (shows)
                (void)fprintf(to, "%c%.1f %.1f", move, place_on(x, scaled(c->log_x, c->x[p])),
                              height);
            move = shows ? 'L' : 'M';
        }
    }
    (void)fprintf(to, "M%d %dh28'/>\n", RIGHT + 16, legend);
    draw_text(to, RIGHT + 52, legend + 4, "start", c->names[series]);
}

bool draw_chart(FILE *to, const void *picture)
{
    const chart *c = picture;
    axis x = {.least = scaled(c->log_x, c->x[0]),
              .most = scaled(c->log_x, c->x[c->points - 1]),
              .begin = LEFT,
              .end = RIGHT,
              .is_log = c->log_x};
    const axis y = y_axis(c);
    size_t longest = 0;

    for (int series = 0; series < c->series_count; series++)
        longest = strlen(c->names[series]) > longest ? strlen(c->names[series]) : longest;

    const int width = RIGHT + 68 + 9 * (int)longest;
    choose_ticks(&x, TICKS, false);
    (void)fprintf(
        to,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
        "font-family='sans-serif' font-size='13'>\n<rect width='100%%' height='100%%' "
        "fill='white'/>\n",
        width, HEIGHT, width, HEIGHT);
    draw_ticks(to, &x, false);
    draw_ticks(to, &y, true);
    (void)fprintf(to, "<path d='M%d %dV%dH%d' fill='none' stroke='#444'/>\n", LEFT, TOP, BOTTOM,
                  RIGHT);
    draw_text(to, LEFT, TOP - 16, "start", c->title);
    draw_text(to, (LEFT + RIGHT) / 2.0, BOTTOM + 42, "middle", c->x_label);
    for (int series = 0; series < c->series_count; series++)
        draw_series(to, c, series, &x, &y);
    return fputs("</svg>\n", to) >= 0;
}
