/* One subplot: its scales, its values and its axes. */
#ifndef STRIA_CLI_PLOT_SUBPLOT_H
#define STRIA_CLI_PLOT_SUBPLOT_H

#include "cli/plot/canvas.h"
#include "cli/plot/figure.h"

/* Its labels and its colour bar go outside `frame`, which is at most this many pixels each way. */
enum { LARGEST_FRAME = 640 };
void draw_subplot(canvas *c, const figure *f, const subplot *p, rectangle frame);

/* A line as the curve of that index is drawn. */
void draw_in_style(canvas *c, const point *points, int count, int curve);

#endif
