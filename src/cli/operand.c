#include "cli/operand.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

stria_status open_operand(run *self, const char *path, const stria_read_options *options,
                          operand *file)
{
    file->name = strcmp(path, "-") == 0 ? "standard input" : path;
    file->array.size = sizeof file->array;
    if (stria_is_factor_file(path))
        return stria_fail(self->context, STRIA_BAD_FILE, "%s holds saved factors, not a matrix",
                          path);

    stria_status status = stria_reader_open(self->context, path, options, &file->reader);
    if (status == STRIA_OK)
        status = stria_reader_describe(file->reader, &file->array);
    if (status == STRIA_OK && file->array.note[0])
        note(self, "%s: %s", file->name, file->array.note);
    return status;
}

stria_status refuse_shape(run *self, operand *file, const char *complaint)
{
    const stria_status status =
        file->array.format == STRIA_FORMAT_TEXT ? stria_reader_check(file->reader) : STRIA_OK;

    if (status != STRIA_OK)
        return status;
    return stria_fail(self->context, STRIA_BAD_FILE, "%s is %s, %s", file->name,
                      shape_in_words(&file->array).text, complaint);
}

bool is_single(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT;
}

int64_t bytes_of(const stria_array *array, stria_type type)
{
    return array->count * array->rows * array->cols * (int64_t)stria_type_size(type);
}

stria_status allocate_matrix(run *self, const char *name, stria_type type, int64_t rows,
                             int64_t cols, stria_order order, stria_matrix *matrix)
{
    enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };
    const size_t bytes = (size_t)(rows * cols) * stria_type_size(type);
    const bool is_large = bytes >= 4 * (size_t)HUGE_PAGE;
    void *data = NULL;

    if (posix_memalign(&data, is_large ? HUGE_PAGE : CACHE_LINE, bytes + 1) != 0)
        return stria_fail(self->context, STRIA_OUT_OF_MEMORY, "%s: out of memory for its %s", name,
                          size_in_words((double)bytes).text);
    if (is_large) /* faulting in small pages takes as long as reading a binary file */
        madvise(data, bytes, MADV_HUGEPAGE);
    *matrix = order == STRIA_ORDER_COLUMNS ? stria_view(data, type, rows, cols, 1, rows)
                                           : stria_view(data, type, rows, cols, cols, 1);
    return STRIA_OK;
}

stria_status load_operand(run *self, operand *file, stria_type type)
{
    const stria_array *array = &file->array;
    stria_status status = allocate_matrix(self, file->name, type, array->count * array->rows,
                                          array->cols, array->order, &file->matrix);

    if (status == STRIA_OK)
        status = stria_reader_read(file->reader, file->matrix);
    stria_reader_destroy(file->reader);
    file->reader = NULL;
    return status;
}

void close_operand(operand *file)
{
    stria_reader_destroy(file->reader);
    free(file->matrix.data);
}

bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* The regular file behind "FILE", "FILE:NAME" or "-". */
static bool find_file(const char *path, int standard_descriptor, struct stat *file)
{
    char name[PATH_MAX];

    (void)snprintf(name, sizeof name, "%s", path);
    while ((strcmp(name, "-") == 0 ? fstat(standard_descriptor, file) : stat(name, file)) != 0) {
        char *colon = strrchr(name, ':');

        if (!colon)
            return false;
        *colon = '\0';
    }
    return S_ISREG(file->st_mode);
}

bool names_regular_file(const char *path)
{
    struct stat file;

    return find_file(path, -1, &file);
}

static stria_status check_apart(run *self, const char *output, const char *input)
{
    struct stat files[2];

    if (input && input != output && find_file(output, STDOUT_FILENO, &files[0]) &&
        find_file(input, STDIN_FILENO, &files[1]) && files[0].st_dev == files[1].st_dev &&
        files[0].st_ino == files[1].st_ino)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "the output %s would overwrite the input %s: choose another name", output,
                          input);
    return STRIA_OK;
}

static stria_status check_apart_from_settings(run *self, const char *output, const repeated *all)
{
    for (int i = 0; i < all->count; i++) {
        const char *equals = strchr(all->values[i], '=');

        if (equals && check_apart(self, output, equals + 1) != STRIA_OK)
            return STRIA_BAD_ARGUMENT;
    }
    return STRIA_OK;
}

/* --save may replace the state that the run resumes. */
stria_status check_not_an_input(run *self, const char *path)
{
    const arguments *given = &self->given;
    const stepper_words *stepper = &given->stepper;
    const char *const inputs[] = {given->operands[0], given->operands[1], given->matrix,
                                  stepper->weights, path == stepper->save ? NULL : stepper->resume};

    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (check_apart(self, path, inputs[i]) != STRIA_OK)
            return STRIA_BAD_ARGUMENT;
    if (check_apart_from_settings(self, path, &stepper->set) != STRIA_OK)
        return STRIA_BAD_ARGUMENT;
    return check_apart_from_settings(self, path, &stepper->sweep);
}

stria_status check_output(run *self, const char *path)
{
    if (self->given.json && is_standard_output(path))
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "--json and the matrix cannot both go to standard output");

    const stria_status status = check_not_an_input(self, path);
    return status == STRIA_OK ? stria_check_output(self->context, path, NULL) : status;
}

words size_in_words(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    words size;

    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    (void)snprintf(size.text, sizeof size.text, "%.4g %s", bytes, units[unit]);
    return size;
}

words budget_in_words(int64_t bytes)
{
    const int shift = bytes < 16 << 20 ? 10 : 20;
    words budget;

    (void)snprintf(budget.text, sizeof budget.text, "%" PRId64 "%c",
                   bytes > 0 ? ((bytes - 1) >> shift) + 1 : 1, shift == 10 ? 'K' : 'M');
    return budget;
}

words shape_in_words(const stria_array *array)
{
    char count[32] = "";
    words shape;

    if (array->dimensions == 3)
        (void)snprintf(count, sizeof count, "%" PRId64 " x ", array->count);
    if (array->dimensions == 1)
        (void)snprintf(shape.text, sizeof shape.text, "a vector of %" PRId64, array->rows);
    else
        (void)snprintf(shape.text, sizeof shape.text, "%s%" PRId64 " x %" PRId64, count,
                       array->rows, array->cols);
    return shape;
}

const char *type_in_words(stria_type type)
{
    static const char *const names[] = {[STRIA_FLOAT] = "float",
                                        [STRIA_DOUBLE] = "double",
                                        [STRIA_COMPLEX_FLOAT] = "complex-float",
                                        [STRIA_COMPLEX_DOUBLE] = "complex-double"};

    return names[type];
}

void add_shape_fields(json *to, const stria_array *array)
{
    json_open(to, "shape", '[');
    if (array->dimensions == 3)
        json_integer(to, NULL, array->count);
    json_integer(to, NULL, array->rows);
    if (array->dimensions > 1)
        json_integer(to, NULL, array->cols);
    json_close(to, ']');
    json_integer(to, "rows", array->rows);
    json_integer(to, "cols", array->cols);
}

void add_array_fields(json *to, const stria_array *array)
{
    json_string(to, "format", stria_format_name(array->format));
    json_string(to, "type", type_in_words(array->type));
    add_shape_fields(to, array);
    json_string(to, "order", array->order == STRIA_ORDER_ROWS ? "row" : "column");
}
