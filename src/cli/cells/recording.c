/* -o and --trajectory. An array's axes are the snapshots, those of the cells, and the states unless
 * there is only one. A format without so many has a row for each cell. */
#include "cli/cells/simulation.h"
#include "cli/progress.h"

#include <stdlib.h>

static stria_array describe_states(const simulation *s, const char *path, bool has_snapshots,
                                   int64_t snapshots)
{
    const int64_t states = s->kept.count;
    stria_array array = {.size = sizeof array, .type = s->options.type, .order = STRIA_ORDER_ROWS};

    if (has_snapshots)
        array.shape[array.axes++] = snapshots;
    for (int i = 0; i < s->axes; i++)
        array.shape[array.axes++] = s->options.shape[i];
    if (states > 1)
        array.shape[array.axes++] = states;
    if (array.axes > 2 && stria_check_output(s->run->context, path, &array) == STRIA_BAD_ARGUMENT) {
        const int64_t cols = states == 1 && s->axes == 2 ? s->options.shape[1] : states;

        array.axes = 2;
        array.shape[0] = snapshots * s->cells / (states == 1 ? cols : 1);
        array.shape[1] = cols;
    }
    return array;
}

/* A column for each state, as the rows that the file has. */
static stria_matrix as_in_file(stria_matrix values, int64_t cols)
{
    return values.cols > 1
               ? values
               : stria_view(values.data, values.type, values.rows / cols, cols, cols, 1);
}

stria_status check_final_states(const simulation *s)
{
    const stria_array array = describe_states(s, s->run->given.output, false, 1);

    return stria_check_output(s->run->context, s->run->given.output, &array);
}

static stria_status allocate_states(const simulation *s, stria_matrix *values)
{
    return allocate_matrix(s->run, "the states", s->options.type, s->cells, s->kept.count,
                           STRIA_ORDER_COLUMNS, values);
}

stria_status write_final_states(const simulation *s)
{
    const size_t column_bytes = (size_t)s->cells * stria_type_size(s->options.type);
    const stria_array array = describe_states(s, s->run->given.output, false, 1);
    stria_matrix values = {0};
    stria_status status = allocate_states(s, &values);

    for (int64_t k = 0; status == STRIA_OK && k < values.cols; k++)
        status = stria_cells_get(s->stepper, STRIA_SYMBOL_STATE, s->kept.indices[k],
                                 stria_view((char *)values.data + (size_t)k * column_bytes,
                                            values.type, s->cells, 1, 1, s->cells));
    if (status == STRIA_OK)
        status = write_array(s->run, s->run->given.output, array,
                             as_in_file(values, stria_array_cols(&array)));
    free(values.data);
    return status;
}

static int record(void *data, int64_t steps, double time, stria_matrix values)
{
    recorder *r = data;

    (void)steps, (void)time;
    if (r->taken < r->count) {
        r->status = stria_writer_append(r->writer, as_in_file(values, r->cols));
        r->taken++;
    }
    return r->status != STRIA_OK;
}

stria_status recorder_status(const simulation *s, const recorder *r)
{
    return r->status == STRIA_OK
               ? STRIA_OK
               : stria_fail(s->run->context, r->status, "%s", stria_message(r->context));
}

stria_status open_recorder(const simulation *s, recorder *r)
{
    const int64_t every = s->words->every;
    const int64_t skipped = s->first_step / every + (s->first_step % every != 0);

    r->first = skipped * every;
    r->count = s->last_step / every + 1 - skipped;
    r->output = (stria_cells_output){.size = sizeof r->output,
                                     .every = every,
                                     .states = s->kept.indices,
                                     .count = s->kept.count,
                                     .receive = record,
                                     .data = r};
    if (r->count > INT64_MAX / s->cells)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT, "there are too many snapshots");
    r->context = stria_create();
    if (!r->context)
        return stria_fail(s->run->context, STRIA_OUT_OF_MEMORY, "out of memory");

    stria_array array = describe_states(s, s->words->trajectory, true, r->count);
    r->cols = stria_array_cols(&array);
    r->status = stria_writer_open(r->context, s->words->trajectory, &array, &r->writer);
    if (r->status == STRIA_OK && array.order != STRIA_ORDER_ROWS)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                          "--trajectory is written row by row: use .npy, .h5, .csv or .bin");
    return recorder_status(s, r);
}

stria_status commit_recorder(const simulation *s, recorder *r)
{
    stria_matrix missing = {.type = s->options.type};
    const stria_status status = r->taken < r->count ? allocate_states(s, &missing) : STRIA_OK;

    if (status != STRIA_OK)
        return status;
    fill_with_nan(missing);
    for (int64_t k = r->taken; k < r->count && r->status == STRIA_OK && !was_asked_to_stop(); k++)
        r->status = stria_writer_append(r->writer, as_in_file(missing, r->cols));
    free(missing.data);
    if (was_asked_to_stop())
        return STRIA_CANCELLED;
    if (r->status == STRIA_OK)
        r->status = stria_writer_commit(r->writer);
    return recorder_status(s, r);
}

void close_recorder(recorder *r)
{
    stria_writer_destroy(r->writer);
    stria_destroy(r->context);
}
