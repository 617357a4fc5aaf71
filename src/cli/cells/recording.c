/* -o and --trajectory. */
#include "cli/cells/simulation.h"

#include <stdlib.h>

/* The axes of the cells and then the states; or, in a format without so many, a row a cell. */
stria_status plan_final_states(simulation *s)
{
    stria_array *array = &s->final_states;

    *array =
        (stria_array){.size = sizeof *array, .type = s->options.type, .order = STRIA_ORDER_ROWS};
    for (int i = 0; i < s->axes; i++)
        array->shape[array->axes++] = s->options.shape[i];
    array->shape[array->axes++] = s->kept.count;

    const stria_status status = stria_check_output(s->run->context, s->run->given.output, array);
    if (status != STRIA_BAD_ARGUMENT)
        return status;
    array->axes = 2;
    array->shape[0] = s->cells;
    array->shape[1] = s->kept.count;
    return stria_check_output(s->run->context, s->run->given.output, array);
}

stria_status write_final_states(const simulation *s)
{
    const size_t column_bytes = (size_t)s->cells * stria_type_size(s->options.type);
    stria_matrix values = {0};
    stria_status status = allocate_matrix(s->run, "the states", s->options.type, s->cells,
                                          s->kept.count, STRIA_ORDER_COLUMNS, &values);

    for (int64_t k = 0; status == STRIA_OK && k < values.cols; k++)
        status = stria_cells_get(s->stepper, STRIA_SYMBOL_STATE, s->kept.indices[k],
                                 stria_view((char *)values.data + (size_t)k * column_bytes,
                                            values.type, s->cells, 1, 1, s->cells));
    if (status == STRIA_OK)
        status = write_array(s->run, s->run->given.output, s->final_states, values);
    free(values.data);
    return status;
}

static int record(void *data, int64_t steps, double time, stria_matrix values)
{
    recorder *r = data;

    (void)steps;
    if (r->file.rows_done == r->file.rows)
        return 0;
    r->taken++;
    return !append_samples(&r->file, values, stria_view(&time, STRIA_DOUBLE, values.rows, 1, 0, 0));
}

stria_status open_recorder(const simulation *s, recorder *r)
{
    const int64_t every = s->words->every;
    const int64_t *along = s->options.shape;
    const int64_t skipped = s->first_step / every + (s->first_step % every != 0);
    const trajectory_shape shape = {.type = s->options.type,
                                    .samples = s->last_step / every + 1 - skipped,
                                    .states = s->kept.count,
                                    .members = {{along[0], along[1], along[2]}, s->axes}};

    r->output = (stria_cells_output){.size = sizeof r->output,
                                     .every = every,
                                     .states = s->kept.indices,
                                     .count = s->kept.count,
                                     .receive = record,
                                     .data = r};
    return open_trajectory(s->run, shape, &r->file);
}
