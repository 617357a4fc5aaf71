/* The arguments of a stepper and of its calls. */
#include "core/arguments.h"
#include "dynamics/common/host.h"
#include "dynamics/ode/ode.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static bool check_amount(stria_context *context, const char *name, double value)
{
    return (value >= 0 && isfinite(value)) ||
           reject(context, "%s is %g: it must be finite, and not negative", name, value);
}

static bool check_tolerances(stria_context *context, const char *name, double common,
                             const double *each, int count)
{
    for (int i = 0; each && i < count; i++)
        if (!(each[i] >= 0 && isfinite(each[i])))
            return reject(context, "%ss[%d] is %g: it must be finite, and not negative", name, i,
                          each[i]);
    return check_amount(context, name, common);
}

bool check_ode_options(stria_context *context, const stria_model *model,
                       const stria_ode_options *options)
{
    const method *how = method_for(options->method);
    const int n = state_count(model);

    if (!check_single_system(context, model))
        return false;
    if (!how)
        return reject(context, "method cannot be %d", (int)options->method);
    if (!isfinite(options->start))
        return reject(context, "start is %g", options->start);
    if (options->max_steps < 0)
        return reject(context, "max_steps is negative");
    if (!check_tolerances(context, "rtol", options->rtol, options->rtols, n) ||
        !check_tolerances(context, "atol", options->atol, options->atols, n) ||
        !check_amount(context, "step", options->step) ||
        !check_amount(context, "first_step", options->first_step) ||
        !check_amount(context, "max_step", options->max_step))
        return false;
    if (!how->tableau->error_order && options->step == 0)
        return reject(context, "%s has no error estimate: give it a fixed step", how->name);
    if (options->step > 0 && (options->first_step > 0 || options->max_step > 0))
        return reject(context, "a fixed step leaves no use for a first or a largest step");
    if (model->has_algebraic && how->tableau->family == FAMILY_EXPLICIT)
        return reject(context, "%s is explicit, and cannot solve the model's algebraic equations",
                      how->name);
    return true;
}

double tolerance_at(const stria_ode *ode, stria_type type, int index)
{
    if (ode->tolerances[index] > 0)
        return ode->tolerances[index];
    return index < state_count(ode->model) ? default_rtol(type) : default_atol(type);
}

/* Below these, rounding errors alone would reject every step. */
static bool check_precision(const stria_ode *ode, stria_type type)
{
    const int n = state_count(ode->model);
    const double least_rtol = is_single(type) ? 1e-6 : 1e-14;
    const double least_atol = is_single(type) ? FLT_MIN : DBL_MIN;

    for (int i = 0; i < 2 * n; i++) {
        const double limit = i < n ? least_rtol : least_atol;

        if (tolerance_at(ode, type, i) < limit)
            return reject(ode->context, "%s is %g, but %s allows no less than %g",
                          i < n ? "rtol" : "atol", tolerance_at(ode, type, i), type_name(type),
                          limit);
    }
    return true;
}

static bool check_like_states(stria_context *context, const operand *x, view states)
{
    if (!is_empty(x->matrix) && x->matrix.type != states.type)
        return reject(context, "%s is %s, but states is %s", x->name, type_name(x->matrix.type),
                      type_name(states.type));
    return check_apart(context, x->name, x->matrix, "states", states);
}

static bool check_times(stria_context *context, const stria_ode_output *output, double from,
                        double to)
{
    if (output->count < 0 || output->every < 0)
        return reject(context, "output.count or output.every is negative");
    if (output->count && output->every)
        return reject(context, "output has both times and `every`: choose one");
    if (output->count && !output->at)
        return reject(context, "output.at is NULL");
    for (int64_t i = 0; i < output->count; i++) {
        const double time = output->at[i];

        if (!isfinite(time) || time > to)
            return reject(context, "output time %" PRId64 " is %.16g, but the run ends at %.16g",
                          i + 1, time, to);
        if (time < from)
            return reject(context,
                          "output time %" PRId64 " is %.16g, but the run is already at %.16g",
                          i + 1, time, from);
        if (i && time <= output->at[i - 1])
            return reject(context, "output times must increase, but %g follows %g", time,
                          output->at[i - 1]);
    }
    return true;
}

static bool check_sample_times(const ode_call *call)
{
    stria_context *context = call->ode->context;
    const view times = call->output.times;

    if (!times.data)
        return true;
    if (!check_matrix(context, "output.times", times))
        return false;
    if (times.type != STRIA_DOUBLE || times.cols != 1 || times.rows != call->output.values.rows)
        return reject(context,
                      "output.times must be a column of doubles, as long as output.values");
    return check_apart(context, "output.times", times, "output.values", call->output.values) &&
           check_apart(context, "output.times", times, "states", call->states.matrix) &&
           check_apart(context, "output.times", times, "parameters", call->parameters.matrix);
}

static bool check_output(const ode_call *call)
{
    const stria_ode *ode = call->ode;
    const stria_ode_output *output = &call->output;
    const view values = output->values;

    if (!check_times(ode->context, output, ode->earliest, call->launch.to))
        return false;
    if (!output->count && !output->every)
        return output->at || (!values.data && !output->receive) ||
               reject(ode->context, "output has neither times nor `every`");
    if (!ode->systems)
        return true;
    if (!values.data)
        return (output->receive && !output->times.data) ||
               reject(ode->context, "output.values has no data");
    if (!check_symbol_matrix(ode->context, ode->model, STRIA_SYMBOL_STATE, "output.values", values))
        return false;

    const int64_t needed = output->receive || output->every ? 1 : output->count;
    if (values.rows % ode->systems || values.rows / ode->systems < needed)
        return reject(ode->context,
                      "output.values has %" PRId64 " rows, but needs %" PRId64
                      " for each sample, and room for %" PRId64,
                      values.rows, ode->systems, needed);
    return check_like_states(ode->context, &call->samples, call->states.matrix) &&
           check_apart(ode->context, "output.values", values, "parameters",
                       call->parameters.matrix) &&
           check_sample_times(call);
}

bool check_ode_call(const ode_call *call)
{
    const stria_ode *ode = call->ode;
    stria_context *context = ode->context;
    const view states = call->states.matrix;
    const double to = call->launch.to;

    if (!check_symbol_matrix(context, ode->model, STRIA_SYMBOL_STATE, "states", states))
        return false;
    if (states.rows != ode->systems)
        return reject(context, "states has %" PRId64 " rows, but there are %" PRId64 " systems",
                      states.rows, ode->systems);
    if (ode->integration_device && states.type != ode->type)
        return reject(context, "states is %s, but this stepper began in %s", type_name(states.type),
                      type_name(ode->type));
    if (!isfinite(to - ode->earliest))
        return reject(context, "the end time is %g", to);
    if (to < ode->earliest)
        return reject(context, "the end time %g is before the present time %g: time runs forward",
                      to, ode->earliest);
    return check_parameters(context, ode->model, call->parameters.matrix, ode->systems) &&
           check_like_states(context, &call->parameters, states) &&
           (ode->integration_device || check_precision(ode, states.type)) && check_output(call);
}
