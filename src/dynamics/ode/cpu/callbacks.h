/* A model of C functions, and its derivatives by finite differences. It has lane 0 alone. */
#ifndef STRIA_DYNAMICS_ODE_CPU_CALLBACKS_H
#define STRIA_DYNAMICS_ODE_CPU_CALLBACKS_H

#include "dynamics/ode/cpu/state.h"

static inline bool calls_back(const stepper *w)
{
    return LANES == 1 && has_callbacks(w->own.run->model);
}

/* A Jacobian in double goes straight into the matrix. */
static inline bool needs_wide_jacobian(const cpu_launch *run)
{
    return sizeof(real) != sizeof(double) && run->model->callbacks.jacobian &&
           run->method->family != FAMILY_EXPLICIT;
}

static inline void widen(lanes *from, double *to, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = from[i][0];
}

static inline void narrow(const double *from, lanes *to, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i][0] = (real)from[i];
}

/* How many of the switch times are not after `time`. */
static inline int64_t switches_passed(const stria_model_callbacks *callbacks, double time)
{
    int64_t passed = 0;

    for (int64_t most = callbacks->switch_count; passed < most;) {
        const int64_t middle = passed + (most - passed) / 2;

        if (callbacks->switch_times[middle] <= time)
            passed = middle + 1;
        else
            most = middle;
    }
    return passed;
}

/* Keeps a time a few roundings inside the two switch times between which the system is. */
static inline double between_switches(const stepper *w, double time)
{
    const stria_model_callbacks *callbacks = &w->own.run->model->callbacks;
    const int64_t passed = switches_passed(callbacks, w->system[0].time);
    const double *next = callbacks->switch_times + passed;

    if (passed < callbacks->switch_count)
        time = fmin(time, next[0] - TIME_RESOLUTION * fabs(next[0]) - DBL_MIN);
    if (passed > 0)
        time = fmax(time, next[-1] + TIME_RESOLUTION * fabs(next[-1]) + DBL_MIN);
    return time;
}

/* Calls `function` at the states in arguments.y. If it has no value, its `count` results are NaN.
 */
static inline void call(stepper *w, stria_model_fn function, double time, double *result,
                        int64_t count)
{
    const cpu_launch *run = w->own.run;
    const callback_arrays *arguments = &w->own.arguments;
    int answer = 1;

    memset(result, 0, (size_t)count * sizeof *result);
    if (!is_abandoned(w))
        answer = function(run->model->callbacks.data, between_switches(w, time), arguments->y,
                          arguments->p, result);
    if (answer < 0)
        atomic_store(run->refusal, answer);
    for (int64_t i = 0; answer != 0 && i < count; i++)
        result[i] = NAN;
}

static inline void call_at(stepper *w, stria_model_fn function, const position *at, lanes *result,
                           int count)
{
    widen(at->y, w->own.arguments.y, states_of(w));
    call(w, function, at->time[0], w->own.arguments.result, count);
    narrow(w->own.arguments.result, result, count);
}

/* The rates at a nearby point, in arguments.result. */
static inline const double *nearby_rates(stepper *w, double time)
{
    call(w, w->own.run->model->callbacks.rates, time, w->own.arguments.result, states_of(w));
    w->system[0].evaluations++;
    return w->own.arguments.result;
}

/* The rates that differences start from have been rounded to the states' type. */
static inline double root_of_precision(void)
{
    return sqrt(sizeof(real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON);
}

/* A state near zero moves by a part of its change in a step, or of the size at which its two
 * tolerances meet. */
static inline void difference_jacobian(stepper *w, const position *at, lanes *rates)
{
    const int n = states_of(w);
    double *y = w->own.arguments.y;

    for (int j = 0; j < n; j++) {
        const double kept = y[j];
        const double meeting = (double)tolerance(w, j, 0, 0) / setting(w, j, SETTING_RTOL);
        const double small =
            is_algebraic(w, j) ? 1 : fmax(meeting, w->system[0].size * absolute(rates[j][0]));

        y[j] += copysign(root_of_precision() * fmax(fabs(kept), small), kept);

        const double change = y[j] - kept;
        const double *moved = nearby_rates(w, at->time[0]);
        for (int i = 0; i < n; i++)
            entry(&w->own.lu, i, j)[0] = (real)((moved[i] - rates[i][0]) / change);
        y[j] = kept;
    }
}

static inline void difference_dfdt(stepper *w, const position *at, lanes *rates)
{
    const double time = at->time[0];
    const double step = w->system[0].size;
    const double later = time + root_of_precision() * sqrt(step * fmax(fabs(time), step));
    const double *moved = nearby_rates(w, later);

    for (int i = 0; i < states_of(w); i++)
        w->dfdt[i][0] = later > time ? (real)((moved[i] - rates[i][0]) / (later - time)) : 0;
}

/* The stop condition is the one switch that can be found, and only by trying it at points. */
static inline void call_stop(stepper *w, question what, const region *where)
{
    const position at = {{where->to[0]}, where->lower};
    lanes holds;

    call_at(w, w->own.run->model->callbacks.stop, &at, &holds, 1);
    if (what == ASK_SWITCHES)
        w->results[RESULT_CHANGED][0] = w->results[RESULT_EVENT][0] = 0;
    w->results[what == ASK_SWITCHES ? (int)RESULT_STOPS : (int)RESULT_SWITCH][0] =
        absolute(holds[0]) > 0;
}

/* Fills the matrix with J, and `dfdt` if it is wanted. */
static inline void call_derivatives(stepper *w, const position *at, lanes *rates, bool wants_dfdt)
{
    const cpu_launch *run = w->own.run;
    const stria_model_callbacks *callbacks = &run->model->callbacks;
    const int64_t count = (int64_t)states_of(w) * states_of(w);
    double *jacobian = needs_wide_jacobian(run) ? w->own.arguments.result : (double *)w->own.lu.a;

    widen(at->y, w->own.arguments.y, states_of(w));
    if (callbacks->jacobian)
        call(w, callbacks->jacobian, at->time[0], jacobian, count);
    else
        difference_jacobian(w, at, rates);
    if (needs_wide_jacobian(run))
        narrow(jacobian, w->own.lu.a, count);

    /* A state that rests at zero, as an absent species does, has no mode that could grow. */
    for (int i = 0; is_adaptive(w) && i < states_of(w); i++)
        if (at->y[i][0] == 0 && rates[i][0] == 0 && mass(w, i) != 0)
            entry(&w->own.lu, i, i)[0] = lesser(0, entry(&w->own.lu, i, i)[0]);
    if (wants_dfdt && callbacks->time_derivative)
        call_at(w, callbacks->time_derivative, at, w->dfdt, states_of(w));
    else if (wants_dfdt)
        difference_dfdt(w, at, rates);
}

#endif
