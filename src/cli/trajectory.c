#include "cli/trajectory.h"

#include "cli/numbers.h"
#include "cli/progress.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK_ELEMENTS = 1 << 16 };

static stria_array describe(trajectory_shape shape)
{
    stria_array array = {.size = sizeof array, .type = shape.type, .order = STRIA_ORDER_ROWS};

    array.shape[array.axes++] = shape.samples;
    for (int i = 0; i < shape.members.count; i++)
        array.shape[array.axes++] = shape.members.along[i];
    array.shape[array.axes++] = 1 + shape.states;
    return array;
}

static stria_status open_file(trajectory *t, const char *path, stria_array *array)
{
    const stria_status status = stria_writer_open(t->context, path, array, &t->writer);

    if (status != STRIA_BAD_ARGUMENT)
        return status;
    t->is_numbered = t->members > 1;
    array->shape[1] = stria_array_cols(array) + t->is_numbered;
    array->shape[0] = t->rows;
    array->axes = 2;

    /* A float could not tell the members' numbers apart. */
    if (t->members > INT64_C(1) << FLT_MANT_DIG)
        array->type = STRIA_DOUBLE;
    return stria_writer_open(t->context, path, array, &t->writer);
}

static void destroy_trajectory(void *file)
{
    trajectory *t = file;

    stria_writer_destroy(t->writer);
    stria_destroy(t->context);
    free(t);
}

trajectory *open_trajectory(run *self, trajectory_shape shape)
{
    stria_array array = describe(shape);
    trajectory *t = own(self, calloc(1, sizeof *t), destroy_trajectory);

    *t = (trajectory){.context = stria_create(), .members = 1};
    for (int i = 0; i < shape.members.count; i++)
        t->members *= shape.members.along[i];
    if (!t->context)
        fail_run(self, STRIA_OUT_OF_MEMORY, "out of memory");
    if (__builtin_mul_overflow(shape.samples, t->members, &t->rows))
        bad_usage(self, "--trajectory has too many samples");
    t->status = open_file(t, self->given.stepper.trajectory, &array);
    require(self, trajectory_status(self, t));
    if (array.order != STRIA_ORDER_ROWS)
        bad_usage(self, "--trajectory is written row by row: use .npy, .h5, .csv or .bin");

    const int64_t cols = stria_array_cols(&array);
    t->block = allocate_matrix(self, "the samples", array.type, BLOCK_ELEMENTS / cols + 1, cols,
                               STRIA_ORDER_ROWS);
    return t;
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
        t->status = stria_writer_append(t->writer, block);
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

void commit_trajectory(run *self, trajectory *t)
{
    const double missing = NAN;
    const stria_matrix sample =
        stria_view(&missing, STRIA_DOUBLE, t->members, t->block.cols - t->is_numbered - 1, 0, 0);

    while (t->rows_done < t->rows && !was_asked_to_stop() && append_samples(t, sample, sample))
        continue;
    if (was_asked_to_stop())
        end_run(self, STRIA_CANCELLED);
    if (t->status == STRIA_OK)
        t->status = stria_writer_commit(t->writer);
    require(self, trajectory_status(self, t));
}
