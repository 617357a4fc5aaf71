/* The columns that are chosen, and --trajectory, whose samples go to the file as they come. */
#include "cli/ode/study.h"

#include <stdlib.h>
#include <string.h>

stria_status fill_columns(stria_context *context, const study *s, state_list chosen,
                          sample_points at, stria_matrix values)
{
    stria_status status = STRIA_OK;

    for (int64_t j = 0; j < chosen.count && status == STRIA_OK; j++) {
        if (chosen.indices[j] < at.states.cols)
            copy_values(column(values, j), column(at.states, chosen.indices[j]));
        else
            status = stria_model_expression(context, s->model, chosen.names[j], at.times, at.states,
                                            at.parameters, column(values, j));
    }
    return status;
}

typedef struct sample_sink {
    const study *study;
    trajectory *file;
} sample_sink;

static int record(void *data, int64_t first, int64_t count, stria_matrix values, stria_matrix times)
{
    const study *s = ((sample_sink *)data)->study;
    trajectory *file = ((sample_sink *)data)->file;
    const sample_points at = {times, values, s->parameters};

    (void)first, (void)count;
    if (!s->flags->keep)
        return !append_samples(file, values, times);

    void *memory = calloc((size_t)(values.rows * s->kept.count) + 1, stria_type_size(values.type));
    const stria_matrix kept = packed(memory, values.type, values.rows, s->kept.count);
    file->status = memory ? fill_columns(file->context, s, s->kept, at, kept)
                          : stria_fail(file->context, STRIA_OUT_OF_MEMORY,
                                       "out of memory for the chosen columns");
    append_samples(file, kept, times);
    free(memory);
    return file->status != STRIA_OK;
}

/* A file's header needs the number of samples. A run repeats exactly, so one is made to count. */
static int64_t count_samples(study *s)
{
    const stria_matrix steps =
        allocate_matrix(s->run, "the counters", STRIA_INT64, s->states.rows, 1, STRIA_ORDER_ROWS);
    const stria_status status =
        stria_ode_advance(s->ode, s->states, s->parameters, s->to, NULL, NULL);
    int64_t most = 0;

    require(s->run, has_results(status) ? stria_ode_get(s->ode, STRIA_ODE_STEPS, steps) : status);
    for (int64_t i = 0; i < steps.rows; i++)
        most = greatest(most, ((int64_t *)steps.data)[i]);
    release(s->run, steps.data);
    memcpy(s->states.data, s->start.data, (size_t)bytes_in(s->states));
    require(s->run, stria_ode_restart(s->ode, s->options.start));
    return most / s->flags->every + 1;
}

trajectory *advance_with_trajectory(study *s)
{
    const trajectory_shape shape = {.type = s->states.type,
                                    .samples = s->flags->every ? count_samples(s) : s->times.count,
                                    .states = s->kept.count,
                                    .members = {{s->states.rows}, 1}};
    trajectory *file = open_trajectory(s->run, shape);
    const stria_ode_output output = {.size = sizeof output,
                                     .at = s->times.values,
                                     .count = s->times.count,
                                     .every = s->flags->every,
                                     .receive = record,
                                     .data = &(sample_sink){s, file}};
    const stria_status status =
        stria_ode_advance(s->ode, s->states, s->parameters, s->to, &output, &s->report);

    set_outcome(s->run, file->status == STRIA_OK ? status : trajectory_status(s->run, file));
    return file;
}
