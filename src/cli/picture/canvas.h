/* Pixels, and what can be drawn on them. The origin is at the top left, and what falls outside is
 * dropped. */
#ifndef STRIA_CLI_PICTURE_CANVAS_H
#define STRIA_CLI_PICTURE_CANVAS_H

#include <stdbool.h>
#include <stdio.h>

typedef struct colour {
    unsigned char red, green, blue;
} colour;

typedef struct canvas {
    int width, height;
    colour *pixels; /* row after row */
} canvas;

typedef struct point {
    double x, y;
} point;

/* `share` of the way from `a` to `b`. */
colour mix_colours(colour a, colour b, double share);

void fill_box(const canvas *c, int left, int top, int width, int height, colour paint);

/* A line with round ends and smooth edges. One of no length is a dot. */
void draw_line(const canvas *c, point from, point to, double thickness, colour paint);

/* font.c. `at` is on the baseline, and `anchor` of the text's width lies to its left. */
enum { TEXT_HEIGHT = 12 };
void draw_label(const canvas *c, point at, double anchor, const char *text);
double label_width(const char *text);

/* png.c. `picture` is a canvas. */
extern const bool has_png;
bool write_png(FILE *to, const void *picture);

#endif
