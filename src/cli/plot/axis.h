/* An axis of a picture, and its ticks. */
#ifndef STRIA_CLI_PLOT_AXIS_H
#define STRIA_CLI_PLOT_AXIS_H

#include "stria/matrix.h"

#include <stdbool.h>

/* Its ends and its step are logarithms if it is logarithmic. */
typedef struct plot_axis {
    double least, most, step;
    double begin, end; /* in the picture */
    bool is_log;

    /* Ticks that are too long to write out are labelled with their distance from a round value. */
    double origin;
    char origin_label[32]; /* "1000 +", or "" */
} plot_axis;

typedef struct tick {
    double at; /* in the picture */
    char label[32];
} tick;

plot_axis axis_over(const double range[2], bool is_log);

/* The one that just holds the finite values of `count` matrices. Without any, least > most. */
plot_axis axis_round(const stria_matrix *values, int count, bool is_log);

/* Bodies keep their shape: both axes get the longer span, and a margin. */
void equalize_axes(plot_axis *x, plot_axis *y);

/* Gives it its ends in the picture, and its ticks. With `widens`, both ends move out to a tick. */
plot_axis placed_axis(plot_axis a, double begin, double end, bool widens);

/* False past the last one. */
bool find_tick(const plot_axis *a, int index, tick *found);

double place_on(const plot_axis *a, double value);

#endif
