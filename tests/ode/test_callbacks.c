/* Models of C functions: small ones on the CPU, and a large one on the back end's LU. */
#include "ode/stepping.h"

#include <math.h>
#include <string.h>

enum { CELLS = 150 };

static void use_cpu(void)
{
    stria_options options = rig.options;

    options.device = STRIA_DEVICE_CPU;
    use_options(options);
}

/* y0 = cos t, held there stiffly, and an algebraic y1 = 2 y0. */
static int driven_rates(void *data, double t, const double *y, const double *p, double *f)
{
    (void)data;
    f[0] = -p[0] * (y[1] / 2 - cos(t)) - sin(t);
    f[1] = y[1] - 2 * y[0];
    return 0;
}

static int driven_jacobian(void *data, double t, const double *y, const double *p, double *j)
{
    (void)data, (void)t, (void)y;
    j[1] = -p[0] / 2;
    j[2] = -2;
    j[3] = 1;
    return 0;
}

static int driven_drift(void *data, double t, const double *y, const double *p, double *result)
{
    (void)data, (void)y;
    result[0] = -p[0] * sin(t) - cos(t);
    return 0;
}

static int driven_stop(void *data, double t, const double *y, const double *p, double *result)
{
    (void)data, (void)t, (void)p;
    result[0] = y[0] < 0.5;
    return 0;
}

/* An epidemic under a lockdown, beside a mass on a spring that comes to rest. */
static int lockdown_rates(void *data, double t, const double *y, const double *p, double *f)
{
    const double infections = (t < 300 ? 0.01 : 0.6) * y[0] * y[2];

    (void)data, (void)p;
    f[0] = -infections;
    f[1] = infections - y[1] / 3;
    f[2] = y[1] / 3 - y[2] / 5;
    f[3] = y[4];
    f[4] = 9.81 - 0.7 * y[3] - y[4];
    return 0;
}

/* The value is that of SciPy's DOP853 at rtol 1e-12 with no atol. */
static void states_that_vanish_grow_again(void **state)
{
    (void)state;
    for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_DOPRI5; m++) {
        begin_case("%s", stria_ode_method_name(m));
        use_cpu();

        trial *t =
            begin_callback_trial((stria_model_callbacks){.states = 5, .rates = lockdown_rates},
                                 STRIA_DOUBLE, 1, (stria_ode_options){.method = m});
        set_value(t->states, 0, 0, 1);
        set_value(t->states, 0, 1, 1e-4);
        set_value(t->states, 0, 2, 1e-4);
        expect_status(advance_to(t, 640, NULL), STRIA_OK);
        expect_close("the susceptible", value_at(t->states, 0, 0), 0.166170394766, 1e-3);
        expect_below("the steps", (double)t->report.steps, m == STRIA_ODE_RODAS3D ? 1e4 : 1e3);
    }
    end_trial();
}

/* The equilibrium drifts, and from t = 800 gives way to a cycle, whose radius y[2] follows. */
static int hopf_rates(void *data, double t, const double *y, const double *p, double *f)
{
    const double a = y[0] - 1 - t / 1000;
    const double b = y[1] - 1;
    const double growth = 0.25 * tanh(t / 100 - 8) - a * a - b * b;

    (void)data, (void)p;
    f[0] = growth * a - b;
    f[1] = a + growth * b;
    f[2] = hypot(a, b) - y[2];
    return 0;
}

static void a_faint_oscillation_grows(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        begin_case("case %d", i);
        use_cpu();

        trial *t = begin_callback_trial((stria_model_callbacks){.states = 3, .rates = hopf_rates},
                                        i ? STRIA_FLOAT : STRIA_DOUBLE, 1,
                                        (stria_ode_options){.rtol = 1e-4});
        set_value(t->states, 0, 0, 1);
        set_value(t->states, 0, 1, 1);
        expect_status(advance_to(t, 1300, NULL), STRIA_OK);
        expect_close("the radius", value_at(t->states, 0, 2), 0.5, 1e-2);
    }
    end_trial();
}

static int predation_rates(void *data, double t, const double *y, const double *p, double *f)
{
    (void)data, (void)t, (void)p;
    f[0] = y[0] * (1 - y[0] - y[1]);
    f[1] = 1e3 * y[1] * (y[0] - 0.1);
    return 0;
}

static void an_absent_species_costs_no_steps(void **state)
{
    (void)state;
    use_cpu();

    trial *t = begin_callback_trial((stria_model_callbacks){.states = 2, .rates = predation_rates},
                                    STRIA_DOUBLE, 1, (stria_ode_options){.max_steps = 100});
    set_value(t->states, 0, 0, 0.2);
    expect_status(advance_to(t, 1000, NULL), STRIA_OK);
    expect_close("the prey", value_at(t->states, 0, 0), 1, 1e-6);
    end_trial();
}

