/* The public calls that read. */
#include "io/reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool take_options(stria_reader *reader, const stria_read_options *given)
{
    stria_read_options *options = &reader->options;
    file_call *call = &reader->call;

    options->size = sizeof *options;
    if (given && !passes(call, take_sized(call->context, "options", options, given)))
        return false;
    if ((unsigned)options->decimal > STRIA_DECIMAL_PREFER_COMMA)
        return fail(call, STRIA_BAD_ARGUMENT, "options.decimal cannot be %d", options->decimal);
    if ((unsigned)options->thousands > STRIA_THOUSANDS_SPACE)
        return fail(call, STRIA_BAD_ARGUMENT, "options.thousands cannot be %d", options->thousands);
    if ((unsigned)options->header > STRIA_CHOICE_NO || (unsigned)options->labels > STRIA_CHOICE_NO)
        return fail(call, STRIA_BAD_ARGUMENT,
                    "options.header or options.labels is no stria_choice");
    if ((unsigned)options->raw_order > STRIA_ORDER_COLUMNS)
        return fail(call, STRIA_BAD_ARGUMENT, "options.raw_order cannot be %d", options->raw_order);
    if ((unsigned)options->raw_axes > STRIA_MOST_AXES)
        return fail(call, STRIA_BAD_ARGUMENT, "options.raw_axes cannot be %d", options->raw_axes);
    return true;
}

stria_reader *create_reader(stria_context *context, const char *path,
                            const stria_read_options *options)
{
    stria_reader *self = calloc(1, sizeof *self);

    if (!self)
        return NULL;
    self->call = (file_call){.context = context, .name = path, .stage = "scanning"};
    self->file.descriptor = -1;
    self->array.size = sizeof self->array;
    if (take_options(self, options) && open_input(&self->call, path, &self->file))
        self->bytes = open_file_stream(&self->call, self->file.descriptor, 0, self->file.size);
    if (self->bytes)
        open_any_format(self);
    drop_input_name(&self->file);
    self->call.stage = "reading";
    return self;
}

stria_status stria_reader_open(stria_context *context, const char *path,
                               const stria_read_options *options, stria_reader **reader)
{
    if (reader)
        *reader = NULL;
    if (!context || !path || !reader)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s is NULL", path ? "reader" : "path");

    stria_reader *self = create_reader(context, path, options);
    if (!self)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "%s: out of memory", path);

    const stria_status status = self->call.status;
    if (status == STRIA_OK)
        *reader = self;
    else
        stria_reader_destroy(self);
    return status;
}

void stria_reader_destroy(stria_reader *reader)
{
    if (!reader)
        return;
    if (reader->state && reader->format->close)
        reader->format->close(reader->state);
    free(reader->state);
    for (size_t i = 0; i < COUNT_OF(reader->copies); i++)
        if (reader->copies[i].path.text[0])
            close(reader->copies[i].descriptor);
    stream_close(reader->bytes);
    close_input(&reader->file);
    free(reader);
}

stria_status stria_reader_describe(stria_reader *reader, stria_array *array)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;
    reader->call.status = STRIA_OK;
    copy_sized(&reader->call, "array", array, &reader->array);
    return reader->call.status;
}

const char *stria_reader_linked_file(const stria_reader *reader, int64_t index)
{
    const input_file *file = reader && index >= 0 ? reader->file.next : NULL;

    for (; file && index > 0; index--)
        file = file->next;
    return file ? file->name : NULL;
}

static bool check_window(const stria_array *array, window w)
{
    if (!passes(w.call, check_matrix(w.call->context, "the matrix", w.block)))
        return false;
    if (is_complex(array->type) && !is_complex(w.block.type))
        return fail(w.call, STRIA_BAD_ARGUMENT, "its numbers are complex, but the matrix is real");
    if (w.row < 0 || w.col < 0 || w.block.rows > stria_array_rows(array) - w.row ||
        w.block.cols > stria_array_cols(array) - w.col)
        return fail(w.call, STRIA_BAD_ARGUMENT,
                    "a block of %" PRId64 " x %" PRId64 " at (%" PRId64 ", %" PRId64
                    ") is outside its %" PRId64 " x %" PRId64,
                    w.block.rows, w.block.cols, w.row, w.col, stria_array_rows(array),
                    stria_array_cols(array));
    return true;
}

