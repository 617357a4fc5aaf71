/* The cells of one line of delimited text. */
#ifndef STRIA_IO_TEXT_CELLS_H
#define STRIA_IO_TEXT_CELLS_H

#include "io/text/numeral.h"

typedef struct cells {
    slice rest;
    char delimiter; /* a space stands for any run of blanks */
    bool is_done;
} cells;

static inline cells cells_of(slice line, char delimiter)
{
    return (cells){line, delimiter, false};
}

/* Gives the next cell without its blanks and quotes. False at the line's end or its comment. */
bool next_cell(cells *line, slice *cell);

/* The cell in a column, counted from zero; an empty one if the line ends before it. */
slice cell_at(slice line, char delimiter, int64_t column);

/* Whether a cell is nothing but the digits of `count`. */
bool is_count(slice cell, int64_t count);

/* Neither a comment nor a row of empty cells. */
bool has_content(slice line);

typedef enum cell_kind {
    CELL_EMPTY,
    CELL_NUMBER, /* with either decimal mark */
    CELL_LABEL,
    CELL_FAULTY /* meant as a number: a typing error, a unit, the mark of a missing value */
} cell_kind;

cell_kind kind_of_cell(slice cell);

#endif
