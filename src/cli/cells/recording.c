/* -o and --trajectory. */
#include "cli/cells/simulation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The axes of the cells and then the states; or, in a format without so many, a row a cell. */
void plan_final_states(simulation *s)
{
    stria_array *array = &s->final_states;

    *array =
        (stria_array){.size = sizeof *array, .type = s->options.type, .order = STRIA_ORDER_ROWS};
    for (int i = 0; i < s->axes; i++)
        array->shape[array->axes++] = s->options.shape[i];
    array->shape[array->axes++] = s->kept.count;

    if (stria_check_output(s->run->context, s->run->given.output, array) == STRIA_BAD_ARGUMENT) {
        array->axes = 2;
        array->shape[0] = s->cells;
        array->shape[1] = s->kept.count;
    }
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

static bool append_snapshot(recorder *r, double time, stria_matrix values)
{
    return append_samples(r->file, values, stria_view(&time, STRIA_DOUBLE, values.rows, 1, 0, 0));
}

static int record(void *data, int64_t steps, double time, stria_matrix values)
{
    recorder *r = data;

    (void)steps;
    if (!r->spool && r->file->rows_done == r->file->rows)
        return 0;
    r->taken++;
    if (!r->spool)
        return !append_snapshot(r, time, values);
    r->is_spool_full |= fwrite(&time, sizeof time, 1, r->spool) != 1 ||
                        fwrite(values.data, (size_t)bytes_in(values), 1, r->spool) != 1;
    return r->is_spool_full;
}

stria_status record_present(const simulation *s, recorder *r)
{
    void *memory = calloc((size_t)(s->cells * s->kept.count), stria_type_size(s->options.type));
    const stria_matrix values = packed(memory, s->options.type, s->cells, s->kept.count);
    const stria_status status =
        memory ? fetch_kept_states(s, values)
               : stria_fail(s->run->context, STRIA_OUT_OF_MEMORY, "out of memory for a snapshot");
    const bool is_refused = status == STRIA_OK && record(r, 0, s->report.time, values);

    free(memory);
    return is_refused ? STRIA_CANCELLED : status;
}

stria_status recorder_status(const simulation *s, const recorder *r)
{
    if (r->is_spool_full)
        return stria_fail(
            s->run->context, STRIA_IO_ERROR,
            "the temporary file for the snapshots of --every is full: --times needs none");
    return r->file ? trajectory_status(s->run, r->file) : STRIA_OK;
}

static void open_file(const simulation *s, recorder *r, int64_t samples)
{
    const int64_t *along = s->options.shape;
    const trajectory_shape shape = {.type = s->options.type,
                                    .samples = samples,
                                    .states = s->kept.count,
                                    .members = {{along[0], along[1], along[2]}, s->axes}};

    r->file = open_trajectory(s->run, shape);
}

static void close_spool(void *spool)
{
    (void)fclose(spool);
}

/* A file's header has the number of snapshots, which adaptive steps tell only at their end. */
static void open_spool(const simulation *s, recorder *r)
{
    const stria_array any = {.size = sizeof any,
                             .type = s->options.type,
                             .order = STRIA_ORDER_ROWS,
                             .axes = 2,
                             .shape = {1, 1}};

    require(s->run, stria_check_output(s->run->context, s->flags->trajectory, &any));
    r->spool = tmpfile();
    if (!r->spool)
        fail_run(s->run, STRIA_IO_ERROR, "cannot make a temporary file: %s", strerror(errno));
    own(s->run, r->spool, close_spool);
}

void open_recorder(const simulation *s, recorder *r)
{
    const int64_t every = s->flags->every;
    const int64_t skipped = every ? s->first_step / every + (s->first_step % every != 0) : 0;

    r->output = (stria_cells_output){.size = sizeof r->output,
                                     .every = every,
                                     .states = s->kept.indices,
                                     .count = s->kept.count,
                                     .receive = record,
                                     .data = r};
    if (!every)
        open_file(s, r, s->times.count);
    else if (s->options.step == 0)
        open_spool(s, r);
    else
        open_file(s, r, (s->first_step + s->steps) / every + 1 - skipped);
}

static void empty_spool(const simulation *s, recorder *r)
{
    const stria_matrix values = allocate_states(s);
    double time = 0;

    r->is_spool_full |= fseek(r->spool, 0, SEEK_SET) != 0;
    require(s->run, recorder_status(s, r));
    open_file(s, r, r->taken);
    while (fread(&time, sizeof time, 1, r->spool) == 1 &&
           fread(values.data, (size_t)bytes_in(values), 1, r->spool) == 1 &&
           append_snapshot(r, time, values))
        continue;
    if (ferror(r->spool))
        fail_run(s->run, STRIA_IO_ERROR, "cannot read the temporary file of the snapshots");
    release(s->run, values.data);
}

void commit_recorder(const simulation *s, recorder *r)
{
    if (r->spool)
        empty_spool(s, r);
    commit_trajectory(s->run, r->file);
}
