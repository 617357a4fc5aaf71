/* The systems' records, as the host sees them. */
#include "core/arguments.h"
#include "core/context.h"
#include "dynamics/common/host.h"
#include "dynamics/ode/ode.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)STRIA_ODE_TIME == FIELD_TIME && (int)STRIA_ODE_STEP == FIELD_STEP &&
                   (int)STRIA_ODE_OUTCOME == FIELD_OUTCOME &&
                   (int)STRIA_ODE_FACTORIZATIONS == FIELD_FACTORIZATIONS,
               "a record starts with the public fields");

static const char purpose[] = "the systems' records";

static void set_column(queue q, view x, double value)
{
    upload(q, packed(&value, STRIA_DOUBLE, 1, 1), rows(x, between(0, 1)));
    repeat_row(q, x);
}

static view field_column(const stria_ode *ode, int field)
{
    view x = column(ode->records, field);

    x.type = field == FIELD_TIME || field == FIELD_STEP ? STRIA_DOUBLE : STRIA_INT64;
    return x;
}

static void fill_records(stria_ode *ode, queue q)
{
    if (!ode->has_blank_records || failed(q))
        return;
    set_zero(q, ode->records);
    if (ode->earliest != 0)
        set_column(q, field_column(ode, FIELD_TIME), ode->earliest);
    ode->has_blank_records = failed(q);
}

void place_records(stria_ode *ode, queue q)
{
    if (ode->records_on == q.backend || !ode->systems)
        return;

    buffer storage = ode->records_on ? (buffer){0} : ode->records_buffer;
    const view records =
        reserve(q.backend, &storage, STRIA_INT64, ode->systems, record_words(ode), purpose);
    if (ode->records_on) {
        upload(q, ode->records, records);
        release(failed(q) ? &storage : &ode->records_buffer);
        if (failed(q))
            return;
    }
    ode->records_buffer = storage;
    ode->records = records;
    if (!ode->records_on && !failed(q))
        ode->has_blank_records = true;
    ode->records_on = failed(q) ? NULL : q.backend;
    if (q.backend->device != STRIA_DEVICE_GPU)
        fill_records(ode, q);
}

stria_status stria_ode_restart(stria_ode *ode, double start)
{
    if (!ode || !(isfinite(start) || reject(ode->context, "start is %g", start)))
        return STRIA_BAD_ARGUMENT;
    ode->options.start = ode->earliest = ode->latest = start;
    ode->records_on = NULL;
    ode->blocked.shift = 0;
    return STRIA_OK;
}

static bool check_field(stria_ode *ode, stria_ode_field field, view values)
{
    stria_context *context = ode->context;
    operand given = {.name = "values", .matrix = values};

    if ((unsigned)field > STRIA_ODE_FACTORIZATIONS)
        return reject(context, "field cannot be %d", (int)field);

    const stria_type type = field <= STRIA_ODE_STEP ? STRIA_DOUBLE : STRIA_INT64;
    if (values.type != type || values.rows != ode->systems || values.cols != 1 ||
        !is_column_major(values) || (!values.data && values.rows))
        return reject(context, "values must be a column of %" PRId64 " %s, without gaps",
                      ode->systems, type_name(type));
    return locate(context, STRIA_DEVICE_CPU, (operand *[]){&given}, 1) == STRIA_OK;
}

/* On the CPU it is a plain copy, which integers survive. */
static void move_field(queue q, view record, view host, transfer_direction direction)
{
    const view from = direction == TO_HOST ? record : host;
    const view to = direction == TO_HOST ? host : record;

    if (q.backend->device == STRIA_DEVICE_GPU)
        (direction == TO_HOST ? download : upload)(q, from, to);
    else if (!failed(q) && from.data && to.data)
        memcpy(to.data, from.data, (size_t)from.rows * sizeof(integer));
}

static stria_status access_field(stria_ode *ode, stria_ode_field field, view values,
                                 transfer_direction direction)
{
    backend *engine = ode->integration_device ? ode->integration_device : ode->context->cpu;

    engine = ode->records_on ? ode->records_on : engine;

    const queue q = begin_call(ode->context, engine);
    place_records(ode, q);
    fill_records(ode, q);
    if (ode->records_on)
        move_field(q, field_column(ode, (int)field), values, direction);
    return end_call(ode->context, engine);
}

stria_status stria_ode_get(stria_ode *ode, stria_ode_field field, stria_matrix values)
{
    if (!ode || !check_field(ode, field, values))
        return STRIA_BAD_ARGUMENT;
    return access_field(ode, field, values, TO_HOST);
}

stria_status check_none_past(stria_ode *ode, double to)
{
    if (to >= ode->latest || !ode->systems)
        return STRIA_OK;

    double *times = calloc((size_t)ode->systems, sizeof *times);
    if (!times)
        return stria_fail(ode->context, STRIA_OUT_OF_MEMORY, "out of host memory");

    stria_status status =
        access_field(ode, STRIA_ODE_TIME, packed(times, STRIA_DOUBLE, ode->systems, 1), TO_HOST);
    for (int64_t i = 0; i < ode->systems && status == STRIA_OK; i++)
        if (times[i] > to)
            status = stria_fail(ode->context, STRIA_BAD_ARGUMENT,
                                "the end time %.16g is before that of the system in row %" PRId64
                                ", %.16g: time runs forward",
                                to, i + 1, times[i]);
    free(times);
    return status;
}

static bool is_allowed(stria_ode_field field, const void *values, int64_t i)
{
    if (field > STRIA_ODE_STEP) {
        const int64_t count = ((const int64_t *)values)[i];
        return count >= 0 &&
               count <= (field == STRIA_ODE_OUTCOME ? STRIA_OUTCOME_CHATTERING : INT64_MAX / 4);
    }

    const double x = ((const double *)values)[i];
    return isfinite(x) && (field == STRIA_ODE_TIME || x >= 0);
}

stria_status stria_ode_set(stria_ode *ode, stria_ode_field field, stria_matrix values)
{
    double earliest = INFINITY;
    double latest = -INFINITY;

    if (!ode || !check_field(ode, field, values))
        return STRIA_BAD_ARGUMENT;
    for (int64_t i = 0; i < values.rows; i++) {
        if (!is_allowed(field, values.data, i))
            return stria_fail(ode->context, STRIA_BAD_ARGUMENT,
                              "values: row %" PRId64 " is out of this field's range", i + 1);
        if (field == STRIA_ODE_TIME) {
            earliest = fmin(earliest, ((const double *)values.data)[i]);
            latest = fmax(latest, ((const double *)values.data)[i]);
        }
    }

    const stria_status status = access_field(ode, field, values, TO_BACKEND);
    if (status == STRIA_OK && isfinite(earliest)) {
        ode->earliest = earliest;
        ode->latest = latest;
    }
    return status;
}

word read_field(const ode_call *call, int64_t system, int field)
{
    const view cell = rows(column(call->ode->records, field), between(system, system + 1));
    word value = {0};

    move_field(call->q, cell, packed(&value, STRIA_INT64, 1, 1), TO_HOST);
    return value;
}
