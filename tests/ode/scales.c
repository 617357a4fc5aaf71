/* Small states, stiff samples, float, and naming what is not finite. */
#include "ode/suite.h"

#include <math.h>
#include <stdio.h>

void small_states_are_resolved(void **state)
{
    const known_run runs[] = {
        {"state y = 1e-30; y' = y*(1 - y)", 69, 1 / (1 + 1e30 * exp(-69)), 1e-4},
        {"state x = 1e-12, v = 0, big = 300; x' = v; v' = -x; big' = 1", 100, 1e-12 * cos(100),
         1e-4},
        {"state q = 0, big = 300; q' = 1e-15*cos(20*t); big' = 0", 3, 1e-15 * sin(60) / 20, 1e-3},
        {"state b = 0, a = 1e-12; a' = -a; b' = a - 2*b", 10, 1e-12 * (exp(-10) - exp(-20)), 1e-5},
        {"state y = 1, x = -10; x' = 1; y' = x*y", 20, 1, 1e-4},
        {"state x = 0, r = 0, big = 1; r' = 1e-14; x' = r + x; big' = 0", 30, 1e-14 * exp(30),
         0.03},
        {"state y = 0, big = 1; y' = 1e-25 + y - y^2; big' = 0", 58, 1 / (1 + 1e25 * exp(-58)),
         1e-3},
        {"state y = 1; nonnegative y; y' = t < 5 ? -1 : 1", 7, 2, 1e-12},
    };

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);
}

/* The values are those of SciPy's DOP853 at rtol 1e-12 with no atol, restarted at each switch. */
void states_that_vanish_together_grow_again(void **state)
{
    const known_run runs[] = {
        {"state S = 1, E = 0, I = 1e-4, R = 0; F = (t < 300 ? 0.01 : 0.6)*S*I/(S + E + I + R)\n"
         "S' = -F; E' = F - E/3; I' = E/3 - I/5; R' = I/5",
         650, 0.119668104863, 1e-3},
        {"state S = 1, E = 0, I = 0, b = 0.01; b' = 0; when t > 300: b = 0.6\n"
         "S' = -b*S*I; E' = b*S*I - E/3 + (t < 1 ? 1e-4 : 0); I' = E/3 - I/5",
         650, 0.0894475143337, 1e-3},
        {"state g = 1, r = 0; g' = (t < 60 ? -2 : 1)*g - 0.1*g + r; r' = 0.1*g - r", 120,
         0.886187037936, 1e-3},
        {"state x = 0.1, y = 0; m = 0.005*t - 0.5 - x^2 - y^2; x' = m*x - y; y' = x + m*y", 200,
         0.0477632072651, 1e-3},
        {"state R = 0, E = 0, I = 1e-6; S = 1 - R - E - I\n"
         "E' = 2*S*I - E/3; I' = E/3 - I/2; R' = I/2 - 5e-4*R",
         3000, 0.695560571387, 1e-3},
        /* E is exactly zero while I decays. */
        {"state E = 0, I = 0; when t > 1: I = 1; E' = (t < 101 ? 0 : 2)*I - E; I' = E - I", 340,
         0.183396322091 * M_SQRT2, 1e-3},
        {"state n = 0, p = 0; p' = 1e3*(n - 1)*p + 1e-20*n; n' = 0.1*(3 - n) - n*p", 9,
         1.06699687797, 1e-2},
        {"state Z = 1, P = 1; F = 1.5*(1 - exp(-P))*Z; P' = P*(1 - P/10) - F; Z' = 0.6*F - 0.2*Z",
         300, 0.430862326674, 1e-3},
    };
    const known_run with_algebra = {"state S = 1, E = 0, I = 1e-6, f = 0; 0 = f - 2*S*I\n"
                                    "S' = 5e-4*(1 - S) - f; E' = f - E/3; I' = E/3 - I/2",
                                    3000, 0.303630235655, 1e-3};

    (void)state;
    trial *t = begin_trial("state E = 0, I = 0, a = 1; k = 2/(1 + exp(200 - 2*t)); a' = (k - 1)*a\n"
                           "E' = k*I - E + 1e-6*a; I' = E - I",
                           STRIA_DOUBLE, 1, (stria_ode_options){0});
    set_value(t->states, 0, 1, 1);
    set_value(t->states, 0, 2, 0);
    expect_status(advance_to(t, 340, NULL), STRIA_OK);
    expect_close("a strain whose ancestor is absent", value_at(t->states, 0, 0), 0.594213772152,
                 1e-3);
    check_runs(&with_algebra, 1, STRIA_ODE_RODAS3D);
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);
}