stria_status stria_reader_read_block(stria_reader *reader, int64_t row, int64_t col,
                                     stria_matrix block)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;

    window w = {&reader->call, block, row, col, NULL};
    reader->call.status = STRIA_OK;
    if (!check_window(&reader->array, w) || block.rows == 0 || block.cols == 0)
        return reader->call.status;

    /* The caller may leave any value as the stride of a dimension of length 1. */
    w.block.row_stride = block.rows == 1 ? 1 : block.row_stride;
    w.block.col_stride = block.cols == 1 ? 1 : block.col_stride;
    reader->format->read(reader, w);
    check_unchanged(&reader->call, &reader->file, false);
    return reader->call.status;
}

stria_status stria_reader_watch(stria_reader *reader)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;
    reader->call.status = STRIA_OK;
    watch_input(&reader->call, &reader->file);
    return reader->call.status;
}

stria_status stria_reader_check_unchanged(stria_reader *reader)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;
    reader->call.status = STRIA_OK;
    check_unchanged(&reader->call, &reader->file, true);
    return reader->call.status;
}

stria_status stria_reader_check(stria_reader *reader)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;

    const stria_array *array = &reader->array;
    const stria_matrix nothing = packed_in(NULL, array->type, 0, 0, array->order);
    reader->call.status = STRIA_OK;
    reader->format->read(reader, (window){&reader->call, nothing, stria_array_rows(array),
                                          stria_array_cols(array), NULL});
    return reader->call.status;
}

stria_status stria_reader_read(stria_reader *reader, stria_matrix matrix)
{
    if (!reader)
        return STRIA_BAD_ARGUMENT;

    const stria_array *array = &reader->array;
    if (matrix.rows != stria_array_rows(array) || matrix.cols != stria_array_cols(array))
        return stria_fail(reader->call.context, STRIA_BAD_ARGUMENT,
                          "%s holds %" PRId64 " x %" PRId64 ", but the matrix is %" PRId64
                          " x %" PRId64,
                          reader->call.name, stria_array_rows(array), stria_array_cols(array),
                          matrix.rows, matrix.cols);
    return element_count(array) > 0 ? stria_reader_read_block(reader, 0, 0, matrix)
                                    : stria_reader_check(reader);
}

bool allocate_whole(stria_reader *reader, stria_type type, stria_matrix *matrix)
{
    const stria_array *array = &reader->array;
    file_call *call = &reader->call;
    const int64_t bytes = element_count(array) * (int64_t)stria_type_size(type);
    const int64_t available = stria_available_memory(call->context, STRIA_DEVICE_CPU);

    if (!check_is_matrix(call, array))
        return false;
    if (bytes > available)
        return fail(call, STRIA_OUT_OF_MEMORY,
                    "%" PRId64 " x %" PRId64 " needs %" PRId64 " bytes, and %" PRId64
                    " are available",
                    stria_array_rows(array), stria_array_cols(array), bytes, available);
    *matrix = packed_in(allocate_large(call, bytes), type, stria_array_rows(array),
                        stria_array_cols(array), array->order);
    return matrix->data != NULL;
}

stria_status stria_read_matrix(stria_context *context, const char *path, stria_type type,
                               stria_matrix *matrix)
{
    stria_reader *reader = NULL;

    if (!matrix)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "matrix is NULL");
    memset(matrix, 0, sizeof *matrix);

    stria_status status = stria_reader_open(context, path, NULL, &reader);
    if (reader)
        status = allocate_whole(reader, type ? type : reader->array.type, matrix)
                     ? stria_reader_read(reader, *matrix)
                     : reader->call.status;
    stria_reader_destroy(reader);
    if (status != STRIA_OK) {
        free(matrix->data);
        memset(matrix, 0, sizeof *matrix);
    }
    return status;
}
