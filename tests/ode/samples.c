/* What a run gives along its way: stops, samples and progress. */
#include "ode/suite.h"

#include <example_models.h>
#include <math.h>

void a_stop_is_located(void **state)
{
    const double landing = 2 * 30 * sin(M_PI / 4) / 9.81;

    (void)state;
    for (int i = 0; i < 4; i++) {
        begin_case("case %d", i);

        const stria_type type = i % 2 ? STRIA_FLOAT : STRIA_DOUBLE;
        const double limit = i % 2 ? 1e-4 : 1e-11;
        trial *t = begin_trial(
            projectile_model, type, 2,
            (stria_ode_options){.method = i / 2 ? STRIA_ODE_DOPRI5 : STRIA_ODE_RODAS5P});
        const view values = new_rows(type, 4, 4);
        set_value(t->parameters, 0, 2, 0);
        set_value(t->states, 1, 3, 500);
        expect_status(
            advance_to(t, 6,
                       &(stria_ode_output){.at = (double[]){4, 5}, .count = 2, .values = values}),
            STRIA_OK);
        expect(t->report.stopped == 1 && t->report.unfinished == 0, "the report is wrong");
        expect_close("the time", field_at(t, STRIA_ODE_TIME, 0), landing, limit);
        expect_close("the range", value_at(t->states, 0, 0), 900 / 9.81, limit);
        expect(value_at(t->states, 0, 1) < 0, "the condition does not hold");
        expect(isfinite(value_at(values, 0, 0)) && isnan(value_at(values, 2, 0)) &&
                   isfinite(value_at(values, 3, 0)),
               "the samples do not end with the stop");

        expect_status(advance_to(t, 7, NULL), STRIA_OK);
        expect_close("the time of one left alone", field_at(t, STRIA_ODE_TIME, 0), landing, limit);
        set_value(t->states, 0, 1, 0);
        set_value(t->states, 0, 3, -value_at(t->states, 0, 3));
        expect_status(advance_to(t, 10, NULL), STRIA_OK);
        expect_close("the time after a bounce", field_at(t, STRIA_ODE_TIME, 0), 2 * landing, limit);
    }
    end_trial();
}

typedef struct collector {
    view values, times;
    int64_t samples, calls, last_call;
} collector;

static int collect(void *data, int64_t first, int64_t count, view values, view times)
{
    collector *c = data;
    const int64_t offset = first * (values.rows / count);

    expect(first == c->samples, "sample %lld came out of turn", (long long)first);
    for (int64_t i = 0; i < values.rows && offset + i < c->values.rows; i++) {
        for (int64_t j = 0; j < values.cols; j++)
            set_value(c->values, offset + i, j, value_at(values, i, j));
        if (times.data)
            set_value(c->times, offset + i, 0, value_at(times, i, 0));
    }
    c->samples += count;
    return ++c->calls == c->last_call;
}

static collector new_collector(view like)
{
    return (collector){.values = new_rows(like.type, like.rows, like.cols),
                       .times = new_rows(STRIA_DOUBLE, like.rows, 1)};
}

/* Twenty systems of different speeds, one of which fails at t = 1/4. */
static trial *begin_mixed(stria_ode_options options)
{
    trial *t =
        begin_trial("param k = 1; state x = 1, v = 0; x' = v; v' = k > 0 ? -k*x : sqrt(0.25 - t)",
                    STRIA_DOUBLE, 20, options);

    for (int i = 0; i < 20; i++)
        set_value(t->parameters, i, 0, i == 7 ? 0 : 1 + i);
    return t;
}

void windows_change_no_sample(void **state)
{
    enum { COUNT = 41, ROWS = 20 * COUNT };
    static const stria_ode_options methods[] = {{.rtol = 1e-4},
                                                {.method = STRIA_ODE_TRAPEZOIDAL, .step = 0.1}};
    double at[COUNT];

    (void)state;
    for (int i = 0; i < COUNT; i++)
        at[i] = i / 40.0;
    for (int i = 0; i < 8; i++) {
        const int64_t window = (int64_t[]){0, 1, 3, 50}[i / 2];

        begin_case("method %d, a window of %lld", i % 2, (long long)window);
        trial *t = begin_mixed(methods[i % 2]);
        expect_status(advance_to(t, 1, NULL), STRIA_UNFINISHED);

        const view unsampled = clone_rows(t->states);
        const view whole = new_rows(STRIA_DOUBLE, ROWS, 2);
        collector c = new_collector(whole);
        expect_status(advance_to(begin_mixed(methods[i % 2]), 1,
                                 &(stria_ode_output){.at = at, .count = COUNT, .values = whole}),
                      STRIA_UNFINISHED);
        expect(isfinite(value_at(whole, 27, 0)) && isnan(value_at(whole, ROWS - 13, 0)),
               "the failed system's samples are wrong");

        const view room = window ? new_rows(STRIA_DOUBLE, 20 * window, 2) : (view){0};
        t = begin_mixed(methods[i % 2]);
        expect_status(
            advance_to(
                t, 1,
                &(stria_ode_output){
                    .at = at, .count = COUNT, .values = room, .receive = collect, .data = &c}),
            STRIA_UNFINISHED);
        expect(c.samples == COUNT, "%lld samples came", (long long)c.samples);
        expect_equal("the samples", c.values, whole);
        expect_equal("the states", t->states, unsampled);
    }
    end_trial();
}

