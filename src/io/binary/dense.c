#include "io/binary/dense.h"

bool describe_dense(stria_reader *reader, const dense_body *body)
{
    stria_array *array = &reader->array;
    const int64_t needed = element_count(array) * body->stored.size;
    const int64_t room = body->bytes->most - body->start;

    if (needed > room)
        return malformed(&reader->work,
                         "the header promises %" PRId64 " bytes of data after byte %" PRId64
                         ", but %s %" PRId64 " follow: the file is cut short",
                         needed, body->start, body->bytes->size < 0 ? "at most" : "only", room);
    array->type = type_for(body->stored);
    array->access = is_seekable(body->bytes) ? STRIA_ACCESS_RANDOM : STRIA_ACCESS_SEQUENTIAL;
    describe_encoding(body->stored, array->stored, sizeof array->stored);
    return true;
}

/* Fills the one row of `w` from the elements at `position`. */
static bool read_run(const dense_body *body, const window *w, int64_t position, int64_t ahead)
{
    const int64_t size = body->stored.size;
    const int64_t piece = LARGEST_VIEW / size;

    for (int64_t j = 0; j < w->block.cols; j += piece) {
        const int64_t count = smaller(piece, w->block.cols - j);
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
        const window line = {w.work, block_of(w.block, i, 0, 1, w.block.cols), 0, 0, NULL};

        if (!read_run(body, &line, body->start + (w.row + i) * step + w.col * size,
                      read_through ? (w.block.rows - i) * step : 0))
            return false;
    }
    return true;
}

/* In Fortran's order the item's index runs fastest: element (i, j) of every item is one run, which
 * lands in every `rows`-th row of the stack. */
static bool read_interleaved(const dense_body *body, window w, const stria_array *array)
{
    const int64_t rows = array->rows;

    for (int64_t j = 0; j < w.block.cols; j++) {
        for (int64_t i = 0; i < rows; i++) {
            const int64_t first = (w.row - i + rows - 1) / rows;
            const int64_t end = (w.row + w.block.rows - i + rows - 1) / rows;
            const int64_t index = first + array->count * (i + rows * (w.col + j));

            if (first == end)
                continue;

            const stria_matrix items =
                stria_view(element_at(w.block, first * rows + i - w.row, j), w.block.type, 1,
                           end - first, 1, rows * w.block.row_stride);
            const window run = {w.work, items, 0, 0, NULL};
            if (!read_run(body, &run, body->start + index * body->stored.size,
                          end - first == array->count ? LARGEST_VIEW : 0))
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
    const bool is_last =
        w.row + w.block.rows == stacked_rows(array) && w.col + w.block.cols == array->cols;
    const bool done = by_columns && array->count > 1
                          ? read_interleaved(body, w, array)
                          : read_lines(body, along_lines(w, array->order),
                                       by_columns ? array->rows : array->cols);

    return done && (!is_last || check_end(body, array));
}