/* A chain makes the matrix sparse, or with an algebraic equation one that threads share, and then
 * that of the blocked LU. */
void no_step_strides_over_a_growing_mode(void **state)
{
    char text[1 << 14];

    (void)state;
    for (int i = 0; i < 5; i++) {
        begin_case("case %d", i);
        (void)snprintf(text, sizeof text, "state u = 1 + 1e-9; u' = 1e6*(u - 1)*(2 - u)\n%s%s",
                       chain_text((int[]){1, 1, 20, 20, 130}[i]),
                       i % 2 ? "state z = 0; 0 = z - u" : "");

        trial *t = begin_trial(text, STRIA_DOUBLE, 1,
                               (stria_ode_options){.atol = 1e-3, .first_step = 0.01});
        expect_status(advance_to(t, 0.1, NULL), STRIA_OK);
        expect_close("u", value_at(t->states, 0, 0), 2, 1e-3);
    }
    end_trial();

    /* Two latches, whose modes' signs cancel, and a spiral. */
    const known_run pairs[] = {
        {"state b = 0.5 + 1e-8, a = 0.5, c = 0.5, d = 0.5 + 1e-8; off(x) = 1/(1 + exp(20*x - 10))\n"
         "a' = 1e9*(off(b) - a); b' = 1e9*(off(a) - b); c' = 1e9*(off(d) - c); d' = 1e9*(off(c) - "
         "d)",
         1, 0.9999546, 1e-6},
        {"state x = 1 + 1e-8, y = 1; x' = x - y; y' = x + y - 2", 6 * M_PI,
         1 + 1e-8 * exp(6 * M_PI), 0.03}};
    check_runs(pairs, COUNT_OF(pairs), STRIA_ODE_RODAS3D);
}

/* Each run ends on a limit cycle of radius 1/2. While the growth rate g is negative, a stiff method
 * is free to take steps of many periods. */
#define HOPF "r = sqrt(a^2 + b^2); x' = (g - r^2)*a - b; y' = a + (g - r^2)*b; q' = r - q\n"
#define RAMP "g = 0.25*tanh(t/100 - 8); a = x - 1 - t/1000; b = y - 1\n"

void a_faint_oscillation_grows(void **state)
{
    const char *const texts[] = {
        "state q = 0, x = 1, y = 1\n" HOPF RAMP,
        /* With fast and slow states in the loop, and an algebraic one. */
        "state q = 0, x = 1, y = 1, u = 0, w = 0, z = 0; u' = 1e5*(y - 1 - u); w' = 1e-3*(u - w)\n"
        "0 = z - w - u; g = 0.25*tanh(t/100 - 8); a = x - 1 - t/1000; b = z - w\n" HOPF};
    const stria_ode_method methods[] = {STRIA_ODE_RODAS5P, STRIA_ODE_RODAS3D};

    (void)state;
    for (int i = 0; i < 8; i++) {
        const stria_type type = i / 2 % 2 ? STRIA_FLOAT : STRIA_DOUBLE;

        begin_case("a slow passage, case %d", i);

        trial *t = begin_trial(texts[i / 4], type, 1,
                               (stria_ode_options){.method = methods[i % 2], .rtol = 1e-4});
        expect_status(advance_to(t, 1300, NULL), STRIA_OK);
        expect_close("the radius", value_at(t->states, 0, 0), 0.5, 1e-2);
    }

    begin_case("weak growth from rest");
    trial *t =
        begin_trial("state q = 0, x = 1 + 1e-8, y = 1; g = 0.01; a = x - 1; b = y - 1\n" HOPF,
                    STRIA_DOUBLE, 1, (stria_ode_options){.method = STRIA_ODE_RODAS3D});
    expect_status(advance_to(t, 1000, NULL), STRIA_OK);
    expect_close("the gain", value_at(t->states, 0, 0) / (1e-8 * exp(10) / 1.01), 1, 0.05);

    /* Its three conservation laws leave only rounding in the polynomial's last coefficients. */
    begin_case("a closed system at rest");
    t = begin_trial("state c = 0, d = 0, e = 1, s = 0.7, i = 0.3\n"
                    "f = 1.3e6*e*s - 7e5*c; h = 3.1e6*e*i - 1e3*d\n"
                    "c' = f; d' = h; e' = -f - h; s' = -f; i' = -h",
                    STRIA_DOUBLE, 1, (stria_ode_options){.max_steps = 300});
    expect_status(advance_to(t, 1e6, NULL), STRIA_OK);
    end_trial();
}

