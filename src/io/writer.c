/* The public calls that write. */
#include "io/writer.h"

#include "io/reader.h"

#include <stdlib.h>

static bool take_array(stria_writer *writer, const stria_array *given)
{
    stria_array *array = &writer->array;
    file_call *call = &writer->call;

    array->size = sizeof *array;
    if (!passes(call, take_sized(call->context, "array", array, given)))
        return false;
    if (!is_floating(array->type))
        return fail(call, STRIA_BAD_ARGUMENT, "array.type cannot be %d", array->type);
    if ((unsigned)array->order > STRIA_ORDER_COLUMNS)
        return fail(call, STRIA_BAD_ARGUMENT, "array.order cannot be %d", array->order);
    if (array->axes < 1 || array->axes > STRIA_MOST_AXES)
        return fail(call, STRIA_BAD_ARGUMENT, "array.axes is %d, not from 1 to %d", array->axes,
                    STRIA_MOST_AXES);
    return check_limits(call, STRIA_BAD_ARGUMENT, array);
}

static bool choose_format(stria_writer *writer)
{
    stria_array *array = &writer->array;
    const format_ops *format = load_format(&writer->call, array->format);

    writer->ops = format ? format->write : NULL;
    if (!writer->ops)
        return fail(&writer->call, STRIA_BAD_ARGUMENT, "the format %s cannot be written",
                    stria_format_name(array->format));
    if (array->axes > 2 && !writer->ops->takes_any_axes)
        return fail(&writer->call, STRIA_BAD_ARGUMENT,
                    "this format cannot hold %d axes: use .npy or .h5", array->axes);
    if (writer->ops->order != STRIA_ORDER_ANY)
        array->order = writer->ops->order;
    else if (array->order == STRIA_ORDER_ANY || array->axes != 2)
        array->order = STRIA_ORDER_ROWS;
    return true;
}

static bool begin_file(stria_writer *writer)
{
    const stria_array *array = &writer->array;
    const bool is_text = writer->ops == &table_writer || writer->ops == &market_writer;

    return open_output(&writer->file, &writer->call, writer->path) &&
           (!writer->is_compressed || compress_output(&writer->file)) &&
           check_space(&writer->file, is_text ? 2 * element_count(array) : byte_count(array)) &&
           (!writer->ops->begin || writer->ops->begin(writer));
}

/* Asked again at the end, as the file may have appeared or grown meanwhile. */
static bool loses_nothing(stria_writer *writer)
{
    return !is_container(writer->array.format) ||
           check_replaceable(&writer->call, writer->path, writer->variable, false);
}

/* A trial leaves a pipe alone, whose reader would take the closing for the end. */
static stria_status start_writer(stria_context *context, const char *path, const stria_array *array,
                                 bool is_trial, stria_writer **writer)
{
    if (!context || !path)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "path is NULL");

    stria_writer *self = calloc(1, sizeof *self);
    if (!self)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "%s: out of memory", path);
    self->call = (file_call){.context = context, .name = path, .stage = "writing"};
    if (take_array(self, array) && choose_destination(self, path) && choose_format(self) &&
        loses_nothing(self) && ((is_trial && is_direct_output(self->path)) || begin_file(self))) {
        *writer = self;
        return STRIA_OK;
    }

    const stria_status status = self->call.status;
    stria_writer_destroy(self);
    return status;
}

stria_status stria_writer_open(stria_context *context, const char *path, stria_array *array,
                               stria_writer **writer)
{
    if (!writer)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "writer is NULL");
    *writer = NULL;

    const stria_status status = start_writer(context, path, array, false, writer);
    if (*writer) {
        stria_array chosen = (*writer)->array;

        chosen.size = offsetof(stria_array, access);
        copy_sized(&(*writer)->call, "array", array, &chosen);
    }
    return status;
}

