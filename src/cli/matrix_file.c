#include "cli/matrix_file.h"

#include "base/pages.h"
#include "cli/paths.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

stria_status open_matrix_file(run *self, const char *path, const stria_read_options *options,
                              matrix_file *file)
{
    file->name = strcmp(path, "-") == 0 ? "standard input" : path;
    file->array.size = sizeof file->array;
    if (stria_is_factor_file(path))
        return stria_fail(self->context, STRIA_BAD_FILE, "%s holds saved factors, not a matrix",
                          path);

    stria_status status = stria_reader_open(self->context, path, options, &file->reader);
    if (status == STRIA_OK)
        status = check_no_output_is_linked(self, file->reader);
    if (status == STRIA_OK)
        status = stria_reader_describe(file->reader, &file->array);
    if (status == STRIA_OK && file->array.note[0])
        note(self, "%s: %s", file->name, file->array.note);
    return status;
}

stria_status refuse_shape(run *self, matrix_file *file, const char *format, ...)
{
    const stria_status status =
        file->array.format == STRIA_FORMAT_TEXT ? stria_reader_check(file->reader) : STRIA_OK;
    char complaint[1024];
    va_list values;

    if (status != STRIA_OK)
        return status;
    va_start(values, format);
    (void)vsnprintf(complaint, sizeof complaint, format, values);
    va_end(values);
    return stria_fail(self->context, STRIA_BAD_FILE, "%s is %s, %s", file->name,
                      format_shape(&file->array).text, complaint);
}

int64_t bytes_of(const stria_array *array, stria_type type)
{
    return stria_array_rows(array) * stria_array_cols(array) * (int64_t)stria_type_size(type);
}

stria_status allocate_matrix(run *self, const char *name, stria_type type, int64_t rows,
                             int64_t cols, stria_order order, stria_matrix *matrix)
{
    const size_t bytes = (size_t)(rows * cols) * stria_type_size(type);
    void *data = allocate_pages(bytes);

    if (!data)
        return stria_fail(self->context, STRIA_OUT_OF_MEMORY, "%s: out of memory for its %s", name,
                          format_size((double)bytes).text);
    *matrix = order == STRIA_ORDER_COLUMNS ? stria_view(data, type, rows, cols, 1, rows)
                                           : stria_view(data, type, rows, cols, cols, 1);
    return STRIA_OK;
}

stria_status load_matrix_file(run *self, matrix_file *file, stria_type type)
{
    const stria_array *array = &file->array;
    stria_status status = allocate_matrix(self, file->name, type, stria_array_rows(array),
                                          stria_array_cols(array), array->order, &file->matrix);

    if (status == STRIA_OK)
        status = stria_reader_read(file->reader, file->matrix);
    stria_reader_destroy(file->reader);
    file->reader = NULL;
    return status;
}

void close_matrix_file(matrix_file *file)
{
    stria_reader_destroy(file->reader);
    free(file->matrix.data);
}

stria_status write_array(run *self, const char *path, stria_array array, stria_matrix elements)
{
    stria_writer *writer = NULL;
    stria_status status = stria_writer_open(self->context, path, &array, &writer);

    if (status == STRIA_OK)
        status = stria_writer_append(writer, elements);
    if (status == STRIA_OK)
        status = stria_writer_commit(writer);
    stria_writer_destroy(writer);
    return status;
}

void add_array_fields(json_t *to, const stria_array *array)
{
    add_text(to, "format", stria_format_name(array->format));
    add_text(to, "type", type_name(array->type));
    add_integers(to, "shape", array->shape, array->axes);
    add_text(to, "order", array->order == STRIA_ORDER_ROWS ? "row" : "column");
}
