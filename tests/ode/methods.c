/* Each method's accuracy. */
#include "ode/suite.h"

#include <example_models.h>
#include <math.h>

static const char hires_model[] =
    "state a = 1, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0.0057\n"
    "bound = 280*f*h\n"
    "a' = -1.71*a + 0.43*b + 8.32*c + 0.0007; b' = 1.71*a - 8.75*b\n"
    "c' = -10.03*c + 0.43*d + 0.035*e; d' = 8.32*b + 1.71*c - 1.12*d\n"
    "e' = -1.745*e + 0.43*f + 0.43*g; f' = -bound + 0.69*d + 1.71*e - 0.43*f + 0.69*g\n"
    "g' = bound - 1.81*g; h' = 1.81*g - bound\n";

/* From Mazzia and Magherini's Test Set for Initial Value Problem Solvers. */
static const struct {
    const char *name, *text;
    double to, atol, values[20];
} published[] = {
    {"ROBER",
     robertson_model,
     1e11,
     1e-22,
     {0.2083340149701255e-7, 0.8333360770334713e-13, 0.9999999791665050}},
    {"HIRES",
     hires_model,
     321.8122,
     1e-14,
     {0.7371312573325668e-3, 0.1442485726316185e-3, 0.5888729740967575e-4, 0.1175651343283149e-2,
      0.2386356198831331e-2, 0.6238968252742796e-2, 0.2849998395185769e-2, 0.2850001604814231e-2}},
    {"VDPOL", van_der_pol_model, 2, 1e-10, {0.1706167732170483e1, -0.8928097010247975}},
    {"VDPOL-mu",
     "state x = 2, v = 0; x' = v; v' = 1000*(1 - x^2)*v - x",
     2000,
     1e-13,
     {0.1706167732170469e1, -0.8928097010248125e-3}},
    {"POLLU", pollution_model, 60, 1e-20, {0.5646255480022769e-01, 0.1342484130422339e+00,
                                           0.4139734331099427e-08, 0.5523140207484359e-02,
                                           0.2018977262302196e-06, 0.1464541863493966e-06,
                                           0.7784249118997964e-01, 0.3245075353396018e+00,
                                           0.7494013383880406e-02, 0.1622293157301561e-07,
                                           0.1135863833257075e-07, 0.2230505975721359e-02,
                                           0.2087162882798630e-03, 0.1396921016840158e-04,
                                           0.8964884856898295e-02, 0.4352846369330103e-17,
                                           0.6899219696263405e-02, 0.1007803037365946e-03,
                                           0.1772146513969984e-05, 0.5682943292316392e-04}},
};

void published_values_are_met(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(published); i++)
        for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_RODAS3D; m++) {
            begin_case("%s by %s", published[i].name, stria_ode_method_name(m));

            trial *t = begin_trial(
                published[i].text, STRIA_DOUBLE, 1,
                (stria_ode_options){.method = m, .rtol = 1e-8, .atol = published[i].atol});
            expect_status(advance_to(t, published[i].to, NULL), STRIA_OK);
            for (int j = 0; j < t->states.cols; j++)
                expect_close("a state", value_at(t->states, 0, j), published[i].values[j], 1e-6);
        }

    begin_case("POLLU in float");
    trial *t = begin_trial(pollution_model, STRIA_FLOAT, 1, (stria_ode_options){.atol = 1e-10});
    expect_status(advance_to(t, 60, NULL), STRIA_OK);
    for (int j = 0; j < t->states.cols; j++)
        expect_close("a state", value_at(t->states, 0, j), published[4].values[j], 1e-3);
    end_trial();
}

/* The first two states of each are x = exp(sin t) and z = cos t. */
static const char *const order_models[] = {
    "state x = 1, z = 1, s = 0; x' = x*z; z' = -s*(z^2 + s^2); s' = z",
    "state x = 1, z = 1; x' = x*cos(t) + 2*(cos(t) - z); z' = -log(x)",
    "state x = 1, z = 1; x' = x*z; 0 = z^3 + z*x - cos(t)^3 - cos(t)*exp(sin(t))",
};

static const struct {
    stria_ode_method method;
    int order, dense_order; /* the powers of h in the error at the end, and inside a first step */
    bool is_explicit;
    double step;
} orders[] = {
    {STRIA_ODE_RODAS5P, 5, 5, false, 1.0 / 32},
    {STRIA_ODE_RODAS3D, 3, 3, false, 1.0 / 256},
    {STRIA_ODE_DOPRI5, 5, 5, true, 1.0 / 32},
    {STRIA_ODE_BS5, 5, 5, true, 1.0 / 32},
    {STRIA_ODE_EULER, 1, 2, true, 1.0 / 256},
    {STRIA_ODE_BACKWARD_EULER, 1, 2, false, 1.0 / 256},
    {STRIA_ODE_TRAPEZOIDAL, 2, 2, false, 1.0 / 256},
    {STRIA_ODE_MIDPOINT, 2, 2, false, 1.0 / 256},
};

