/* -o and --trajectory. */
#include "cli/cells/simulation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

static stria_status allocate_states(const simulation *s, stria_matrix *values)
{
    return allocate_matrix(s->run, "the states", s->options.type, s->cells, s->kept.count,
                           STRIA_ORDER_COLUMNS, values);
}

/* The caller frees them. */
static stria_status fetch_kept_states(const simulation *s, stria_matrix *values)
{
    stria_status status = allocate_states(s, values);

    for (int64_t k = 0; status == STRIA_OK && k < values->cols; k++)
        status =
            stria_cells_get(s->stepper, STRIA_SYMBOL_STATE, s->kept.indices[k], column(*values, k));
    return status;
}

stria_status write_final_states(const simulation *s)
{
    stria_matrix values = {0};
    stria_status status = fetch_kept_states(s, &values);

    if (status == STRIA_OK)
        status = write_array(s->run, s->run->given.output, s->final_states, values);
    free(values.data);
    return status;
}

static bool append_snapshot(recorder *r, double time, stria_matrix values)
{
    return append_samples(&r->file, values, stria_view(&time, STRIA_DOUBLE, values.rows, 1, 0, 0));
}

static int record(void *data, int64_t steps, double time, stria_matrix values)
{
    recorder *r = data;

    (void)steps;
    if (!r->spool && r->file.rows_done == r->file.rows)
        return 0;
    r->taken++;
    if (!r->spool)
        return !append_snapshot(r, time, values);
    if (fwrite(&time, sizeof time, 1, r->spool) != 1 ||
        fwrite(values.data, (size_t)bytes_in(values), 1, r->spool) != 1)
        r->file.status = STRIA_IO_ERROR;
    return r->file.status != STRIA_OK;
}

stria_status record_present(const simulation *s, recorder *r)
{
    stria_matrix values = {0};
    const stria_status status = fetch_kept_states(s, &values);
    const bool is_refused = status == STRIA_OK && record(r, 0, s->report.time, values);

    free(values.data);
    return is_refused ? STRIA_CANCELLED : status;
}

stria_status recorder_status(const simulation *s, const recorder *r)
{
    if (r->file.context || r->file.status == STRIA_OK)
        return trajectory_status(s->run, &r->file);
    return stria_fail(
        s->run->context, r->file.status,
        "the temporary file for the snapshots of --every is full: --times needs none");
}

static stria_status open_file(const simulation *s, recorder *r, int64_t samples)
{
    const int64_t *along = s->options.shape;
    const trajectory_shape shape = {.type = s->options.type,
                                    .samples = samples,
                                    .states = s->kept.count,
                                    .members = {{along[0], along[1], along[2]}, s->axes}};

    return open_trajectory(s->run, shape, &r->file);
}

/* A file's header has the number of snapshots, which adaptive steps tell only at their end. */
static stria_status open_spool(const simulation *s, recorder *r)
{
    const stria_array any = {.size = sizeof any,
                             .type = s->options.type,
                             .order = STRIA_ORDER_ROWS,
                             .axes = 2,
                             .shape = {1, 1}};
    const stria_status status = stria_check_output(s->run->context, s->flags->trajectory, &any);

    r->spool = status == STRIA_OK ? tmpfile() : NULL;
    if (status != STRIA_OK || r->spool)
        return status;
    return stria_fail(s->run->context, STRIA_IO_ERROR, "cannot make a temporary file: %s",
                      strerror(errno));
}

stria_status open_recorder(const simulation *s, recorder *r)
{
    const int64_t every = s->flags->every;

    r->output = (stria_cells_output){.size = sizeof r->output,
                                     .every = every,
                                     .states = s->kept.indices,
                                     .count = s->kept.count,
                                     .receive = record,
                                     .data = r};
    if (!every)
        return open_file(s, r, s->times.count);
    if (s->options.step == 0)
        return open_spool(s, r);

    const int64_t skipped = s->first_step / every + (s->first_step % every != 0);
    return open_file(s, r, (s->first_step + s->steps) / every + 1 - skipped);
}

static stria_status empty_spool(const simulation *s, recorder *r)
{
    stria_matrix values = {0};
    stria_status status = allocate_states(s, &values);
    double time = 0;

    if (status == STRIA_OK && fseek(r->spool, 0, SEEK_SET) != 0)
        r->file.status = STRIA_IO_ERROR;
    if (status == STRIA_OK)
        status = r->file.status == STRIA_OK ? open_file(s, r, r->taken) : recorder_status(s, r);
    while (status == STRIA_OK && fread(&time, sizeof time, 1, r->spool) == 1 &&
           fread(values.data, (size_t)bytes_in(values), 1, r->spool) == 1 &&
           append_snapshot(r, time, values))
        continue;
    free(values.data);
    if (status == STRIA_OK && ferror(r->spool))
        return stria_fail(s->run->context, STRIA_IO_ERROR,
                          "cannot read the temporary file of the snapshots");
    return status;
}

stria_status commit_recorder(const simulation *s, recorder *r)
{
    const stria_status status = r->spool ? empty_spool(s, r) : STRIA_OK;

    return status == STRIA_OK ? commit_trajectory(s->run, &r->file) : status;
}

void close_recorder(recorder *r)
{
    if (r->spool)
        (void)fclose(r->spool);
    close_trajectory(&r->file);
}
