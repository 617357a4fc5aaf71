/* A value for each cell, on its way to the stepper or from it. */
#include "cli/cells/simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Lengths of 1 are left out: they change no cell's place. The count may exceed those kept. */
static lengths squeezed(const int64_t *along, int count)
{
    lengths found = {0};

    for (int i = 0; i < count; i++) {
        if (along[i] != 1 && found.count < (int)COUNT_OF(found.along))
            found.along[found.count] = along[i];
        found.count += along[i] != 1;
    }
    return found;
}

phrase format_cells(const simulation *s)
{
    phrase all = {""};

    append_lengths(all.text, sizeof all.text, s->options.shape, s->axes);
    return all;
}

stria_status infer_shape(simulation *s)
{
    const repeated *set = &s->flags->set;

    for (int i = 0; i < set->count; i++) {
        const char *path = strchr(set->values[i], '=');
        stria_array array = {.size = sizeof array};
        stria_reader *reader = NULL;

        /* A pipe can be read only once. */
        if (!path || !names_a_file(++path) || !names_regular_file(path))
            continue;

        stria_status status =
            stria_reader_open(s->run->context, path, &s->run->given.reading, &reader);
        if (status == STRIA_OK)
            status = stria_reader_describe(reader, &array);
        stria_reader_destroy(reader);

        const lengths found = squeezed(array.shape, array.axes);
        if (status == STRIA_OK && found.count == s->axes)
            memcpy(s->options.shape, found.along, sizeof found.along);
        if (status != STRIA_OK || found.count == s->axes)
            return status;
    }
    return STRIA_OK;
}

/* A file has the shape of the grid, or is a list of its cells, or is one number. */
static stria_status check_field(const simulation *s, matrix_file *file)
{
    const lengths found = squeezed(file->array.shape, file->array.axes);
    const lengths wanted = squeezed(s->options.shape, s->axes);

    if (found.count == 0 || (found.count == 1 && found.along[0] == s->cells) ||
        (found.count == wanted.count && memcmp(found.along, wanted.along, sizeof found.along) == 0))
        return STRIA_OK;
    return refuse_shape(s->run, file, "but there are %s cells%s", format_cells(s).text,
                        s->axes > 1 ? ", with the grid's first axis first" : "");
}

static stria_status read_field(const simulation *s, const setting *each, stria_matrix *values)
{
    matrix_file file = {0};
    stria_status status = open_matrix_file(s->run, each->text, &s->run->given.reading, &file);

    if (status == STRIA_OK)
        status = check_field(s, &file);
    file.array.order = STRIA_ORDER_ROWS;
    if (status == STRIA_OK)
        status = load_matrix_file(s->run, &file, s->options.type);

    const int64_t count = file.matrix.rows * file.matrix.cols;
    *values = stria_view(file.matrix.data, file.matrix.type, count, 1, 1, count);
    file.matrix.data = NULL;
    close_matrix_file(&file);
    return status;
}

static stria_status read_listed(const simulation *s, const setting *each, stria_matrix *values)
{
    numbers found = {0};
    const stria_status status = read_numbers(s->run, "--set", each->text, &found);

    *values = stria_vector(found.values, found.count);
    if (status != STRIA_OK || found.count == 1 || found.count == s->cells)
        return status;
    return bad_usage(s->run, "--set %s has %" PRId64 " values, but there are %s cells",
                     stria_model_name(s->model, each->kind, each->index), found.count,
                     format_cells(s).text);
}

/* The stepper's complaint lacks the name. */
static stria_status set_symbol(const simulation *s, const setting *each, stria_matrix values)
{
    stria_context *context = s->run->context;
    const stria_status status = stria_cells_set(s->stepper, each->kind, each->index, values);

    if (status == STRIA_OK)
        return status;
    return stria_fail(context, status, "--set %s: %s",
                      stria_model_name(s->model, each->kind, each->index), stria_message(context));
}

stria_status apply_settings(simulation *s)
{
    const repeated *set = &s->flags->set;
    setting settings[MOST_REPEATS];
    stria_status status = STRIA_OK;

    for (int i = 0; i < set->count && status == STRIA_OK; i++) {
        const setting *each = &settings[i];
        stria_matrix values = {0};

        status = read_setting(s->run, s->model, "--set", set->values[i], settings, i);
        if (status == STRIA_OK)
            status = (names_a_file(each->text) ? read_field : read_listed)(s, each, &values);
        if (status == STRIA_OK)
            status = set_symbol(s, each, values);
        free(values.data);
    }
    return status;
}

static stria_status allocate_field(const simulation *s, stria_matrix *values)
{
    return allocate_matrix(s->run, "a field", s->options.type, s->cells, 1, STRIA_ORDER_COLUMNS,
                           values);
}

stria_status fetch_symbol(const simulation *s, stria_symbol_kind kind, int64_t index,
                          stria_matrix *values)
{
    const stria_status status = allocate_field(s, values);

    return status == STRIA_OK ? stria_cells_get(s->stepper, kind, index, *values) : status;
}

/* Leaves `mask` without data if the model has none. */
static stria_status fetch_mask(const simulation *s, stria_matrix *mask)
{
    if (!(stria_model_features(s->model) & STRIA_MODEL_MASK))
        return STRIA_OK;

    const stria_status status = allocate_field(s, mask);
    return status == STRIA_OK ? stria_cells_get_mask(s->stepper, *mask) : status;
}

stria_status check_mask(const simulation *s)
{
    stria_matrix mask = {0};
    const stria_status status = fetch_mask(s, &mask);
    bool is_empty = status == STRIA_OK && mask.data;

    for (int64_t i = 0; is_empty && i < mask.rows; i++)
        is_empty = matrix_value(mask, i, 0) == 0;
    free(mask.data);
    if (is_empty)
        return bad_usage(s->run, "none of the %s cells is inside the model's mask",
                         format_cells(s).text);
    return status;
}

stria_status fetch_masked(const simulation *s, int64_t state, stria_matrix *values)
{
    stria_matrix mask = {0};
    stria_status status = fetch_symbol(s, STRIA_SYMBOL_STATE, state, values);

    if (status == STRIA_OK)
        status = fetch_mask(s, &mask);
    for (int64_t i = 0; status == STRIA_OK && i < mask.rows; i++)
        if (matrix_value(mask, i, 0) == 0)
            set_matrix_value(*values, i, 0, NAN);
    free(mask.data);
    return status;
}
