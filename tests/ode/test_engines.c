/* The CPU's engines: one system at a time, packs of them, and Euler steps on tiles. */
#include "dynamics/model/operations.h"
#include "dynamics/ode/tuning.h"
#include "ode/stepping.h"

#include <example_models.h>
#include <float.h>
#include <stdio.h>

/* A count for each engine. The last fills one group of lanes and a part of the next. */
static const int counts[] = {1, FEWEST_PACKED_SYSTEMS + 1, FEWEST_EULER_SYSTEMS + 131};

enum { SAMPLES = 4 };
static const double sample_times[SAMPLES] = {0.1, 0.77, 1.5, 2};

/* The last system's states, samples, time, outcome and steps. Its first parameter is the default,
 * and the others' are up to twice that. */
static view last_system(const char *text, stria_type type, int systems, stria_ode_options options)
{
    trial *t = begin_trial(text, type, systems, options);
    const int64_t n = t->states.cols;
    const view samples = new_rows(type, (int64_t)SAMPLES * systems, n);
    const view all = new_rows(STRIA_DOUBLE, SAMPLES + 4, n);
    stria_ode_output output = {.values = samples, .every = 700};

    if (options.method != STRIA_ODE_EULER)
        output = (stria_ode_output){.values = samples, .at = sample_times, .count = SAMPLES};
    for (int s = 0; s < systems; s++)
        set_value(t->parameters, s, 0, value_at(t->parameters, s, 0) * (2 - (s + 1.0) / systems));
    (void)advance_to(t, 2.5, &output);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < SAMPLES; i++) {
            const double sample = value_at(samples, (i + 1) * systems - 1, j);
            set_value(all, i, j, isnan(sample) ? -1 : sample);
        }
        set_value(all, SAMPLES, j, value_at(t->states, systems - 1, j));
    }
    set_value(all, SAMPLES + 1, 0, field_at(t, STRIA_ODE_TIME, systems - 1));
    set_value(all, SAMPLES + 2, 0, field_at(t, STRIA_ODE_OUTCOME, systems - 1));
    set_value(all, SAMPLES + 3, 0, field_at(t, STRIA_ODE_STEPS, systems - 1));
    expect(value_at(all, SAMPLES + 3, 0) > 3, "it has hardly run");
    return all;
}

static void compare_engines(const char *text, stria_ode_options options, int engines)
{
    for (int is_float = 0; is_float < 2; is_float++) {
        const stria_type type = is_float ? STRIA_FLOAT : STRIA_DOUBLE;

        begin_case("%.60s by %s in %s", text, stria_ode_method_name(options.method),
                   type_name(type));

        const view alone = last_system(text, type, counts[0], options);
        for (int i = 1; i < engines; i++)
            expect_equal("the results", last_system(text, type, counts[i], options), alone);
    }
}

static void a_system_has_the_same_bits_alone_and_in_a_pack(void **state)
{
    const char *const texts[] = {lotka_volterra_model, projectile_model,
                                 "param k = 3; state y = 1; y' = sin(t) - k*exp(y)"};

    (void)state;
    for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_BS5; m++)
        for (int i = 0; i < COUNT_OF(texts); i++)
            compare_engines(
                texts[i], (stria_ode_options){.method = m, .step = m > STRIA_ODE_DOPRI5 ? 0.01 : 0},
                2);
    compare_engines(pollution_model, (stria_ode_options){.method = STRIA_ODE_RODAS5P}, 2);
    end_trial();
}

static void euler_steps_have_the_same_bits_in_every_engine(void **state)
{
    const char *const texts[] = {
        lotka_volterra_model,
        "param k = 1; state y = 0.7; y' = k*y^2", /* each system overflows at its own step */
        "param k = 2; state a = 1, b = 0, c = 0, d = 0, e = 0; r = -k*a^3\n"
        "a' = r; b' = r; c' = 0.1; d' = k; e' = a",
        "param k = 2; state x = 1, v = 0; x' = v/k - 0.3*(x - v); v' = cos(3*t) - x/(1 + v*v)",
        "param k = 2; state x = 1, v = 0; x' = x > v ? -k : sqrt(abs(v))\n"
        "v' = min(x, 0.5) - max(v, 0.1)*sign(x) + (x <= 0.2)"};

    (void)state;
    for (int i = 0; i < COUNT_OF(texts); i++)
        compare_engines(texts[i], (stria_ode_options){.method = STRIA_ODE_EULER, .step = 1e-3}, 3);
    end_trial();
}