static double distance(view y, int64_t row, double time)
{
    return hypot(value_at(y, row, 0) - exp(sin(time)), value_at(y, row, 1) - cos(time));
}

/* Two systems from the exact values at t = 1/2, the second with half the step of the first. */
static trial *begin_pair(int model, int method)
{
    const double step = orders[method].step;
    const double steps[] = {step, step / 2};

    begin_case("%s on model %d", stria_ode_method_name(orders[method].method), model);

    trial *t = begin_trial(order_models[model], STRIA_DOUBLE, 2,
                           (stria_ode_options){.method = orders[method].method,
                                               .start = 0.5,
                                               .step = step,
                                               .rtol = 1e-12,
                                               .atol = 1e-12});
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < t->states.cols && j < 3; j++)
            set_value(t->states, i, j, (double[]){exp(sin(0.5)), cos(0.5), sin(0.5)}[j]);
    expect_status(stria_ode_set(t->ode, STRIA_ODE_STEP, stria_vector(steps, 2)), STRIA_OK);
    return t;
}

void methods_have_their_order(void **state)
{
    (void)state;
    for (int m = 0; m < COUNT_OF(orders); m++)
        for (int model = 0; model < COUNT_OF(order_models) - orders[m].is_explicit; model++) {
            trial *t = begin_pair(model, m);

            expect_status(advance_to(t, 1.5, NULL), STRIA_OK);
            expect_close("the steps", field_at(t, STRIA_ODE_STEPS, 1), 2 / orders[m].step, 0);

            const double order = log2(distance(t->states, 0, 1.5) / distance(t->states, 1, 1.5));
            expect(fabs(order - orders[m].order) < 0.3, "the order is %.2f", order);
        }
    end_trial();
}

void dense_output_has_its_order(void **state)
{
    (void)state;
    for (int m = 0; m < COUNT_OF(orders); m++)
        for (int model = 0; model < 2; model++) {
            trial *t = begin_pair(model, m);
            const double at[] = {0.5 + 0.15 * orders[m].step, 0.5 + 0.3 * orders[m].step};
            const view values = new_rows(STRIA_DOUBLE, 4, t->states.cols);

            expect_status(
                advance_to(t, 1, &(stria_ode_output){.at = at, .count = 2, .values = values}),
                STRIA_OK);

            const double order = log2(distance(values, 2, at[1]) / distance(values, 1, at[0]));
            expect(fabs(order - orders[m].dense_order) < 0.3, "the order is %.2f", order);
        }
    end_trial();
}

void algebraic_states_start_consistent(void **state)
{
    (void)state;
    begin_case("a guess from which undamped Newton diverges, and an equation with no root");

    trial *t = begin_trial("param c = 0; state z = 9, x = 1; x' = -z; 0 = atan(z - x) - c",
                           STRIA_DOUBLE, 2, (stria_ode_options){0});
    view first = new_rows(STRIA_DOUBLE, 2, 2);
    set_value(t->parameters, 1, 0, 2);
    expect_status(
        advance_to(t, 1, &(stria_ode_output){.at = (double[]){0}, .count = 1, .values = first}),
        STRIA_UNFINISHED);
    expect_close("z at the start", value_at(first, 0, 0), 1, 1e-9);
    expect_close("x at the start", value_at(first, 0, 1), 1, 0);
    expect_close("z at the end", value_at(t->states, 0, 0), exp(-1), 1e-6);
    expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, 1), STRIA_OUTCOME_INCONSISTENT, 0);
    expect_close("the guess", value_at(t->states, 1, 0), 9, 0);

    begin_case("an algebraic state between the steps");
    first = new_rows(STRIA_DOUBLE, 2, 2);
    t = begin_trial("state x = 1, z = 0; x' = 0; 0 = z - sin(t)", STRIA_DOUBLE, 2,
                    (stria_ode_options){0});
    expect_status(
        advance_to(t, 100, &(stria_ode_output){.at = (double[]){77}, .count = 1, .values = first}),
        STRIA_OK);
    expect_close("z", value_at(first, 0, 1), sin(77), 1e-5);

    begin_case("Robertson's reaction with a conservation law");
    t = begin_trial(robertson_dae_model, STRIA_DOUBLE, 1,
                    (stria_ode_options){.rtol = 1e-8, .atol = 1e-14});
    set_value(t->states, 0, 2, 0.3);
    expect_status(advance_to(t, 1e11, NULL), STRIA_OK);
    expect_close("a", value_at(t->states, 0, 0), published[0].values[0], 1e-6);
    end_trial();
}

