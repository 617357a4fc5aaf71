/* A model of C functions, and its derivatives by finite differences. It has lane 0 alone. */
#ifndef STRIA_STEPPER_CPU_CALLBACKS_H
#define STRIA_STEPPER_CPU_CALLBACKS_H

#include "stepper/cpu/state.h"

static inline bool calls_back(const stepper *w)
{
    return LANES == 1 && has_callbacks(w->own.run->model);
}

/* A Jacobian in double goes straight into the matrix. */
static inline bool needs_wide_jacobian(const cpu_job *run)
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

/* Calls `function` at the states in wide.y. If it has no value, its `count` results are NaN. */
static inline void call(stepper *w, stria_model_fn function, double time, double *result,
                        int64_t count)
{
    const cpu_job *run = w->own.run;
    const wide_arrays *wide = &w->own.wide;
    int answer = 1;

    memset(result, 0, (size_t)count * sizeof *result);
    if (!is_abandoned(w))
        answer = function(run->model->callbacks.data, time, wide->y, wide->p, result);
    if (answer < 0)
        atomic_store(run->refusal, answer);
    for (int64_t i = 0; answer != 0 && i < count; i++)
        result[i] = NAN;
}

static inline void call_at(stepper *w, stria_model_fn function, const position *at, lanes *result,
                           int count)
{
    widen(at->y, w->own.wide.y, states_of(w));
    call(w, function, at->time[0], w->own.wide.result, count);
    narrow(w->own.wide.result, result, count);
}

/* The rates at a nearby point, in wide.result. */
static inline const double *nearby_rates(stepper *w, double time)
{
    call(w, w->own.run->model->callbacks.rates, time, w->own.wide.result, states_of(w));
    w->course[0].evaluations++;
    return w->own.wide.result;
}

/* The rates that differences start from have been rounded to the states' type. */
static inline double root_of_precision(void)
{
    return sqrt(sizeof(real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON);
}

/* A state near zero moves by a part of the size at which its two tolerances meet. */
static inline void difference_jacobian(stepper *w, const position *at, lanes *rates)
{
    const real *tolerances = w->job->tolerances;
    const int n = states_of(w);
    double *y = w->own.wide.y;

    for (int j = 0; j < n; j++) {
        const double kept = y[j];
        const double small = is_algebraic(w, j) ? 1 : (double)tolerances[n + j] / tolerances[j];

        y[j] += copysign(root_of_precision() * fmax(fabs(kept), small), kept);

        const double change = y[j] - kept;
        const double *moved = nearby_rates(w, at->time[0]);
        for (int i = 0; i < n; i++)
            entry(&w->own.lu, i, j)[0] = (real)((moved[i] - rates[i][0]) / change);
        y[j] = kept;
    }
}

static inline void difference_drift(stepper *w, const position *at, lanes *rates)
{
    const double time = at->time[0];
    const double step = w->course[0].size;
    const double later = time + root_of_precision() * sqrt(step * fmax(fabs(time), step));
    const double *moved = nearby_rates(w, later);

    for (int i = 0; i < states_of(w); i++)
        w->drift[i][0] = later > time ? (real)((moved[i] - rates[i][0]) / (later - time)) : 0;
}

/* Fills the matrix with J, and `drift` if it is wanted. */
static inline void call_derivatives(stepper *w, const position *at, lanes *rates, bool wants_drift)
{
    const cpu_job *run = w->own.run;
    const stria_model_callbacks *callbacks = &run->model->callbacks;
    const int64_t count = (int64_t)states_of(w) * states_of(w);
    double *jacobian = needs_wide_jacobian(run) ? w->own.wide.result : (double *)w->own.lu.a;

    widen(at->y, w->own.wide.y, states_of(w));
    if (callbacks->jacobian)
        call(w, callbacks->jacobian, at->time[0], jacobian, count);
    else
        difference_jacobian(w, at, rates);
    if (needs_wide_jacobian(run))
        narrow(jacobian, w->own.lu.a, count);
    if (wants_drift && callbacks->time_derivative)
        call_at(w, callbacks->time_derivative, at, w->drift, states_of(w));
    else if (wants_drift)
        difference_drift(w, at, rates);
}

#endif