/* At first y changes by less than its rounding, while u, which measures that change, is tiny. */
void changes_below_rounding_stall_no_run(void **state)
{
    const stria_ode_method methods[] = {STRIA_ODE_RODAS5P, STRIA_ODE_RODAS3D, STRIA_ODE_DOPRI5};

    (void)state;
    for (int i = 0; i < 6; i++) {
        begin_case("case %d", i);

        trial *t = begin_trial("param a = 1e-3; state u = 0, y = 1; y' = a*t; u' = 1e3*(y - 1 - u)",
                               i % 2 ? STRIA_FLOAT : STRIA_DOUBLE, 1,
                               (stria_ode_options){.method = methods[i / 2]});
        const double a = i % 2 ? 1e-3 : 1e-12;

        set_value(t->parameters, 0, 0, a);
        expect_status(advance_to(t, 10, NULL), STRIA_OK);
        expect_close("u / a", value_at(t->states, 0, 0) / a, 49.99, 1e-2);
    }
    end_trial();
}

void noise_and_absent_states_cost_few_steps(void **state)
{
    const known_run runs[] = {
        {"state x = 1, v = 0, z = 0; x' = v; v' = -x; z' = (x + 0.1)*(x - 0.1) - x*x + 0.01", 100,
         cos(100), 1e-5},
        {"state x = 0, v = 0; x' = v; v' = 9.81 - 0.7*x - v", 1e6, 9.81 / 0.7, 1e-9},
        {"state x = 1, y = 0; y' = 1e6*y; x' = -x", 3, exp(-3), 1e-5},
        {"state x = 1e-305, idle = 0; x' = 1; idle' = 0", 3, 3, 1e-9},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(runs); i++) {
        begin_case("%s", runs[i].text);

        trial *t =
            begin_trial(runs[i].text, STRIA_DOUBLE, 1, (stria_ode_options){.max_steps = 800});
        expect_status(advance_to(t, runs[i].to, NULL), STRIA_OK);
        expect_close("x", value_at(t->states, 0, 0), runs[i].value, runs[i].limit);
    }
    end_trial();
}

/* Some of the systems underflow to 0, and others to the least subnormal number. */
void a_state_with_itself_as_a_factor_keeps_its_sign(void **state)
{
    enum { SYSTEMS = 32, SAMPLES = 3 * SYSTEMS };

    (void)state;
    for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_RODAS3D; m++) {
        begin_case("%s", stria_ode_method_name(m));

        trial *t = begin_trial("state y = 1; y' = -y/(1e-6 + abs(y))", STRIA_DOUBLE, SYSTEMS,
                               (stria_ode_options){.method = m, .max_steps = 1000});
        const view values = new_rows(STRIA_DOUBLE, SAMPLES, 1);
        for (int s = 0; s < SYSTEMS; s++)
            set_value(t->states, s, 0, (s % 2 ? -1 : 1) * (1 + s * 1e-9));
        expect_status(advance_to(t, 10,
                                 &(stria_ode_output){
                                     .at = (double[]){1.001, 2, 10}, .count = 3, .values = values}),
                      STRIA_OK);
        for (int i = 0; i < SAMPLES; i++) {
            const double size = (i % 2 ? -1 : 1) * value_at(values, i, 0);
            expect(size >= 0 && size < 1e-9, "a sample is %g", size);
        }
    }
    end_trial();
}

void samples_of_a_stiff_state_meet_the_tolerance(void **state)
{
    enum { COUNT = 500 };
    static const char *const texts[] = {"state y = 0; y' = 1e9*(sin(100*t) - y)",
                                        "state y = 0, x = 0; x' = 1; y' = 1e9*(sin(100*x) - y)"};
    double at[COUNT];

    (void)state;
    for (int i = 0; i < COUNT; i++)
        at[i] = (i + 1) * 0.0197;
    for (int k = 0; k < COUNT_OF(texts); k++) {
        begin_case("%s", texts[k]);

        trial *t = begin_trial(texts[k], STRIA_DOUBLE, 1, (stria_ode_options){0});
        const view values = new_rows(STRIA_DOUBLE, COUNT, t->states.cols);
        expect_status(advance_to(t, 10, NULL), STRIA_OK);

        const view unsampled = clone_rows(t->states);
        t = begin_trial(texts[k], STRIA_DOUBLE, 1, (stria_ode_options){0});
        expect_status(
            advance_to(t, 10, &(stria_ode_output){.at = at, .count = COUNT, .values = values}),
            STRIA_OK);
        expect_equal("the states", t->states, unsampled);
        for (int i = 0; i < COUNT; i++)
            expect_below("a sample's error", fabs(value_at(values, i, 0) - sin(100 * at[i])), 2e-5);
    }
    end_trial();
}

