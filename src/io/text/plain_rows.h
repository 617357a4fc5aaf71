/* The fast way through text: lines of nothing but numbers in C's spelling, parsed ahead by all
 * threads. It stops before any other line, which a format then reads, or refuses, by itself. */
#ifndef STRIA_IO_TEXT_PLAIN_ROWS_H
#define STRIA_IO_TEXT_PLAIN_ROWS_H

#include "base/thread_pool.h"
#include "io/text/lines.h"

enum { MOST_PIECES = 64 };

/* What one thread parsed. */
typedef struct piece {
    slice text;
    const char *stop; /* the first line that is not plain, or the end */
    double *values;
    int64_t rows;
} piece;

/* Start from zeros, open the lines and set the next four. */
typedef struct plain_rows {
    lines text;
    char delimiter; /* a space stands for any run of blanks */
    int64_t width;  /* numbers in a line */
    int indices;    /* how many of those, at the start, must be whole numbers from 1 to: */
    int64_t bounds[2];

    thread_pool *pool;
    double *values;
    piece pieces[MOST_PIECES];
    int next_piece, piece_count;
    int64_t given_up_at; /* the stream's position when a line was not plain */
} plain_rows;

/* Takes up to `most` lines and points at their numbers. If it returns 0, use next_line(). */
int64_t take_plain_rows(plain_rows *self, int64_t most, double **values);

/* Goes back to just behind a line that was given before, or with 0 to the start. */
bool return_to_line(plain_rows *self, int64_t number);

/* A format's `close`, for a state that begins with plain_rows. */
void close_plain_rows(void *state);

#endif