stria_status stria_check_output(stria_context *context, const char *path, const stria_array *array)
{
    const stria_array one = {.size = sizeof one, .type = STRIA_DOUBLE, .axes = 1, .shape = {1}};
    stria_writer *writer = NULL;
    const stria_status status = start_writer(context, path, array ? array : &one, true, &writer);

    stria_writer_destroy(writer);
    return status;
}

void stria_writer_destroy(stria_writer *writer)
{
    if (!writer)
        return;
    close_output(&writer->file);
    free(writer->memory);
    free(writer->path);
    free(writer);
}

/* The array's shape with the file's lines as its rows. */
static stria_matrix all_lines(const stria_writer *writer)
{
    const stria_array *array = &writer->array;

    return as_lines(shape_of(array->type, stria_array_rows(array), stria_array_cols(array)),
                    array->order);
}

static bool check_open(stria_writer *writer)
{
    writer->call.status = STRIA_OK;
    return !writer->is_closed ||
           fail(&writer->call, STRIA_BAD_ARGUMENT, "the writer has failed or been committed");
}

static bool append_lines(stria_writer *writer, stria_matrix lines)
{
    enum { ELEMENTS_A_STEP = 1 << 18 };
    const stria_matrix all = all_lines(writer);
    const int64_t step = greatest(ELEMENTS_A_STEP / greatest(all.cols, 1), 1);

    if (lines.type != all.type || lines.cols != all.cols ||
        lines.rows > all.rows - writer->lines_done)
        return fail(&writer->call, STRIA_BAD_ARGUMENT,
                    "the block must have the array's type, and be at most %" PRId64
                    " whole %s of %" PRId64 " elements",
                    all.rows - writer->lines_done,
                    writer->array.order == STRIA_ORDER_COLUMNS ? "columns" : "rows", all.cols);
    for (int64_t i = 0; i < lines.rows && lines.cols > 0; i += step) {
        const stria_matrix part = rows(lines, between(i, least(i + step, lines.rows)));

        if (!report_progress(&writer->call, writer->lines_done, all.rows) ||
            !writer->ops->append(writer, part))
            return false;
        writer->lines_done += part.rows;
    }
    return true;
}

stria_status stria_writer_append(stria_writer *writer, stria_matrix block)
{
    if (!writer)
        return STRIA_BAD_ARGUMENT;
    writer->is_closed =
        !check_open(writer) ||
        !passes(&writer->call, check_matrix(writer->call.context, "block", block)) ||
        !append_lines(writer, as_lines(block, writer->array.order));
    return writer->call.status;
}

static bool check_complete(stria_writer *writer)
{
    const stria_matrix all = all_lines(writer);

    return writer->lines_done == all.rows || all.cols == 0 ||
           fail(&writer->call, STRIA_BAD_ARGUMENT,
                "only %" PRId64 " of its %" PRId64 " rows or columns were appended",
                writer->lines_done, all.rows);
}

stria_status stria_writer_commit(stria_writer *writer)
{
    if (!writer)
        return STRIA_BAD_ARGUMENT;
    if (check_open(writer) && check_complete(writer) &&
        (!writer->ops->finish || writer->ops->finish(writer)) && loses_nothing(writer))
        commit_output(&writer->file);
    writer->is_closed = true;
    close_output(&writer->file);
    return writer->call.status;
}

stria_status stria_write_matrix(stria_context *context, const char *path, stria_matrix matrix)
{
    const bool by_columns = matrix.row_stride == 1 && matrix.rows > 1 && matrix.cols > 1;
    stria_array array = {.size = sizeof array,
                         .type = matrix.type,
                         .order = by_columns ? STRIA_ORDER_COLUMNS : STRIA_ORDER_ROWS,
                         .axes = 2,
                         .shape = {matrix.rows, matrix.cols}};
    stria_writer *writer = NULL;
    stria_status status = stria_writer_open(context, path, &array, &writer);

    if (status == STRIA_OK)
        status = stria_writer_append(writer, matrix);
    if (status == STRIA_OK)
        status = stria_writer_commit(writer);
    stria_writer_destroy(writer);
    return status;
}