/* Each tolerance gives other steps, of which one in 30,000 meets the solution at a given point. */
void no_sample_is_right_by_chance_alone(void **state)
{
    enum { COUNT = 2000 };
    double at[COUNT];

    (void)state;
    for (int i = 0; i < COUNT; i++)
        at[i] = (i + 1) * 0.004993;
    for (int k = 0; k < (rig.real_gpu || rig.sanitized ? 4 : 100); k++) {
        begin_case("tolerance %d", k);

        trial *t = begin_trial("state y = 0; y' = 1e9*(sin(100*pi*t) - y)", STRIA_DOUBLE, 1,
                               (stria_ode_options){.rtol = 1e-6 + k * 1e-12});
        const view values = new_rows(STRIA_DOUBLE, COUNT, 1);
        expect_status(
            advance_to(t, 10, &(stria_ode_output){.at = at, .count = COUNT, .values = values}),
            STRIA_OK);
        for (int i = 0; i < COUNT; i++)
            expect_below("an error", fabs(value_at(values, i, 0) - sin(100 * M_PI * at[i])), 1e-4);
    }
    end_trial();
}

void float_keeps_late_times_and_small_increments(void **state)
{
    (void)state;
    trial *t = begin_trial("state y = 0; y' = cos(2*pi*t) + (mod(t, 1) < 0.125)", STRIA_FLOAT, 1,
                           (stria_ode_options){.start = 1e7});
    expect_status(advance_to(t, 1e7 + 0.25, NULL), STRIA_OK);
    expect_close("y", value_at(t->states, 0, 0), 0.5 / M_PI + 0.125, 1e-4);

    /* Each flank is a millionth of the step that reaches it. */
    t = begin_trial("state y = 0, x = -500; x' = 1\n"
                    "y' = 1e6*(max(0, 1e-3 - abs(x)) + max(0, 1e-3 - abs(t - 900)))",
                    STRIA_FLOAT, 1, (stria_ode_options){0});
    expect_status(advance_to(t, 2000, NULL), STRIA_OK);
    expect_close("the area of two spikes", value_at(t->states, 0, 0), 2, 1e-3);

    for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_MIDPOINT; m++) {
        begin_case("%s", stria_ode_method_name(m));
        t = begin_trial("state y = 300; y' = 0.01", STRIA_FLOAT, 1,
                        (stria_ode_options){.method = m, .step = 1e-3});
        for (int call = 1; call <= 100; call++)
            expect_status(advance_to(t, call * 1e-3, NULL), STRIA_OK);
        expect_close("y after short calls", value_at(t->states, 0, 0), 300.001, 1e-7);
        expect_status(advance_to(t, 2, NULL), STRIA_OK);
        expect_close("y", value_at(t->states, 0, 0), 300.02, 1e-7);
    }
    end_trial();
}

void what_is_not_finite_is_named(void **state)
{
    static const struct {
        const char *text, *part;
        double step;
    } cases[] = {
        {"state y = 1, z = 0\nq = log(y)\ny' = -1; z' = q*y", "'q' on line 2 is NaN, from log(", 0},
        {"param k = 0; state y = 1\n\ny' = y/k",
         "the rate of 'y' on line 3 is infinite, from 1 / 0", 0},
        {"state y = 1\ny' = y*y", "the rate of 'y' on line 2 is infinite", 0.01},
        {"state y = 1; y' = -1\nwhen y < 0: y = log(y)", "the event on line 2", 0},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const stria_ode_options options = {.method = cases[i].step > 0 ? STRIA_ODE_EULER
                                                                       : STRIA_ODE_DEFAULT,
                                           .step = cases[i].step};

        begin_case("case %d", i);

        trial *t = begin_trial(cases[i].text, i % 2 ? STRIA_FLOAT : STRIA_DOUBLE, 1, options);
        expect_status(advance_to(t, 3, NULL), STRIA_UNFINISHED);
        expect_message(cases[i].part);
        expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, 0), STRIA_OUTCOME_NON_FINITE, 0);
    }
    end_trial();
}
