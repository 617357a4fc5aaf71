/* -o and --trajectory. */
#include "cli/cells/simulation.h"

/* The axes of the cells and then the states; or, in a format without so many, a row a cell. */
void plan_final_states(simulation *s)
{
    stria_array *array = &s->final_states;

    *array =
        (stria_array){.size = sizeof *array, .type = s->options.type, .order = STRIA_ORDER_ROWS};
    for (int i = 0; i < s->axes; i++)
        array->shape[array->axes++] = s->options.shape[i];
    array->shape[array->axes++] = s->kept.count;
    fit_to_format(s->run, s->run->given.output, array);
    require(s->run, stria_check_output(s->run->context, s->run->given.output, array));
}

static stria_matrix allocate_states(const simulation *s)
{
    return allocate_matrix(s->run, "the states", s->options.type, s->cells, s->kept.count,
                           STRIA_ORDER_COLUMNS);
}

static stria_status fetch_kept_states(const simulation *s, stria_matrix values)
{
    stria_status status = STRIA_OK;

    for (int64_t k = 0; status == STRIA_OK && k < values.cols; k++)
        status =
            stria_cells_get(s->stepper, STRIA_SYMBOL_STATE, s->kept.indices[k], column(values, k));
    return status;
}

void write_final_states(const simulation *s)
{
    const stria_matrix values = allocate_states(s);

    require(s->run, fetch_kept_states(s, values));
    write_array(s->run, s->run->given.output, s->final_states, values);
    release(s->run, values.data);
}

static int record(void *data, int64_t steps, double time, stria_matrix values)
{
    recorder *r = data;

    (void)steps;
    if (r->file->rows_done == r->file->rows)
        return 0;
    r->taken++;
    return !append_samples(r->file, values, stria_view(&time, STRIA_DOUBLE, values.rows, 1, 0, 0));
}

stria_status record_present(const simulation *s, recorder *r)
{
    const stria_status status = fetch_kept_states(s, r->present);

    return status == STRIA_OK && record(r, 0, s->report.time, r->present) ? STRIA_CANCELLED
                                                                          : status;
}

/* Adaptive steps tell their number only at their end. */
static int64_t count_snapshots(const simulation *s)
{
    const int64_t every = s->flags->every;

    if (!every)
        return s->times.count;
    if (s->options.step == 0)
        return UNKNOWN_SAMPLES;
    return (s->first_step + s->steps) / every + (s->first_step % every == 0) -
           s->first_step / every;
}

void open_recorder(const simulation *s, recorder *r)
{
    const int64_t *along = s->options.shape;
    const trajectory_shape shape = {.type = s->options.type,
                                    .samples = count_snapshots(s),
                                    .states = s->kept.count,
                                    .members = {{along[0], along[1], along[2]}, s->axes}};

    r->file = open_trajectory(s->run, shape);
    r->output = (stria_cells_output){.size = sizeof r->output,
                                     .every = s->flags->every,
                                     .states = s->kept.indices,
                                     .count = s->kept.count,
                                     .receive = record,
                                     .data = r};
    if (s->flags->times)
        r->present = allocate_states(s);
}
