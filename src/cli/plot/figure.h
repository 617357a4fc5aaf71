/* The picture of --plot: subplots in rows and columns, with one title and one legend. */
#ifndef STRIA_CLI_PLOT_FIGURE_H
#define STRIA_CLI_PLOT_FIGURE_H

#include "cli/command.h"

enum { MOST_CURVES = 20, LABEL_BYTES = 160 };

typedef enum subplot_kind {
    SUBPLOT_CURVES, /* each of `values` is a column, evenly spaced along x */
    SUBPLOT_MAP,    /* a colour for each element: x runs along a row, and y from row to row */
    SUBPLOT_DOTS    /* a coloured dot for each element of a column */
} subplot_kind;

/* A curve's index chooses its style and its line of the legend; one without rows is left out. A map
 * and dots have values[0] alone. */
typedef struct subplot {
    char title[LABEL_BYTES];
    stria_matrix values[MOST_CURVES];
} subplot;

/* What the subplots share. */
typedef struct figure {
    subplot_kind kind;
    char title[2 * LABEL_BYTES];
    const char *x_label, *y_label;
    double x_range[2], y_range[2];
    bool log_x, log_y;
    bool has_cells;    /* each value fills a part of the range, and NaN is a masked cell */
    stria_matrix x, y; /* columns with the places of dots; without data, values are against x */
    char legend[MOST_CURVES][LABEL_BYTES];

    /* It is asked for each subplot in turn, so that only one field is in memory at a time. */
    void (*describe)(void *data, int index, subplot *next);
    void *data;
    int count;
} figure;

/* Refuses a --plot that write_figure() could not write. */
void check_figure(run *self);

/* The file appears whole or not at all. */
void write_figure(run *self, const figure *f);

#endif
