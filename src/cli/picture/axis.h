/* An axis of a picture, and its ticks. */
#ifndef STRIA_CLI_PICTURE_AXIS_H
#define STRIA_CLI_PICTURE_AXIS_H

#include <stdbool.h>

/* Its ends and its step are logarithms if it is logarithmic. */
typedef struct axis {
    double least, most, step;
    double begin, end; /* in the picture */
    bool is_log;

    /* Ticks that are too long to write out are labelled with their distance from a round value. */
    double origin;
    char origin_label[32]; /* "1000 +", or "" */
} axis;

typedef struct tick {
    double at; /* in the picture */
    char label[32];
} tick;

/* Widens the axis to hold `value`, if that is finite. Start from least = INFINITY, most =
 * -INFINITY. */
void reach_value(axis *a, double value);

/* Sets the step, for at most about `count` ticks. With `widens`, both ends move out to a tick. */
void choose_ticks(axis *a, double count, bool widens);

/* False past the last one. */
bool find_tick(const axis *a, int index, tick *found);

double place_on(const axis *a, double value);

#endif