void every_kth_step_is_sampled(void **state)
{
    (void)state;
    trial *t = begin_trial("state y = 1; y' = -y", STRIA_DOUBLE, 1,
                           (stria_ode_options){.method = STRIA_ODE_EULER, .step = 0.125});
    const view values = new_rows(STRIA_DOUBLE, 3, 1);
    const view times = new_rows(STRIA_DOUBLE, 3, 1);
    const stria_ode_output output = {.every = 2, .values = values, .times = times};

    expect_status(advance_to(t, 0.25, &output), STRIA_OK);
    expect(t->report.samples == 2 && value_at(times, 1, 0) == 0.25 && isnan(value_at(values, 2, 0)),
           "the first call's samples are wrong");
    expect_status(advance_to(t, 2, &output), STRIA_UNFINISHED);
    expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, 0), STRIA_OUTCOME_OUTPUT_FULL, 0);
    expect_close("the second call's first sample", value_at(values, 0, 0), pow(0.875, 4), 1e-15);
    expect_status(advance_to(t, 1.5, &output), STRIA_OK);
    expect_close("the third call's first time", value_at(times, 0, 0), 1.25, 0);

    begin_case("adaptive steps, streamed");
    const view whole = new_rows(STRIA_DOUBLE, 20L * 200, 2);
    collector c = new_collector(whole);
    t = begin_mixed((stria_ode_options){0});
    expect_status(advance_to(t, 2, &(stria_ode_output){.every = 3, .values = whole}),
                  STRIA_UNFINISHED);

    const span filled = between(0, 20 * t->report.samples);
    t = begin_mixed((stria_ode_options){0});
    expect_status(advance_to(t, 2,
                             &(stria_ode_output){.every = 3,
                                                 .values = new_rows(STRIA_DOUBLE, 40, 2),
                                                 .times = new_rows(STRIA_DOUBLE, 40, 1),
                                                 .receive = collect,
                                                 .data = &c}),
                  STRIA_UNFINISHED);
    expect(20 * c.samples == filled.end, "%lld samples came", (long long)c.samples);
    expect_equal("the samples", rows(c.values, filled), rows(whole, filled));
    expect_close("x", value_at(c.values, 43, 0), cos(2 * value_at(c.times, 43, 0)), 1e-5);
    end_trial();
}

static int cancel_once(void *data, const char *stage, double fraction)
{
    double *last = data;

    expect(fraction >= 0 && fraction <= 1, "the progress is %g", fraction);
    if (strcmp(stage, "stepping") != 0)
        return 0;
    if (*last < 0) {
        *last = 0;
        return 1;
    }
    *last = fraction;
    return 0;
}

void a_cancelled_run_goes_on(void **state)
{
    stria_options options = rig.options;
    double progress = -1;

    (void)state;
    trial *t = begin_trial(robertson_model, STRIA_DOUBLE, 5, (stria_ode_options){0});
    expect_status(advance_to(t, 100, NULL), STRIA_OK);

    const view whole = clone_rows(t->states);
    options.progress = cancel_once;
    options.progress_data = &progress;
    use_options(options);
    t = begin_trial(robertson_model, STRIA_DOUBLE, 5, (stria_ode_options){0});
    expect_status(advance_to(t, 100, NULL), STRIA_CANCELLED);
    expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, 4), STRIA_OUTCOME_INTERRUPTED, 0);

    collector c = new_collector(t->states);
    c.last_call = 2;
    expect_status(
        advance_to(t, 100,
                   &(stria_ode_output){
                       .every = 4, .values = clone_rows(whole), .receive = collect, .data = &c}),
        STRIA_CANCELLED);
    expect_status(advance_to(t, 100, NULL), STRIA_OK);
    expect_equal("the states", t->states, whole);
    expect_close("the last progress", progress, 1, 0);
    end_trial();
}

/* The samples are 4.8 MB, and each back end may hold 1 MB. */
void memory_is_bounded_whatever_the_steps(void **state)
{
    stria_options options = rig.options;

    (void)state;
    options.memory = options.gpu_memory = 1 << 20;
    options.threads = 2; /* each has a workspace */
    stria_trim(rig.context);
    use_options(options);

    trial *t = begin_trial(lotka_volterra_model, STRIA_FLOAT, 300,
                           (stria_ode_options){.method = STRIA_ODE_EULER, .step = 1.0 / 1024});
    collector c = new_collector(new_rows(STRIA_FLOAT, 300L * 1025, 2));
    expect_status(advance_to(t, 1, &(stria_ode_output){.every = 1, .receive = collect, .data = &c}),
                  STRIA_OK);
    expect(c.samples == 1025 && c.calls > 4, "%lld samples came", (long long)c.samples);
    expect_equal("the last sample", rows(c.values, between(300L * 1024, 300L * 1025)), t->states);

    const int64_t held = rig.engine->allocated;
    expect_status(advance_to(t, 20, NULL), STRIA_OK);
    expect(rig.engine->allocated == held, "a later call allocated memory");
    end_trial();
}
