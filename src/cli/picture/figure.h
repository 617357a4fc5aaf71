/* Pictures of fields, side by side in one PNG. */
#ifndef STRIA_CLI_PICTURE_FIGURE_H
#define STRIA_CLI_PICTURE_FIGURE_H

#include "cli/picture/canvas.h"
#include "cli/picture/file.h"

typedef enum panel_kind {
    PANEL_CURVE, /* a column of values against x */
    PANEL_MAP,   /* a colour for each element: x runs along a row, and y from row to row */
    PANEL_DOTS   /* a coloured dot for each element of a column */
} panel_kind;

/* A value that is NaN belongs to a masked cell. */
typedef struct panel {
    panel_kind kind;
    char title[256];
    const char *x_label, *y_label;
    stria_matrix values;

    /* Of the cells, from the near edge of the first to the far edge of the last. */
    double x_range[2], y_range[2];

    /* Columns with the places of dots. Without data, dots show their values against x. */
    stria_matrix x, y;
} panel;

/* Refuses a path that write_figure() could not write. */
stria_status check_figure(run *self, const char *path);

/* `describe` fills in each of `count` panels in turn, all of one kind and extent. */
typedef stria_status (*panel_fn)(void *data, int index, panel *next);
stria_status write_figure(run *self, const char *path, int count, panel_fn describe, void *data);

#endif
