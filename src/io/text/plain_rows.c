#include "io/text/plain_rows.h"

#include "io/text/digits.h"

#include <stdlib.h>

enum { PIECE_BYTES = USUAL_BUFFER / MOST_PIECES, PIECES_A_THREAD = 4 };

/* Every line here ends with a newline, which stops each of these loops. */
static const char *after_padding(const char *at, char delimiter)
{
    while (*at == ' ' || (*at == '\t' && delimiter != '\t'))
        at++;
    return at;
}

static const char *parse_index(const char *at, int64_t bound, double *value)
{
    int64_t index = 0;

    for (; is_digit(*at) && index <= bound; at++)
        index = 10 * index + (*at - '0');
    *value = (double)index;
    return index >= 1 && index <= bound ? at : NULL;
}

/* The start of the next line, or NULL if this one is not plain. */
static const char *parse_row(const plain_rows *self, const char *at, const char *end,
                             double *values)
{
    const char delimiter = self->delimiter;

    for (int64_t k = 0; k < self->width; k++) {
        const char *first = after_padding(at, delimiter);
        double value = 0;

        if (k > 0 && (delimiter == ' ' ? first == at : *first++ != delimiter))
            return NULL;
        first = after_padding(first, delimiter);
        first += *first == '+' && is_digit(first[1]);
        at = k < self->indices ? parse_index(first, self->bounds[k], &value)
                               : read_digits(first, end, &value);
        if (!at)
            return NULL;
        values[k] = value;
    }
    while (*at == delimiter || *at == ' ' || *at == '\t')
        at++;
    return *at == '\n' ? at + 1 : NULL;
}

static void parse_piece(const plain_rows *self, piece *part)
{
    const char *at = part->text.first;
    int64_t rows = 0;

    while (at < part->text.end) {
        const char *next = parse_row(self, at, part->text.end, part->values + rows * self->width);

        if (!next)
            break;
        at = next;
        rows++;
    }
    part->stop = at;
    part->rows = rows;
}

static void parse_pieces(const void *job, span range, int thread)
{
    plain_rows *self = (plain_rows *)job;

    (void)thread;
    for (int64_t k = range.begin; k < range.end; k++)
        parse_piece(self, &self->pieces[k]);
}

/* The threads sleep while the next buffer is read: spinning doubles the time on a busy machine. */
static void parse_in_parallel(plain_rows *self, int threads)
{
    const char *setting = getenv("OMP_NUM_THREADS");
    const int64_t wished = setting ? strtol(setting, NULL, 10) : 0;
    const int64_t useful = least(self->piece_count / PIECES_A_THREAD, threads);

    if (!self->pool)
        self->pool = create_pool((int)(wished > 0 ? least(wished, useful) : useful), 0);
    pool_run(self->pool, (parallel_loop){parse_pieces, self, self->piece_count, 1,
                                         pool_size(self->pool), PRIORITY_NORMAL, 0});
}

/* A number and what follows it take two bytes at least, which gives each piece its own space. */
static void cut_pieces(plain_rows *self, slice text)
{
    for (const char *at = text.first; at < text.end; self->piece_count++) {
        const char *lowest = at + least(PIECE_BYTES, text.end - at) - 1;
        const char *end = (const char *)memchr(lowest, '\n', (size_t)(text.end - lowest)) + 1;

        self->pieces[self->piece_count] =
            (piece){.text = {at, end}, .values = self->values + (at - text.first) / 2};
        at = end;
    }
}

static void parse_ahead(plain_rows *self)
{
    lines *text = &self->text;
    const slice all = buffered_lines(text);

    self->next_piece = self->piece_count = 0;
    if (!self->values)
        self->values = malloc((size_t)least(text->capacity, USUAL_BUFFER) / 2 * sizeof(double));
    if (!self->values)
        return;
    cut_pieces(self, all);
    if (self->piece_count > 0)
        parse_in_parallel(self, stria_thread_count(text->bytes->call->context));
    for (int k = 0; k < self->piece_count; k++) {
        const piece *part = &self->pieces[k];

        text->next += part->stop - part->text.first;

        /* Trying again after each such line would parse the pieces behind it over and over. */
        if (part->stop < part->text.end) {
            self->piece_count = k + (part->rows > 0);
            self->given_up_at = text->bytes->position;
        }
    }
}

int64_t take_plain_rows(plain_rows *self, int64_t most, double **values)
{
    if (self->next_piece == self->piece_count && self->given_up_at != self->text.bytes->position)
        parse_ahead(self);
    if (self->next_piece == self->piece_count)
        return 0;

    piece *part = &self->pieces[self->next_piece];
    const int64_t rows = least(most, part->rows);
    *values = part->values;
    part->values += rows * self->width;
    part->rows -= rows;
    self->next_piece += part->rows == 0;
    self->text.number += rows;
    return rows;
}

bool return_to_line(plain_rows *self, int64_t number)
{
    lines *text = &self->text;
    slice line;

    self->next_piece = self->piece_count = 0;
    self->given_up_at = 0;
    *text = (lines){.bytes = text->bytes, .buffer = text->buffer, .capacity = text->capacity};
    if (!stream_seek(text->bytes, 0))
        return false;
    while (text->number < number)
        if (!next_line(text, &line))
            return malformed(text->bytes->call, "the file changed while it was being read");
    return true;
}

void close_plain_rows(void *state)
{
    plain_rows *self = state;

    destroy_pool(self->pool);
    free(self->values);
    free(self->text.buffer);
}
