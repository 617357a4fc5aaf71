#include "cli/matrix_file.h"

#include "base/pages.h"
#include "cli/progress.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void destroy_reader(void *reader)
{
    stria_reader_destroy(reader);
}

stria_status try_matrix_file(run *self, const char *path, const stria_read_options *options,
                             matrix_file *file)
{
    file->name = strcmp(path, "-") == 0 ? "standard input" : path;
    file->array.size = sizeof file->array;
    if (stria_is_factor_file(path))
        fail_run(self, STRIA_BAD_FILE, "%s holds saved factors, not a matrix", path);

    const stria_status status = stria_reader_open(self->context, path, options, &file->reader);
    if (status != STRIA_OK)
        return status;
    own(self, file->reader, destroy_reader);
    check_no_output_is_linked(self, file->reader);
    require(self, stria_reader_describe(file->reader, &file->array));
    if (file->array.note[0])
        note(self, "%s: %s", file->name, file->array.note);
    return STRIA_OK;
}

matrix_file open_matrix_file(run *self, const char *path)
{
    matrix_file file = {0};

    require(self, try_matrix_file(self, path, &self->given.reading, &file));
    return file;
}

void check_text(run *self, const matrix_file *file)
{
    if (file->array.format == STRIA_FORMAT_TEXT)
        require(self, stria_reader_check(file->reader));
}

void refuse_shape(run *self, const matrix_file *file, const char *format, ...)
{
    char complaint[1024];
    va_list values;

    check_text(self, file);
    va_start(values, format);
    (void)vsnprintf(complaint, sizeof complaint, format, values);
    va_end(values);
    fail_run(self, STRIA_BAD_FILE, "%s is %s, %s", file->name, format_shape(&file->array).text,
             complaint);
}

int64_t bytes_of(const stria_array *array, stria_type type)
{
    return stria_array_rows(array) * stria_array_cols(array) * (int64_t)stria_type_size(type);
}

stria_matrix allocate_matrix(run *self, const char *name, stria_type type, int64_t rows,
                             int64_t cols, stria_order order)
{
    const size_t bytes = (size_t)(rows * cols) * stria_type_size(type);
    void *data = allocate_pages(bytes);

    if (!data)
        fail_run(self, STRIA_OUT_OF_MEMORY, "%s: out of memory for its %s", name,
                 format_size((double)bytes).text);
    own(self, data, free);
    return order == STRIA_ORDER_COLUMNS ? stria_view(data, type, rows, cols, 1, rows)
                                        : stria_view(data, type, rows, cols, cols, 1);
}

stria_matrix load_matrix_file(run *self, matrix_file *file, stria_type type)
{
    const stria_array *array = &file->array;

    file->matrix = allocate_matrix(self, file->name, type, stria_array_rows(array),
                                   stria_array_cols(array), array->order);
    require(self, stria_reader_read(file->reader, file->matrix));
    release(self, file->reader);
    file->reader = NULL;
    return file->matrix;
}

static void destroy_writer(void *writer)
{
    stria_writer_destroy(writer);
}

stria_writer *open_writer(run *self, const char *path, stria_array *array)
{
    stria_writer *writer = NULL;

    if (is_standard_output(path)) {
        yield_terminal();
        give_up_standard_output(self);
    }
    require(self, stria_writer_open(self->context, path, array, &writer));
    return own(self, writer, destroy_writer);
}

bool fit_to_format(run *self, const char *path, stria_array *array)
{
    if (stria_check_output(self->context, path, array) != STRIA_BAD_ARGUMENT)
        return false;
    array->shape[0] = stria_array_rows(array);
    array->shape[1] = stria_array_cols(array);
    array->axes = 2;
    return true;
}

void write_array(run *self, const char *path, stria_array array, stria_matrix elements)
{
    stria_writer *writer = open_writer(self, path, &array);

    require(self, stria_writer_append(writer, elements));
    require(self, stria_writer_commit(writer));
    release(self, writer);
}

void add_array_fields(json_t *to, const stria_array *array)
{
    add_text(to, "format", stria_format_name(array->format));
    add_text(to, "type", type_name(array->type));
    add_integers(to, "shape", array->shape, array->axes);
    add_text(to, "order", array->order == STRIA_ORDER_ROWS ? "row" : "column");
}