static void derivatives_are_optional(void **state)
{
    (void)state;
    for (int i = 0; i < 8; i++) {
        begin_case("case %d", i);
        use_cpu();

        const stria_model_callbacks callbacks = {.states = 2,
                                                 .parameters = 1,
                                                 .rates = driven_rates,
                                                 .jacobian = i & 2 ? driven_jacobian : NULL,
                                                 .time_derivative = i & 4 ? driven_drift : NULL,
                                                 .stop = driven_stop,
                                                 .algebraic = (int[]){0, 1},
                                                 .concurrent = i & 2};
        trial *t = begin_callback_trial(callbacks, i & 1 ? STRIA_FLOAT : STRIA_DOUBLE, 9,
                                        (stria_ode_options){.rtol = i & 1 ? 1e-4 : 1e-7});
        for (int s = 0; s < 9; s++) {
            set_value(t->states, s, 0, 1);
            set_value(t->parameters, s, 0, pow(3, s));
        }
        expect_status(advance_to(t, 2, NULL), STRIA_OK);
        for (int s = 0; s < 9; s++) {
            expect_close("the time", field_at(t, STRIA_ODE_TIME, s), M_PI / 3, i & 1 ? 1e-3 : 1e-5);
            expect_close("y1", value_at(t->states, s, 1), 1, i & 1 ? 1e-3 : 1e-5);
        }
        expect_below("the steps", (double)t->report.steps, 9 * 100);
    }
    end_trial();
}

/* y' = -y, which has no value below zero, and gives up after the time in `data`. */
static int fussy_rates(void *data, double t, const double *y, const double *p, double *f)
{
    (void)p;
    f[0] = -y[0];
    return t > *(double *)data ? -5 : y[0] < 0;
}

static void a_callback_may_decline_or_cancel(void **state)
{
    double patience = 3;

    (void)state;
    use_cpu();

    trial *t = begin_callback_trial(
        (stria_model_callbacks){.states = 1, .rates = fussy_rates, .data = &patience}, STRIA_DOUBLE,
        2, (stria_ode_options){.method = STRIA_ODE_DOPRI5, .first_step = 2.9});
    set_value(t->states, 0, 0, 1);
    set_value(t->states, 1, 0, 1);
    expect_status(advance_to(t, 4, NULL), STRIA_CANCELLED);
    expect_message("returned -5");
    expect(t->report.rejected > 0, "the long first step was taken");
    for (int s = 0; s < 2; s++)
        expect_close("y", value_at(t->states, s, 0), exp(-field_at(t, STRIA_ODE_TIME, s)), 1e-5);
    patience = 9;
    expect_status(advance_to(t, 4, NULL), STRIA_OK);
    expect_close("y at the end", value_at(t->states, 1, 0), exp(-4), 1e-5);
    end_trial();
}

/* A pulse whose ends test with <= and <, into an algebraic state. */
static int pulse_rates(void *data, double t, const double *y, const double *p, double *f)
{
    (void)data, (void)p;
    f[0] = y[1];
    f[1] = (t <= 30 || !(t < 30.001) ? 0 : 1e-9) - y[1];
    return 0;
}

static void steps_land_on_the_switch_times(void **state)
{
    static const stria_ode_options methods[] = {{.start = 0},
                                                {.method = STRIA_ODE_TRAPEZOIDAL, .step = 7}};
    const stria_model_callbacks callbacks = {.states = 2,
                                             .rates = pulse_rates,
                                             .algebraic = (int[]){0, 1},
                                             .switch_times = (double[]){-1, 30, 30.001, 1e9},
                                             .switch_count = 4};

    (void)state;
    for (int i = 0; i < COUNT_OF(methods); i++) {
        begin_case("case %d", i);
        use_cpu();

        trial *t = begin_callback_trial(callbacks, STRIA_DOUBLE, 1, methods[i]);
        expect_status(advance_to(t, 700, NULL), STRIA_OK);
        expect_close("the dose", value_at(t->states, 0, 0), 1e-12, 1e-7);
        expect_below("the tries", (double)(t->report.steps + t->report.rejected), 101);
    }
    end_trial();
}

