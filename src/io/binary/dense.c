#include "io/binary/dense.h"

bool describe_dense(stria_reader *reader, const dense_body *body)
{
    stria_array *array = &reader->array;
    const int64_t needed = element_count(array) * body->stored.size;
    const int64_t space = body->bytes->most - body->start;

    if (needed > space)
        return malformed(&reader->call,
                         "the header promises %" PRId64 " bytes of data after byte %" PRId64
                         ", but %s %" PRId64 " follow: the file is cut short",
                         needed, body->start, body->bytes->size < 0 ? "at most" : "only", space);
    array->type = type_for(body->stored);
    array->access = is_seekable(body->bytes) ? STRIA_ACCESS_RANDOM : STRIA_ACCESS_SEQUENTIAL;
    describe_dtype(body->stored, array->stored, sizeof array->stored);
    return true;
}

/* Fills the one row of `w` from the elements at `position`. */
static bool read_run(const dense_body *body, const window *w, int64_t position, int64_t ahead)
{
    const int64_t size = body->stored.size;
    const int64_t piece = LARGEST_VIEW / size;

    for (int64_t j = 0; j < w->block.cols; j += piece) {
        const int64_t count = least(piece, w->block.cols - j);
        const unsigned char *bytes =
            stream_view(body->bytes, position + j * size, count * size, ahead);

        if (!bytes || !store_encoded(w, 0, j, bytes, body->stored, count))
            return false;
    }
    return true;
}

/* The rows of `w` are parts of lines of `length` elements. */
static bool read_lines(const dense_body *body, window w, int64_t length)
{
    enum { PAGE = 4096 };
    const int64_t size = body->stored.size;
    const int64_t step = length * size + body->gap;

    /* Reading through a short gap costs less than another call. */
    const bool read_through = step - w.block.cols * size < PAGE;

    for (int64_t i = 0; i < w.block.rows; i++) {
        const window line = {w.call, rows(w.block, between(i, i + 1)), 0, 0, NULL};

        if (!read_run(body, &line, body->start + (w.row + i) * step + w.col * size,
                      read_through ? (w.block.rows - i) * step : 0))
            return false;
    }
    return true;
}

/* Leaves out the lengths of 1 among the axes that make the rows. */
static int row_axes(const stria_array *array, int64_t lengths[STRIA_MOST_AXES])
{
    int axes = 0;

    for (int i = 0; i < array->axes - 1; i++)
        if (array->shape[i] > 1)
            lengths[axes++] = array->shape[i];
    return axes;
}

bool is_interleaved(const stria_array *array)
{
    int64_t lengths[STRIA_MOST_AXES];

    return array->order == STRIA_ORDER_COLUMNS && row_axes(array, lengths) > 1;
}

/* The place in C's order of what has `place` in Fortran's. */
static int64_t place_in_c(int64_t place, int axes, const int64_t *lengths)
{
    int64_t found = 0;

    for (int i = 0; i < axes; i++) {
        found = found * lengths[i] + place % lengths[i];
        place /= lengths[i];
    }
    return found;
}

/* In Fortran's order the first index runs fastest: one element of every item along that axis is a
 * run, which lands in every `rows`-th row of the stack. Runs are taken in the file's order. */
static bool read_interleaved(const dense_body *body, window w, const stria_array *array)
{
    int64_t lengths[STRIA_MOST_AXES] = {1};
    const int axes = row_axes(array, lengths);
    const int64_t count = lengths[0];
    const int64_t rows = stria_array_rows(array) / count;

    for (int64_t j = 0; j < w.block.cols; j++) {
        for (int64_t k = 0; k < rows; k++) {
            const int64_t i = place_in_c(k, axes - 1, lengths + 1);
            const int64_t first = (w.row - i + rows - 1) / rows;
            const int64_t end = (w.row + w.block.rows - i + rows - 1) / rows;
            const int64_t index = first + count * (k + rows * (w.col + j));

            if (first == end)
                continue;

            const stria_matrix items =
                stria_view(element_at(w.block, first * rows + i - w.row, j), w.block.type, 1,
                           end - first, 1, rows * w.block.row_stride);
            const window run = {w.call, items, 0, 0, NULL};
            if (!read_run(body, &run, body->start + index * body->stored.size,
                          end - first == count ? LARGEST_VIEW : 0))
                return false;
        }
    }
    return true;
}

/* A compressed stream shows only at its end whether it was whole and sound. */
static bool check_end(const dense_body *body, const stria_array *array)
{
    const int64_t end = body->start + element_count(array) * body->stored.size;

    return is_seekable(body->bytes) ||
           ((end == 0 || stream_view(body->bytes, end - 1, 1, 0)) && stream_drain(body->bytes));
}

bool read_dense(stria_reader *reader, window w)
{
    const dense_body *body = reader->state;
    const stria_array *array = &reader->array;
    const bool by_columns = array->order == STRIA_ORDER_COLUMNS;
    const bool is_last = w.row + w.block.rows == stria_array_rows(array) &&
                         w.col + w.block.cols == stria_array_cols(array);
    const bool done = is_interleaved(array) ? read_interleaved(body, w, array)
                                            : read_lines(body, along_lines(w, array->order),
                                                         by_columns ? stria_array_rows(array)
                                                                    : stria_array_cols(array));

    return done && (!is_last || check_end(body, array));
}
