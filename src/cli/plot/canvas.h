/* A picture that becomes a PNG or an SVG file, drawn by Cairo. The origin is at the top left. */
#ifndef STRIA_CLI_PLOT_CANVAS_H
#define STRIA_CLI_PLOT_CANVAS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef uint32_t colour; /* 0xRRGGBB */

typedef struct point {
    double x, y;
} point;

typedef struct rectangle {
    int left, top, width, height;
} rectangle;

typedef enum text_anchor { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END } text_anchor;

typedef struct canvas canvas;

/* NULL, or why Cairo cannot be had. It comes before any other call. */
const char *load_cairo(void);

/* A white one, or NULL if memory ran out. */
canvas *create_canvas(int width, int height, bool is_svg);
void destroy_canvas(void *picture);

/* It ends the drawing. False after any failure. */
bool write_canvas(canvas *c, FILE *to);

/* A line breaks at a point that is not finite, and a point that stands alone is a dot. */
void draw_line(canvas *c, const point *points, int count, colour paint, double width,
               bool is_dashed);

/* `pixels` go row after row. */
void draw_image(canvas *c, rectangle where, colour *pixels);

/* `at` is on the baseline. `bytes` may be any, and NULL draws nothing. */
void draw_text(canvas *c, point at, text_anchor anchor, const char *bytes);

#endif