void robertson_stays_positive_without_clipping(void **state)
{
    (void)state;
    for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_RODAS3D; m++) {
        begin_case("%s", stria_ode_method_name(m));

        trial *t = begin_trial(robertson_model, STRIA_DOUBLE, 1,
                               (stria_ode_options){.method = m, .rtol = 1e-3, .atol = 1e-12});
        const view y = new_rows(STRIA_DOUBLE, 1000, 3);
        expect_status(advance_to(t, 4e10, &(stria_ode_output){.every = 1, .values = y}), STRIA_OK);
        expect(t->report.samples > 20 && t->report.samples == t->report.steps + 1,
               "steps are missing");
        for (int64_t i = 0; i < t->report.samples; i++) {
            expect(fmin(value_at(y, i, 0), fmin(value_at(y, i, 1), value_at(y, i, 2))) > -1e-12,
                   "a concentration is negative");
            expect_close("the sum", value_at(y, i, 0) + value_at(y, i, 1) + value_at(y, i, 2), 1,
                         1e-12);
        }
    }
    end_trial();
}

void tolerances_differ_by_state(void **state)
{
    static const char text[] = "state big = 1, small = 0; big' = 0; small' = 1e-12*cos(20*t)";
    const double wanted = 1e-12 * sin(60) / 20;

    (void)state;
    trial *t = begin_trial(text, STRIA_DOUBLE, 1,
                           (stria_ode_options){.method = STRIA_ODE_DOPRI5, .atol = 1e-10});
    expect_status(advance_to(t, 3, NULL), STRIA_OK);
    expect(fabs(value_at(t->states, 0, 1) / wanted - 1) > 0.01, "the common atol resolves it");

    t = begin_trial(text, STRIA_DOUBLE, 1,
                    (stria_ode_options){.method = STRIA_ODE_DOPRI5,
                                        .rtols = (double[]){0, 1e-10},
                                        .atols = (double[]){0, 1e-24}});
    expect_status(advance_to(t, 3, NULL), STRIA_OK);
    expect_close("the small state", value_at(t->states, 0, 1), wanted, 1e-8);
    end_trial();
}

/* A tank that fills from empty has sqrt(y) = 1/2 at t = 2 log 2 - 1. */
void an_infinite_slope_does_not_freeze_a_state(void **state)
{
    (void)state;
    trial *t =
        begin_trial("state y = 0; y' = 1 - sqrt(y)", STRIA_DOUBLE, 1, (stria_ode_options){0});
    expect_status(advance_to(t, 2 * log(2) - 1, NULL), STRIA_OK);
    expect_close("the level", value_at(t->states, 0, 0), 0.25, 1e-5);

    /* The switch leaves the empty tank just above zero, where the slope is finite but vast. */
    for (int i = 0; i < 2; i++) {
        begin_case("a tank that is filled again, case %d", i);
        t = begin_trial("state y = 1; y' = 0.5*(mod(t, 30) > 5) - sqrt(max(y, 0))",
                        i ? STRIA_FLOAT : STRIA_DOUBLE, 1,
                        (stria_ode_options){.atol = i ? 0 : 1e-6});
        expect_status(advance_to(t, 89, NULL), STRIA_OK);
        expect_close("the level", value_at(t->states, 0, 0), 0.25, 1e-4);
    }
    end_trial();
}

void a_late_pulse_is_not_passed_over(void **state)
{
    (void)state;
    for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_DOPRI5; m++) {
        begin_case("%s", stria_ode_method_name(m));

        trial *t = begin_trial("state y = 0; y' = exp(-(t - 50)^2) + (t > 80 && t < 82)",
                               STRIA_DOUBLE, 1, (stria_ode_options){.method = m});
        expect_status(advance_to(t, 100, NULL), STRIA_OK);
        expect_close("the dose", value_at(t->states, 0, 0), sqrt(M_PI) + 2, 1e-4);
    }
    end_trial();
}

void a_small_correction_is_not_taken_for_a_root(void **state)
{
    (void)state;
    trial *t = begin_trial("state y = 1e-30; y' = 1 - sqrt(y)", STRIA_DOUBLE, 1,
                           (stria_ode_options){.method = STRIA_ODE_BACKWARD_EULER, .step = 0.5});
    expect_status(advance_to(t, 0.5, NULL), STRIA_OK);
    expect_close("the level", value_at(t->states, 0, 0), 0.25, 1e-7);

    t = begin_trial("state z = 1e-30; 0 = log(z) - 1", STRIA_DOUBLE, 1, (stria_ode_options){0});
    expect_status(advance_to(t, 0, NULL), STRIA_OK);
    expect_close("a logarithm's root", value_at(t->states, 0, 0), exp(1), 1e-7);

    t = begin_trial("state z = 1; 0 = 1e-25*(z - 2)", STRIA_FLOAT, 1, (stria_ode_options){0});
    expect_status(advance_to(t, 0, NULL), STRIA_OK);
    expect_close("a faint equation's root", value_at(t->states, 0, 0), 2, 1e-6);
    end_trial();
}
