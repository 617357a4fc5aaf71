/* stria info */
#include "cli/solve/saved.h"

#include <stdlib.h>

/* The variables of a container, in both forms. */
typedef struct listing {
    int64_t count;
    json_t *fields;
    FILE *lines;
    char *text;
    size_t size;
} listing;

static void list_variable(void *data, const char *variable, const char *description)
{
    listing *list = data;
    json_t *entry = add_value(list->fields, NULL, "{}");

    list->count++;
    add_text(entry, "name", variable);
    add_text(entry, "description", description);
    (void)fprintf(list->lines, "  %-19s %s\n", variable, description);
}

static void describe(run *self, const matrix_file *file)
{
    static const char *const formats[] = {[STRIA_FORMAT_MATRIX_MARKET] = "Matrix Market",
                                          [STRIA_FORMAT_NPY] = "NumPy .npy",
                                          [STRIA_FORMAT_NPZ] = "NumPy .npz",
                                          [STRIA_FORMAT_MAT] = "MATLAB",
                                          [STRIA_FORMAT_HDF5] = "HDF5",
                                          [STRIA_FORMAT_TEXT] = "text",
                                          [STRIA_FORMAT_RAW] = "raw binary"};
    const stria_array *array = &file->array;
    const int64_t bytes = bytes_of(array, array->type);

    add_array_fields(self->fields, array);
    add_text(self->fields, "stored", array->stored);
    add_text(self->fields, "variable", array->variable[0] ? array->variable : NULL);
    add_integer(self->fields, "bytes", bytes);
    say(self, "%s\n  format    %s, %s\n", file->name, formats[array->format], array->stored);
    if (array->variable[0])
        say(self, "  variable  %s\n", array->variable);
    say(self, "  shape     %s\n", format_shape(array).text);
    say(self, "  read as   %s, %s\n", type_name(array->type), format_size((double)bytes).text);
}

static bool names_variable(const char *path)
{
    char file[PATH_MAX] = "";

    append_text(file, sizeof file, "%s", path);
    return cut_input_variable(file) != NULL;
}

static void inspect(run *self, const char *path)
{
    stria_read_options options = self->given.reading;
    listing list = {.fields = add_value(self->fields, "variables", "[]")};
    matrix_file file = {0};

    list.lines = open_memstream(&list.text, &list.size);
    if (!list.lines)
        fail_run(self, STRIA_OUT_OF_MEMORY, "out of memory");
    options.visit = list_variable;
    options.visit_data = &list;

    const stria_status status = try_matrix_file(self, path, &options, &file);
    const bool is_listed = fclose(list.lines) == 0 && list.count > 1;
    own(self, list.text, free);
    if (!is_listed || status != STRIA_BAD_ARGUMENT) {
        require(self, status);
        require(self, stria_reader_check(file.reader));
        describe(self, &file);
    }
    if (is_listed && !names_variable(path))
        say(self, "%s holds %" PRId64 " variables; name one as %s:NAME\n%s", file.name, list.count,
            path, list.text);
}

static void info(run *self)
{
    const char *path = self->given.operands[0];

    (stria_is_factor_file(path) ? inspect_saved : inspect)(self, path);
}

const subcommand info_command = {
    .name = "info",
    .usage = "FILE",
    .summary = "describe and check a file, or list its variables",
    .details = "Text, compressed and factor files are read to their end, so that faults show.\n",
    .flag_groups = FLAGS_INPUT,
    .least_operands = 1,
    .most_operands = 1,
    .perform = info,
};
