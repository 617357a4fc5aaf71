/* A line chart as SVG. */
#ifndef STRIA_CLI_ODE_CHART_H
#define STRIA_CLI_ODE_CHART_H

#include "stria/matrix.h"

#include <stdbool.h>
#include <stdio.h>

enum { MOST_SERIES = 20 };

/* A series is a column of `y`, in one colour, and has `copies` lines. Point p of line c is in row
 * p * copies + c. A line breaks at a value that the axis cannot show. */
typedef struct chart {
    const char *title, *x_label;
    const double *x;
    stria_matrix y; /* doubles */
    int64_t points, copies;
    int series_count;
    int64_t columns[MOST_SERIES];
    const char *names[MOST_SERIES];
    bool log_x, log_y;
} chart;

/* `picture` is a chart. */
bool draw_chart(FILE *to, const void *picture);

#endif
