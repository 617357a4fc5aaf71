/* A value for each cell, on its way to the stepper or from it. */
#include "cli/cells/simulation.h"

#include <math.h>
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

void infer_shape(simulation *s)
{
    const repeated *set = &s->flags->set;

    for (int i = 0; i < set->count && !s->options.shape[0]; i++) {
        const char *path = strchr(set->values[i], '=');
        stria_array array = {.size = sizeof array};
        stria_reader *reader = NULL;

        /* A pipe can be read only once. */
        if (!path || !names_a_file(++path) || !names_regular_file(path))
            continue;
        require(s->run, stria_reader_open(s->run->context, path, &s->run->given.reading, &reader));
        (void)stria_reader_describe(reader, &array);
        stria_reader_destroy(reader);

        const lengths found = squeezed(array.shape, array.axes);
        if (found.count == s->axes)
            memcpy(s->options.shape, found.along, sizeof found.along);
    }
}

/* A file has the shape of the grid, or is a list of its cells, or is one number. */
static stria_matrix read_field(const simulation *s, const setting *each)
{
    matrix_file file = open_matrix_file(s->run, each->text);
    const lengths found = squeezed(file.array.shape, file.array.axes);
    const lengths wanted = squeezed(s->options.shape, s->axes);
    const bool is_list = found.count == 0 || (found.count == 1 && found.along[0] == s->cells);

    if (!is_list &&
        (found.count != wanted.count || memcmp(found.along, wanted.along, sizeof found.along) != 0))
        refuse_shape(s->run, &file, "but there are %s cells%s", format_cells(s).text,
                     s->axes > 1 ? ", with the grid's first axis first" : "");
    file.array.order = STRIA_ORDER_ROWS;

    const stria_matrix values = load_matrix_file(s->run, &file, s->options.type);
    return packed(values.data, values.type, values.rows * values.cols, 1);
}

static stria_matrix read_listed(const simulation *s, const setting *each)
{
    const numbers found = read_numbers(s->run, "--set", each->text);

    if (found.count != 1 && found.count != s->cells)
        bad_usage(s->run, "--set %s has %" PRId64 " values, but there are %s cells",
                  stria_model_name(s->model, each->kind, each->index), found.count,
                  format_cells(s).text);
    return stria_vector(found.values, found.count);
}

void apply_settings(simulation *s)
{
    const repeated *set = &s->flags->set;
    setting settings[MOST_REPEATS];

    for (int i = 0; i < set->count; i++) {
        const setting *each = &settings[i];

        read_setting(s->run, s->model, "--set", set->values[i], false, settings, i);

        const stria_matrix values = (names_a_file(each->text) ? read_field : read_listed)(s, each);
        const stria_status status = stria_cells_set(s->stepper, each->kind, each->index, values);
        if (status != STRIA_OK) /* the stepper's complaint lacks the name */
            fail_run(s->run, status, "--set %s: %s",
                     stria_model_name(s->model, each->kind, each->index),
                     stria_message(s->run->context));
        release(s->run, values.data);
    }
}

static stria_matrix allocate_field(const simulation *s)
{
    return allocate_matrix(s->run, "a field", s->options.type, s->cells, 1, STRIA_ORDER_COLUMNS);
}

stria_matrix fetch_symbol(const simulation *s, stria_symbol_kind kind, int64_t index)
{
    const stria_matrix values = allocate_field(s);

    require(s->run, stria_cells_get(s->stepper, kind, index, values));
    return values;
}

/* It has no data if the model has none. */
static stria_matrix fetch_mask(const simulation *s)
{
    if (!(stria_model_features(s->model) & STRIA_MODEL_MASK))
        return (stria_matrix){0};

    const stria_matrix mask = allocate_field(s);
    require(s->run, stria_cells_get_mask(s->stepper, mask));
    return mask;
}

void check_mask(const simulation *s)
{
    const stria_matrix mask = fetch_mask(s);
    bool is_empty = mask.data != NULL;

    for (int64_t i = 0; is_empty && i < mask.rows; i++)
        is_empty = matrix_value(mask, i, 0) == 0;
    if (is_empty)
        bad_usage(s->run, "none of the %s cells is inside the model's mask", format_cells(s).text);
    release(s->run, mask.data);
}

stria_matrix fetch_masked(const simulation *s, int64_t state)
{
    const stria_matrix values = fetch_symbol(s, STRIA_SYMBOL_STATE, state);
    const stria_matrix mask = fetch_mask(s);

    for (int64_t i = 0; i < mask.rows; i++)
        if (matrix_value(mask, i, 0) == 0)
            set_matrix_value(values, i, 0, NAN);
    release(s->run, mask.data);
    return values;
}
