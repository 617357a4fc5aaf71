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
    if (!wants_summary(self))
        return;
    printf("%s\n  format    %s, %s\n", file->name, formats[array->format], array->stored);
    if (array->variable[0])
        printf("  variable  %s\n", array->variable);
    printf("  shape     %s\n", format_shape(array).text);
    printf("  read as   %s, %s\n", type_name(array->type), format_size((double)bytes).text);
}

static stria_status info(run *self)
{
    stria_read_options options = self->given.reading;
    listing list = {0};
    matrix_file file = {0};

    if (stria_is_factor_file(self->given.operands[0]))
        return inspect_saved(self, self->given.operands[0]);
    list.fields = add_value(self->fields, "variables", "[]");
    list.lines = open_memstream(&list.text, &list.size);
    if (!list.lines)
        return stria_fail(self->context, STRIA_OUT_OF_MEMORY, "out of memory");
    options.visit = list_variable;
    options.visit_data = &list;

    stria_status status = open_matrix_file(self, self->given.operands[0], &options, &file);
    const bool is_listed =
        fclose(list.lines) == 0 && status == STRIA_BAD_ARGUMENT && list.count > 1;
    if (status == STRIA_OK)
        status = stria_reader_check(file.reader);
    if (status == STRIA_OK)
        describe(self, &file);
    if (is_listed && wants_summary(self))
        printf("%s holds %" PRId64 " variables; name one as %s:NAME\n%s", file.name, list.count,
               self->given.operands[0], list.text);
    free(list.text);
    close_matrix_file(&file);
    return is_listed ? STRIA_OK : status;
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