/* A step that ended below zero would stay there, as the rate is then zero. */
static void euler_steps_stop_a_nonnegative_state_at_zero(void **state)
{
    const stria_ode_options options = {.method = STRIA_ODE_EULER, .step = 0.01};

    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(counts); i++) {
        begin_case("%d systems", counts[i / 2]);

        trial *t = begin_trial("state y = 1.005; nonnegative y; y' = -1",
                               i % 2 ? STRIA_FLOAT : STRIA_DOUBLE, counts[i / 2], options);
        expect_status(advance_to(t, 2, NULL), STRIA_OK);
        expect_equal("y", t->states, new_rows(t->states.type, t->states.rows, 1));
    }
    end_trial();
}

/* One Euler step of length 1 from 0 gives the rate. */
static view rates_at(const char *rate, const double *arguments, int count)
{
    char text[256];

    (void)snprintf(text, sizeof text, "param a = 0, b = 0.75; state y = 0; y' = %s", rate);

    trial *t = begin_trial(text, STRIA_DOUBLE, count,
                           (stria_ode_options){.method = STRIA_ODE_EULER, .step = 1});
    for (int s = 0; s < count; s++)
        set_value(t->parameters, s, 0, arguments[s]);
    expect_status(advance_to(t, 1, NULL), STRIA_OK);
    return t->states;
}

static void every_function_has_its_value(void **state)
{
    (void)state;
    for (opcode op = 0; op < OP_COUNT; op++) {
        const operation *f = operation_of(op);
        const double from = op == OP_ACOSH ? 1 : 0;
        const double a[] = {from + 0.1, from + 0.3, from + 0.5, from + 0.8, from + 0.9};
        char rate[32];

        if (!f->name)
            continue;
        begin_case("%s", f->name);
        (void)snprintf(rate, sizeof rate, "%s(%s)", f->name, f->operands == 1 ? "a" : "a, b");

        const view y = rates_at(rate, a, COUNT_OF(a));
        for (int s = 0; s < COUNT_OF(a); s++)
            expect_close(rate, value_at(y, s, 0), apply_operation(op, a[s], 0.75, 0), DBL_EPSILON);
    }
    end_trial();
}

static void exp_is_within_a_rounding_over_its_whole_range(void **state)
{
    enum { COUNT = 20000 };
    static double a[COUNT] = {0, -1e-300, 709.78, -708.4, -745.1, -745.2, -1e300};

    (void)state;
    begin_case("finite values");
    for (int s = 7; s < COUNT; s++)
        a[s] = s % 2 ? 727 * random_real() - 18 : random_real();

    view y = rates_at("exp(a)", a, COUNT);
    for (int s = 0; s < COUNT; s++)
        expect(fabs(value_at(y, s, 0) - exp(a[s])) <= fmax(DBL_EPSILON * exp(a[s]), DBL_TRUE_MIN),
               "exp(%.17g) is %.17g", a[s], value_at(y, s, 0));

    /* 1 for Inf, 2 for 0 and 3 for NaN. */
    y = rates_at("exp(b/a) > 1e308 ? 1 : exp(b/a) == 0 ? 2 : exp(b/a) >= 0 ? 0 : 3",
                 (double[]){0, 1e-3, 1e-200, -0.0, -1e-3, NAN}, 6);
    for (int s = 0; s < 6; s++)
        expect_close("the class", value_at(y, s, 0), (double[]){1, 1, 1, 2, 2, 3}[s], 0);
    end_trial();
}

static void hypot_holds_where_its_squares_do_not(void **state)
{
    static const double a[] = {1, 0, 1e-320, 1e-200, 1e-160, 1e154, 1e300};

    (void)state;
    const view y = rates_at("hypot(a, a*b)", a, COUNT_OF(a));
    for (int s = 0; s < COUNT_OF(a); s++)
        expect_close("hypot", value_at(y, s, 0), hypot(a[s], 0.75 * a[s]), DBL_EPSILON);
    end_trial();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_system_has_the_same_bits_alone_and_in_a_pack),
        cmocka_unit_test(euler_steps_have_the_same_bits_in_every_engine),
        cmocka_unit_test(euler_steps_stop_a_nonnegative_state_at_zero),
        cmocka_unit_test(every_function_has_its_value),
        cmocka_unit_test(exp_is_within_a_rounding_over_its_whole_range),
        cmocka_unit_test(hypot_holds_where_its_squares_do_not),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
