/* The message about a system that neither reached its end nor stopped. */
#include "core/context.h"
#include "dynamics/model/diagnosis.h"
#include "dynamics/ode/ode.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Copies a row of `count` numbers from where the time loop runs. */
static void fetch_row(const ode_call *call, strided from, int64_t row, int count, double *to)
{
    const stria_type type = call->ode->type;
    const int64_t size = (int64_t)stria_type_size(type);

    for (int j = 0; j < count && from.data; j++) {
        char *at = (char *)from.data + (row * from.row_stride + j * from.col_stride) * size;
        double value = 0;
        const view host = packed(&value, type, 1, 1);

        if (call->q.backend->device == STRIA_DEVICE_GPU) {
            download(call->q, packed(at, type, 1, 1), host);
            sync_queue(call->q);
        }
        to[j] = real_at(call->q.backend->device == STRIA_DEVICE_GPU ? host : packed(at, type, 1, 1),
                        0, 0);
    }
}

static void explain_non_finite(const ode_call *call, int64_t system, char reason[DIAGNOSIS_BYTES])
{
    const stria_model *model = call->ode->model;
    const int n = state_count(model);
    double *values = calloc((size_t)n + (size_t)parameter_count(model) + 1, sizeof *values);

    if (!values)
        return;

    const last_point at = {.time = read_field(call, system, FIELD_TIME).real_value,
                           .step = read_field(call, system, FIELD_STEP).real_value,
                           .states = values,
                           .parameters = values + n,
                           .largest = is_single(call->ode->type) ? FLT_MAX : DBL_MAX};
    fetch_row(call, call->launch.states, system, n, values);
    fetch_row(call, call->launch.parameters, system, parameter_count(model), values + n);
    name_non_finite(model, &at, reason);
    free(values);
}

static void explain(const ode_call *call, int64_t system, char reason[DIAGNOSIS_BYTES])
{
    static const char *const reasons[] = {
        [STRIA_OUTCOME_TOO_MANY_STEPS] = "it has used all its steps",
        [STRIA_OUTCOME_OUTPUT_FULL] = "the output is full",
        [STRIA_OUTCOME_INTERRUPTED] = "it was interrupted",
        [STRIA_OUTCOME_STEP_TOO_SMALL] = "its step became too small, as where a solution blows up",
        [STRIA_OUTCOME_NON_FINITE] = "a state or a rate is NaN or infinite",
        [STRIA_OUTCOME_NO_CONVERGENCE] = "Newton's iteration failed; try a smaller step",
        [STRIA_OUTCOME_INCONSISTENT] = "its algebraic equations could not be solved there",
        [STRIA_OUTCOME_CHATTERING] = "it chatters"};
    const stria_model *model = call->ode->model;
    const integer outcome = read_field(call, system, FIELD_OUTCOME).count;
    const int mode = read_field(call, system, FIELD_CULPRIT).marks.culprit - 1;
    const int line = mode >= 0 && mode < mode_count(model) ? line_of_mode(model, mode) : 0;
    const bool was_switching = read_field(call, system, FIELD_ERRORS).errors.stalls > 0.1F;

    (void)snprintf(reason, DIAGNOSIS_BYTES, "%s", failed(call->q) ? "" : reasons[outcome]);
    if (outcome == STRIA_OUTCOME_CHATTERING && line)
        (void)snprintf(reason, DIAGNOSIS_BYTES,
                       "it chatters: the switch on line %d goes back and forth without end; smooth "
                       "it, or give it a dead band or a state of rest",
                       line);
    else if (outcome == STRIA_OUTCOME_TOO_MANY_STEPS && line && was_switching)
        (void)snprintf(reason, DIAGNOSIS_BYTES, "%s, and may chatter at the switch on line %d",
                       reasons[outcome], line);
    else if (outcome == STRIA_OUTCOME_NON_FINITE && line && mode >= model->switch_count)
        (void)snprintf(reason, DIAGNOSIS_BYTES,
                       "the event on line %d makes a state NaN or infinite", line);
    else if (outcome == STRIA_OUTCOME_NON_FINITE)
        explain_non_finite(call, system, reason);
}

stria_status report_unfinished(const ode_call *call)
{
    const stria_ode *ode = call->ode;
    const int64_t first = call->report.first_unfinished;
    const double time = read_field(call, first, FIELD_TIME).real_value;
    char reason[DIAGNOSIS_BYTES];

    explain(call, first, reason);
    if (ode->systems == 1)
        return stria_fail(ode->context, STRIA_UNFINISHED,
                          "the system ended at t = %.9g of %.9g: %s", time, call->launch.to,
                          reason);
    return stria_fail(
        ode->context, STRIA_UNFINISHED,
        "%" PRId64 " of %" PRId64 " systems did not reach t = %.9g; the first, in row "
        "%" PRId64 ", ended at t = %.9g: %s",
        call->report.unfinished, ode->systems, call->launch.to, first + 1, time, reason);
}
