/* Raw binary: the caller declares what a header would say. Fortran's unformatted files, which put
 * a record's length before and after it, are recognized by those lengths. */
#include "io/binary/dense.h"
#include "io/writer.h"

#include <string.h>

enum { MARKER = 4, MARKERS = 2 * MARKER };

/* The length that the marker at `position` gives, or -1. */
static int64_t marker_at(const dense_body *body, int64_t position)
{
    unsigned char bytes[MARKER];

    if (stream_read_at(body->bytes, position, bytes, MARKER) < MARKER)
        return -1;
    return word_at(bytes, body->stored.swapped != MACHINE_IS_BIG_ENDIAN);
}

/* The length of each record if the file consists of equal ones, or else 0. */
static int64_t record_length(const dense_body *body, int64_t size)
{
    const int64_t length = marker_at(body, 0);

    if (length <= 0 || length % body->stored.size != 0 || size % (length + MARKERS) != 0)
        return 0;
    return marker_at(body, MARKER + length) == length && marker_at(body, size - MARKER) == length
               ? length
               : 0;
}

/* An open last length is what `bytes` leave for it. */
static bool set_raw_shape(stria_reader *reader, int64_t bytes, int64_t element_size)
{
    const int axes = reader->options.raw_axes;
    int64_t shape[STRIA_MOST_AXES];

    memcpy(shape, reader->options.raw_shape, sizeof shape);
    if (shape[axes - 1] == 0) {
        int64_t left = bytes / element_size;

        for (int i = 0; i < axes - 1; i++)
            left /= greatest(shape[i], 1);
        shape[axes - 1] = greatest(left, 1);
        if (axes == 2 && shape[1] == 1)
            return set_shape(reader, 1, shape);
    }
    return set_shape(reader, axes, shape);
}

static bool set_raw_order(stria_reader *reader)
{
    stria_array *array = &reader->array;
    int long_axes = 0;

    for (int i = 0; i < array->axes; i++)
        long_axes += array->shape[i] > 1;
    array->order = reader->options.raw_order;
    if (array->order == STRIA_ORDER_ANY && long_axes > 1)
        return fail(&reader->call, STRIA_BAD_ARGUMENT,
                    "raw binary does not say whether it goes by rows or by columns: give --order");
    if (array->order == STRIA_ORDER_ANY)
        array->order = STRIA_ORDER_ROWS;
    return true;
}

/* A record is the whole array, or one row or column of a matrix. */
static bool use_records(stria_reader *reader, dense_body *body, int64_t length)
{
    const stria_array *array = &reader->array;
    const int64_t line =
        array->order == STRIA_ORDER_COLUMNS ? stria_array_rows(array) : stria_array_cols(array);

    body->start = MARKER;
    add_note(reader, "read as Fortran's unformatted records");
    if (length == element_count(array) * body->stored.size)
        return true;
    body->gap = MARKERS;
    return (!is_interleaved(array) && length == line * body->stored.size) ||
           malformed(&reader->call,
                     "its Fortran records of %" PRId64 " bytes are neither the array nor its %s",
                     length, array->order == STRIA_ORDER_COLUMNS ? "columns" : "rows");
}

static bool open_raw(stria_reader *reader)
{
    const char *type = reader->options.raw_type ? reader->options.raw_type : "double";
    dense_body *body = reader->state;

    if (!stream_drain(reader->bytes))
        return false;
    body->bytes = reader->bytes;
    if (!parse_dtype(type, &body->stored))
        return fail(&reader->call, STRIA_BAD_ARGUMENT,
                    "\"%s\" is not a type: use float, double, complex-float, complex-double, or "
                    "NumPy's name for one, such as int32 or >f8",
                    type);

    const int64_t size = is_seekable(body->bytes) ? body->bytes->size : body->bytes->position;
    const int64_t record = record_length(body, size);
    const int64_t in_records = size / (record + MARKERS) * record;
    if (reader->call.status != STRIA_OK ||
        !set_raw_shape(reader, record ? in_records : size, body->stored.size) ||
        !set_raw_order(reader))
        return false;

    const int64_t needed = element_count(&reader->array) * body->stored.size;
    if (needed != size && (!record || needed != in_records))
        return malformed(&reader->call,
                         "it has %" PRId64 " bytes, but %" PRId64 " x %" PRId64
                         " elements of type %s take %" PRId64,
                         size, stria_array_rows(&reader->array), stria_array_cols(&reader->array),
                         type, needed);
    return (needed == size || use_records(reader, body, record)) && describe_dense(reader, body);
}

const format_ops raw_format = {sizeof(dense_body), open_raw, read_dense, NULL, &raw_writer};