/* One lane takes most of them in a loop of their own, which must meet every limit exactly. */
static void fixed_explicit_steps_keep_their_count(void **state)
{
    double patience = 9;
    const view values = new_rows(STRIA_DOUBLE, 5, 1);

    (void)state;
    use_cpu();

    trial *t = begin_callback_trial(
        (stria_model_callbacks){.states = 1, .rates = fussy_rates, .data = &patience}, STRIA_DOUBLE,
        1, (stria_ode_options){.method = STRIA_ODE_EULER, .step = 0.01, .max_steps = 70});
    set_value(t->states, 0, 0, 1);
    expect_status(advance_to(t, 2, &(stria_ode_output){.every = 10, .values = values}),
                  STRIA_UNFINISHED);
    expect_close("the steps with the output full", field_at(t, STRIA_ODE_STEPS, 0), 50, 0);
    expect_close("the last sample", value_at(values, 4, 0), pow(0.99, 40), 1e-13);
    expect_status(
        advance_to(t, 2,
                   &(stria_ode_output){.at = (double[]){0.805}, .count = 1, .values = values}),
        STRIA_UNFINISHED);
    expect_close("the steps at the cap", field_at(t, STRIA_ODE_STEPS, 0), 120, 0);
    expect_close("a sample inside a step", value_at(values, 0, 0), pow(0.99, 80) * 0.995, 1e-13);
    expect_status(advance_to(t, 1.505, NULL), STRIA_OK);
    expect_close("y", value_at(t->states, 0, 0), pow(0.99, 150) * 0.995, 1e-13);
    end_trial();
}

/* Each cell is drawn stiffly to a lopsided mean of all, and decays as -p y^2. From equal values
 * of 1 they stay equal, at 1 / (1 + p t). */
static double weight_of(int j)
{
    return 2.0 * (j + 1) / (CELLS * (CELLS + 1));
}

static int dense_rates(void *data, double t, const double *y, const double *p, double *f)
{
    double mean = 0;

    (void)data, (void)t;
    for (int j = 0; j < CELLS; j++)
        mean += weight_of(j) * y[j];
    for (int i = 0; i < CELLS; i++)
        f[i] = 1e3 * (mean - y[i]) - p[0] * y[i] * y[i];
    return 0;
}

static int dense_jacobian(void *data, double t, const double *y, const double *p, double *a)
{
    (void)data, (void)t;
    for (int i = 0; i < CELLS; i++)
        for (int j = 0; j < CELLS; j++)
            a[i * CELLS + j] = 1e3 * weight_of(j) - (i == j ? 1e3 + 2 * p[0] * y[i] : 0);
    return 0;
}

static trial *begin_dense(bool has_jacobian, stria_type type, stria_ode_options options)
{
    const stria_model_callbacks callbacks = {.states = CELLS,
                                             .parameters = 1,
                                             .rates = dense_rates,
                                             .jacobian = has_jacobian ? dense_jacobian : NULL,
                                             .autonomous = 1};
    trial *t = begin_callback_trial(callbacks, type, 1, options);

    for (int j = 0; j < CELLS; j++)
        set_value(t->states, 0, j, 1);
    set_value(t->parameters, 0, 0, 1);
    return t;
}

static void a_large_system_steps_on_the_blocked_lu(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++) {
        begin_case("case %d", i);

        trial *t = begin_dense(i > 0, i == 2 ? STRIA_FLOAT : STRIA_DOUBLE, (stria_ode_options){0});
        expect_status(advance_to(t, 1, NULL), STRIA_OK);
        expect(t->report.device == rig.engine->device, "it ran elsewhere");
        expect_below("the steps", (double)t->report.steps, 30);
        for (int j = 0; j < CELLS; j++)
            expect_close("a cell", value_at(t->states, 0, j), 0.5, i == 2 ? 1e-3 : 1e-6);
    }
    end_trial();
}

static void factors_are_kept_while_newton_converges(void **state)
{
    const double h = 0.01;
    trial *t = begin_dense(true, STRIA_DOUBLE,
                           (stria_ode_options){.method = STRIA_ODE_BACKWARD_EULER, .step = h});
    double y = 1;

    (void)state;
    for (int call = 1; call <= 30; call++) {
        const double p = call <= 20 ? 1 : 3000;

        if (call == 21)
            expect_close("the factorizations", field_at(t, STRIA_ODE_FACTORIZATIONS, 0), 1, 0);
        set_value(t->parameters, 0, 0, p);
        expect_status(advance_to(t, h * call, NULL), STRIA_OK);
        y = 2 * y / (1 + sqrt(1 + 4 * h * p * y));
        expect_close("a cell", value_at(t->states, 0, 77), y, 1e-6);
    }
    expect(field_at(t, STRIA_ODE_FACTORIZATIONS, 0) > 1, "stale factors were never renewed");
    end_trial();
}

/* y' = -p y in the first cell, and -y in the others. */
static int decay_rates(void *data, double t, const double *y, const double *p, double *f)
{
    (void)data, (void)t;
    for (int i = 0; i < CELLS; i++)
        f[i] = -(i ? 1 : p[0]) * y[i];
    return 0;
}

