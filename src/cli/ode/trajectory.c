/* --trajectory: samples go to the file as they come, each as its time and then its states. */
#include "cli/ode/study.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 4096 };

typedef struct recorder {
    study *study;
    stria_writer *writer;
    stria_matrix block;
    stria_status status;
    char message[1024]; /* of a failed write, which the stepper's own would replace */
} recorder;

static int record(void *data, int64_t first, int64_t count, stria_matrix values, stria_matrix times)
{
    recorder *r = data;
    const int64_t lead = r->block.cols - values.cols;
    stria_matrix block = r->block;

    (void)first, (void)count;
    for (int64_t done = 0; r->status == STRIA_OK && done < values.rows; done += block.rows) {
        block.rows = values.rows - done < BLOCK_ROWS ? values.rows - done : BLOCK_ROWS;
        for (int64_t i = 0; i < block.rows; i++) {
            set_matrix_value(block, i, 0, (double)((done + i) % r->study->states.rows + 1));
            set_matrix_value(block, i, lead - 1, matrix_value(times, done + i, 0));
            for (int64_t j = 0; j < values.cols; j++)
                set_matrix_value(block, i, lead + j, matrix_value(values, done + i, j));
        }
        r->status = stria_writer_append(r->writer, block);
    }
    (void)snprintf(r->message, sizeof r->message, "%s", stria_message(r->study->run->context));
    return r->status != STRIA_OK;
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
        const int64_t count = ((int64_t *)steps.data)[i] / s->words->every + 1;
        *samples = count > *samples ? count : *samples;
    }
    free(steps.data);
    memcpy(s->states.data, s->start.data,
           (size_t)(systems * s->states.cols) * stria_type_size(s->states.type));
    return status == STRIA_OK ? stria_ode_restart(s->ode, s->options.start) : status;
}

/* A format without a third dimension gets the rows one after another, and with several systems a
 * first column that numbers them. */
static stria_status open_recorder(recorder *r, int64_t samples)
{
    study *s = r->study;
    const int64_t systems = s->states.rows;
    stria_array array = {.size = sizeof array,
                         .type = s->states.type,
                         .order = STRIA_ORDER_ROWS,
                         .axes = 3,
                         .shape = {samples, systems, s->states.cols + 1}};
    stria_status status =
        stria_writer_open(s->run->context, s->words->trajectory, &array, &r->writer);

    if (stria_status_kind_of(status) == STRIA_KIND_INPUT) {
        array.axes = 2;
        array.shape[0] = samples * systems;
        array.shape[1] = array.shape[2] + (systems > 1);
        status = stria_writer_open(s->run->context, s->words->trajectory, &array, &r->writer);
    }
    if (status == STRIA_OK && array.order != STRIA_ORDER_ROWS)
        return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                          "--trajectory is written row by row: use .npy, .h5, .csv or .bin");
    if (status == STRIA_OK)
        status = allocate_matrix(s->run, "the samples", array.type, BLOCK_ROWS,
                                 stria_array_cols(&array), STRIA_ORDER_ROWS, &r->block);
    return status;
}

stria_status advance_with_trajectory(study *s, stria_writer **writer)
{
    recorder r = {.study = s};
    const stria_ode_output output = {.size = sizeof output,
                                     .at = s->times.values,
                                     .count = s->times.count,
                                     .every = s->words->every,
                                     .receive = record,
                                     .data = &r};
    int64_t samples = s->times.count;
    stria_status status = output.every ? count_samples(s, &samples) : STRIA_OK;

    if (status == STRIA_OK)
        status = open_recorder(&r, samples);
    if (status == STRIA_OK)
        status = stria_ode_advance(s->ode, s->states, s->parameters, s->to, &output, &s->report);
    if (r.status != STRIA_OK)
        status = stria_fail(s->run->context, r.status, "%s", r.message);
    free(r.block.data);
    *writer = r.writer;
    return status;
}
