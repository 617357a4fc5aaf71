/* --trajectory: samples go to the file as they come. */
#include "cli/ode/study.h"

#include <stdlib.h>
#include <string.h>

typedef struct recorder {
    const study *study;
    trajectory *file;
} recorder;

static int record(void *data, int64_t first, int64_t count, stria_matrix values, stria_matrix times)
{
    const study *s = ((recorder *)data)->study;
    trajectory *file = ((recorder *)data)->file;
    stria_matrix kept = {0};

    (void)first, (void)count;
    if (s->flags->keep)
        file->status = make_columns(file->context, s, s->kept,
                                    (sample_points){times, values, s->parameters}, &kept);

    const bool is_written = append_samples(file, s->flags->keep ? kept : values, times);
    free(kept.data);
    return !is_written;
}

/* A file's header needs the number of samples. A run repeats exactly, so one is made to count. */
static stria_status count_samples(study *s, int64_t *samples)
{
    const int64_t systems = s->states.rows;
    stria_matrix steps = {0};
    stria_status status =
        allocate_matrix(s->run, "the counters", STRIA_INT64, systems, 1, STRIA_ORDER_ROWS, &steps);

    if (status == STRIA_OK)
        status = stria_ode_advance(s->ode, s->states, s->parameters, s->to, NULL, NULL);
    if (has_results(status))
        status = stria_ode_get(s->ode, STRIA_ODE_STEPS, steps);
    for (int64_t i = 0; status == STRIA_OK && i < systems; i++) {
        const int64_t count = ((int64_t *)steps.data)[i] / s->flags->every + 1;
        *samples = count > *samples ? count : *samples;
    }
    free(steps.data);
    memcpy(s->states.data, s->start.data,
           (size_t)(systems * s->states.cols) * stria_type_size(s->states.type));
    return status == STRIA_OK ? stria_ode_restart(s->ode, s->options.start) : status;
}

stria_status advance_with_trajectory(study *s, trajectory *file)
{
    const stria_ode_output output = {.size = sizeof output,
                                     .at = s->times.values,
                                     .count = s->times.count,
                                     .every = s->flags->every,
                                     .receive = record,
                                     .data = &(recorder){s, file}};
    trajectory_shape shape = {.type = s->states.type,
                              .samples = s->times.count,
                              .states = s->kept.count,
                              .members = {{s->states.rows}, 1}};
    stria_status status = output.every ? count_samples(s, &shape.samples) : STRIA_OK;

    if (status == STRIA_OK)
        status = open_trajectory(s->run, shape, file);
    if (status == STRIA_OK)
        status = stria_ode_advance(s->ode, s->states, s->parameters, s->to, &output, &s->report);
    return file->status == STRIA_OK ? status : trajectory_status(s->run, file);
}