/* With `data`, that is the first cell's slope. */
static int decay_jacobian(void *data, double t, const double *y, const double *p, double *a)
{
    (void)t, (void)y;
    for (int i = 1; i < CELLS; i++)
        a[i * CELLS + i] = -1;
    a[0] = data ? *(double *)data : -p[0];
    return 0;
}

static trial *begin_decay(void *slope, stria_ode_method method)
{
    const stria_model_callbacks callbacks = {.states = CELLS,
                                             .parameters = 1,
                                             .data = slope,
                                             .rates = decay_rates,
                                             .jacobian = decay_jacobian};
    trial *t = begin_callback_trial(callbacks, STRIA_DOUBLE, 1,
                                    (stria_ode_options){.method = method, .step = 0.25});

    for (int j = 0; j < CELLS; j++)
        set_value(t->states, 0, j, 1);
    set_value(t->parameters, 0, 0, 1);
    return t;
}

static void factors_from_a_stiffer_past_freeze_no_state(void **state)
{
    trial *t = begin_decay(NULL, STRIA_ODE_BACKWARD_EULER);

    (void)state;
    set_value(t->parameters, 0, 0, 1e12);
    expect_status(advance_to(t, 0.25, NULL), STRIA_OK);
    set_value(t->states, 0, 0, 1);
    set_value(t->parameters, 0, 0, 1);
    expect_status(advance_to(t, 0.75, NULL), STRIA_OK);
    expect_close("the first cell", value_at(t->states, 0, 0), 0.64, 1e-7);
    end_trial();
}

static void an_infinite_or_singular_matrix_gives_no_step(void **state)
{
    double slopes[] = {-INFINITY, -INFINITY, 4};

    (void)state;
    for (int i = 0; i < COUNT_OF(slopes); i++) {
        begin_case("case %d", i);

        trial *t = begin_decay(&slopes[i], i ? STRIA_ODE_BACKWARD_EULER : STRIA_ODE_RODAS5P);
        expect_status(advance_to(t, 0.25, NULL), STRIA_UNFINISHED);
        expect_close("the first cell", value_at(t->states, 0, 0), 1, 0);
    }
    end_trial();
}

static void a_matrix_without_room_changes_nothing(void **state)
{
    stria_options options = rig.options;

    (void)state;
    options.memory = options.gpu_memory = 50000;
    use_options(options);

    trial *t = begin_dense(true, STRIA_DOUBLE, (stria_ode_options){0});
    expect_status(advance_to(t, 1, NULL), STRIA_OUT_OF_MEMORY);
    expect_message("the Jacobian");
    use_options(rig.options);
    expect_status(advance_to(t, 1, NULL), STRIA_OK);
    expect_close("a cell", value_at(t->states, 0, 0), 0.5, 1e-6);
    end_trial();
}

/* The checking back end poses as a GPU with no compiler. The many steps make `auto` want it. */
static void without_a_compiler_auto_runs_on_the_cpu(void **state)
{
    stria_options options = rig.options;

    (void)state;
    if (!rig.checker)
        skip();

    trial *t = begin_trial("state y = 1; y' = -y; stop y < 0.99", STRIA_DOUBLE, 256,
                           (stria_ode_options){.step = 1e-3});
    expect_status(advance_to(t, 1e6, NULL), STRIA_UNSUPPORTED);
    options.device = STRIA_DEVICE_AUTO;
    use_options(options);
    expect_status(advance_to(t, 1e6, NULL), STRIA_OK);
    expect(t->report.device == STRIA_DEVICE_CPU && strstr(t->report.fallback, "cannot compile"),
           "the fallback is '%s'", t->report.fallback);
    expect_close("the time", field_at(t, STRIA_ODE_TIME, 255), -log(0.99), 1e-9);
    end_trial();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derivatives_are_optional),
        cmocka_unit_test(states_that_vanish_grow_again),
        cmocka_unit_test(a_faint_oscillation_grows),
        cmocka_unit_test(an_absent_species_costs_no_steps),
        cmocka_unit_test(a_callback_may_decline_or_cancel),
        cmocka_unit_test(steps_land_on_the_switch_times),
        cmocka_unit_test(fixed_explicit_steps_keep_their_count),
        cmocka_unit_test(a_large_system_steps_on_the_blocked_lu),
        cmocka_unit_test(factors_are_kept_while_newton_converges),
        cmocka_unit_test(factors_from_a_stiffer_past_freeze_no_state),
        cmocka_unit_test(an_infinite_or_singular_matrix_gives_no_step),
        cmocka_unit_test(a_matrix_without_room_changes_nothing),
        cmocka_unit_test(without_a_compiler_auto_runs_on_the_cpu),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
