#include "cli/trajectory.h"

#include "cli/numbers.h"
#include "cli/progress.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK_ELEMENTS = 1 << 16 };

static void describe(run *self, trajectory *t, trajectory_shape shape)
{
    stria_array *array = &t->array;

    *array = (stria_array){.size = sizeof *array, .type = shape.type, .order = STRIA_ORDER_ROWS};
    array->shape[array->axes++] = shape.samples == UNKNOWN_SAMPLES ? 1 : shape.samples;
    for (int i = 0; i < shape.members.count; i++)
        t->members *= array->shape[array->axes++] = shape.members.along[i];
    array->shape[array->axes++] = 1 + shape.states;
    if (__builtin_mul_overflow(array->shape[0], t->members, &t->rows))
        bad_usage(self, "--trajectory has too many samples");
    t->is_numbered = fit_to_format(self, self->given.stepper.trajectory, array) && t->members > 1;
    array->shape[array->axes - 1] += t->is_numbered;

    /* A float could not tell the members' numbers apart. */
    if (t->is_numbered && t->members > INT64_C(1) << FLT_MANT_DIG)
        array->type = STRIA_DOUBLE;
}

static void open_file(run *self, trajectory *t)
{
    t->status =
        stria_writer_open(t->context, self->given.stepper.trajectory, &t->array, &t->writer);
    require(self, trajectory_status(self, t));
    if (t->array.order != STRIA_ORDER_ROWS)
        bad_usage(self, "--trajectory is written row by row: use .npy, .h5, .csv or .bin");
}

static void open_spool(run *self, trajectory *t)
{
    int descriptor = -1;

    require(self, stria_open_scratch(self->context, &descriptor));
    t->spool = fdopen(descriptor, "w+");
    if (!t->spool)
        fail_run(self, STRIA_OUT_OF_MEMORY, "out of memory");
    t->rows = INT64_MAX;
}

static void destroy_trajectory(void *file)
{
    trajectory *t = file;

    if (t->spool)
        (void)fclose(t->spool);
    stria_writer_destroy(t->writer);
    stria_destroy(t->context);
    free(t);
}

trajectory *open_trajectory(run *self, trajectory_shape shape)
{
    trajectory *t = own(self, calloc(1, sizeof *t), destroy_trajectory);

    *t = (trajectory){.context = stria_create(), .members = 1};
    if (!t->context)
        fail_run(self, STRIA_OUT_OF_MEMORY, "out of memory");
    describe(self, t, shape);
    (shape.samples == UNKNOWN_SAMPLES ? open_spool : open_file)(self, t);

    const int64_t cols = stria_array_cols(&t->array);
    t->block = allocate_matrix(self, "the samples", t->array.type, BLOCK_ELEMENTS / cols + 1, cols,
                               STRIA_ORDER_ROWS);
    return t;
}

static stria_status spool_status(const trajectory *t, bool is_sound)
{
    return is_sound ? STRIA_OK
                    : stria_fail(t->context, STRIA_IO_ERROR,
                                 "the snapshots of --every wait in a file in TMPDIR, which fails "
                                 "(%s): --times needs none",
                                 strerror(errno));
}

bool append_samples(trajectory *t, stria_matrix values, stria_matrix times)
{
    for (int64_t done = 0; t->status == STRIA_OK && done < values.rows; done += t->block.rows) {
        const span part = between(done, least(done + t->block.rows, values.rows));
        const stria_matrix block = rows(t->block, between(0, length(part)));

        for (int64_t i = 0; t->is_numbered && i < block.rows; i++)
            set_matrix_value(t->block, i, 0, (double)((t->rows_done + i) % t->members));
        copy_values(column(block, t->is_numbered), rows(times, part));
        copy_values(columns(block, between(t->is_numbered + 1, block.cols)), rows(values, part));
        t->status =
            t->spool
                ? spool_status(t, fwrite(block.data, (size_t)bytes_in(block), 1, t->spool) == 1)
                : stria_writer_append(t->writer, block);
        t->rows_done += block.rows;
    }
    return t->status == STRIA_OK;
}

stria_status trajectory_status(run *self, const trajectory *t)
{
    return t->status == STRIA_OK
               ? STRIA_OK
               : stria_fail(self->context, t->status, "%s", stria_message(t->context));
}

static void empty_spool(run *self, trajectory *t)
{
    t->rows = t->rows_done;
    t->array.shape[0] = t->array.axes > 2 ? t->rows / t->members : t->rows;
    open_file(self, t);
    t->status = spool_status(t, fseek(t->spool, 0, SEEK_SET) == 0);
    for (int64_t left = t->rows; left > 0 && t->status == STRIA_OK && !was_asked_to_stop();
         left -= t->block.rows) {
        const stria_matrix block = rows(t->block, between(0, least(left, t->block.rows)));

        t->status = fread(block.data, (size_t)bytes_in(block), 1, t->spool) == 1
                        ? stria_writer_append(t->writer, block)
                        : spool_status(t, false);
    }
}

void commit_trajectory(run *self, trajectory *t)
{
    const double missing = NAN;
    const stria_matrix sample =
        stria_view(&missing, STRIA_DOUBLE, t->members, t->block.cols - t->is_numbered - 1, 0, 0);

    if (t->spool && t->status == STRIA_OK)
        empty_spool(self, t);
    while (t->rows_done < t->rows && !was_asked_to_stop() && append_samples(t, sample, sample))
        continue;
    if (was_asked_to_stop())
        end_run(self, STRIA_CANCELLED);
    if (t->status == STRIA_OK)
        t->status = stria_writer_commit(t->writer);
    require(self, trajectory_status(self, t));
}
