/* Switches, bumps, events and tables, against closed forms. */
#include "ode/suite.h"

#include "dynamics/model/model.h"

#include <example_models.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void no_pulse_is_stepped_over(void **state)
{
    const known_run runs[] = {
        {"state y = 0; y' = t > 30 && t < 30.000001 ? 1e6 : 0", 1e4, 1, 1e-7},
        {"state y = 0; y' = mod(t, 24) < 0.5 ? 2 : 0", 720, 30, 1e-10},
        {"state y = 0; y' = (t - 50)^2 < 1e-6 ? 500 : 0", 1e4, 1, 1e-9},
        {"state y = 0; on(a, w) = t > a && t < a + w; y' = on(3, 0.001) + on(700, 0.002)", 1e4,
         0.003, 1e-9},
        {"state y = 0; y' = abs(exprel(t - 5) - 1) < 1e-3", 100, 0.004, 1e-5},
        {"state y = 0; y' = sin(t) > 0.9999", 20 * M_PI, 20 * acos(0.9999), 1e-9},
        {"state y = 0; y' = max(0, sin(2*pi*t)) + min(0, cos(2*pi*t))/2", 20, 10 / M_PI, 1e-4},
        {"state y = 0; y' = floor(t) + ceil(t/2) + sign(t - 4) + abs(t - 4)", 10, 103, 1e-10},
        {"state y = 0, x = 0; x' = 1; y' = mod(x, 1) < 0.01", 100, 1, 1e-9},
        {"state v = 1, x = -10; x' = v; v' = x > 0 && x < 1 ? -100*x : 0", 30, -1, 1e-4},
        {"state y = 0; y' = t < 1 && sin(1e3*t) > 0", 1e6, (159 * M_PI + 1000 - 318 * M_PI) / 1e3,
         1e-9},
    };

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);
}

void no_smooth_bump_is_stepped_over(void **state)
{
    const known_run runs[] = {
        {"state y = 1; y' = exp(-((t - 5000.3)/0.001)^2)/(0.001*sqrt(pi))", 1e6, 2, 1e-5},
        {"state y = 1; y' = y*exp(-((t - 50.3)/0.02)^2)/(0.02*sqrt(pi))", 100, M_E, 1e-5},
        {"state y = 1; y' = cos(t) + 5/cosh(1e3*(t - 70))^2", 100, 1.01 + sin(100), 1e-4},
        {"state y = 1; y' = 100 + tanh(1e3*(t - 70)) - tanh(1e3*(t - 70.5)) - 100", 100, 2, 1e-5},
        {"state y = 1; y' = 2/(1 + exp(200*(70 - t)))/(1 + exp(200*(t - 70.5)))", 100, 2, 1e-5},
        {"state y = 1; y' = 25*exp(-50*abs(t - 50))", 100, 2, 1e-5},
        {"state y = 0; y' = exp(-((mod(t, 10) - 5)/0.01)^2)/(0.01*sqrt(pi))", 200, 20, 1e-5},
    };

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);
}

void no_bump_in_a_state_is_stepped_over(void **state)
{
#define CROSSING "state y = 1, x = 0; x' = 1; y' = "
    const known_run runs[] = {
        {"state v = 1, x = -100; x' = v; v' = 200*x*exp(-100*x^2)", 200, -1, 1e-4},
        {CROSSING "0.01 + 1e-6/pi/((x - 33)^2 + 1e-12)", 100, 3, 1e-4},
        {CROSSING "5/cosh(1e3*(x - 70))^2", 100, 1.01, 1e-5},
        {CROSSING "tanh(1e3*(x - 70)) - tanh(1e3*(x - 70.5))", 100, 2, 1e-5},
        {CROSSING "2/(1 + exp(200*(70 - x)))/(1 + exp(200*(x - 70.5)))", 100, 2, 1e-5},
        {CROSSING "1/(1 + (70/(x + 1))^1000)/(1 + ((x + 1)/71)^1000)", 100, 2.0000016, 1e-4},
        {CROSSING "10*exp(10*(x - 50) - exp(10*(x - 50)))", 100, 2, 1e-5},
        {CROSSING "exp(1e6*(log((x + 1)/50) - (x + 1)/50 + 1))", 100, 1 + 0.05 * sqrt(2 * M_PI),
         1e-5},
        {CROSSING "((x + 1)/50*exp(1 - (x + 1)/50))^1e6", 100, 1 + 0.05 * sqrt(2 * M_PI), 1e-4},
        {CROSSING "exp(500*log(4))*(x/100)^500*(1 - x/100)^500", 100,
         1 + 100 * exp(500 * log(4) + 2 * lgamma(501) - lgamma(1002)), 1e-4},
        {CROSSING "1e3*(1 - (x - 40)^2/((x - 40)^2 + 1e-6))", 100, 1 + M_PI, 1e-4},
        {CROSSING "(hypot(1 - (10*(x - 60))^2, 1e-6) + 1 - (10*(x - 60))^2)/2", 100, 1 + 0.4 / 3,
         1e-4},
        {CROSSING "150/(1 + 100*abs(x - 50))^4", 100, 2, 1e-4},
        {CROSSING "sin(pi*x)^1000", 100, 1 + 100 * exp(lgamma(500.5) - lgamma(501)) / sqrt(M_PI),
         1e-4},
        {CROSSING "exp(-((mod(x, 10) - 5)/0.01)^2)/(0.01*sqrt(pi))", 200, 21, 1e-4},
        {CROSSING "exp(-((t - 0.5*x - 25)/0.01)^2)/(0.02*sqrt(pi))", 100, 2, 1e-5},
        {"state y = 1, a = -30, b = -40; a' = 0.6; b' = 0.8\n"
         "y' = exp(-(a^2 + b^2)/1e-4)/(0.01*sqrt(pi))",
         100, 2, 1e-5},
        /* It rises through a layer at the speed 1, and falls back through it. */
        {"state y = 1, x = -4999.5, v = 100; x' = v; v' = -1\n"
         "y' = exp(-(x/1e-3)^2)/(1e-3*sqrt(pi))",
         200, 3, 1e-4},
        /* The same, beside a layer that moves faster than it does. */
        {"state y = 1, x = -4999.5, v = 1100, z = 0; x' = v; v' = -1; z' = 1000\n"
         "y' = exp(-((x - z)/1e-3)^2)/(1e-3*sqrt(pi))",
         200, 3, 1e-3},
    };
#undef CROSSING
    char text[4096];

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);

    /* On a GPU, threads share so long a system if it has an algebraic equation. */
    (void)snprintf(text, sizeof text,
                   "state a = 1\n%s state x = -4999.5, v = 100, w = 0; x' = v; v' = -1; 0 = w - v\n"
                   "a' = exp(-(x/1e-3)^2)/(1e-3*sqrt(pi))",
                   chain_text(16));
    check_runs(&(known_run){text, 200, 3, 1e-3}, 1, STRIA_ODE_RODAS5P);
}

void only_what_can_be_narrow_is_watched(void **state)
{
    char mechanism[4096] = "state c = 1, T = 900; T' = -100*c; c' = 0";
    const char *const texts[] = {
        mechanism, "state s = 1, p = 0; s' = -s/(0.1 + s); p' = s^4 - sqrt(p)*log(1 + s)",
        "state x = 1, v = 0; x' = v; v' = exp(-t^2) - sin(x)*cos(v)^2"};

    (void)state;
    for (size_t i = 0, used = strlen(mechanism); i < 40; i++)
        used += (size_t)snprintf(mechanism + used, sizeof mechanism - used,
                                 " - c/(1 + c*exp(%zu + 0.7*log(T) - 8000/T - 1e-7*T^2))", i);
    for (int i = 0; i < COUNT_OF(texts); i++) {
        const trial *t = begin_trial(texts[i], STRIA_DOUBLE, 1, (stria_ode_options){0});

        expect(!t->model->programs[PROGRAM_BUMPS].count, "%s is watched", texts[i]);
    }
    end_trial();
}

/* Their ranges over a step overlap, but their distance stays the same. */
void states_that_move_together_meet_no_bump(void **state)
{
    (void)state;
    trial *t = begin_trial("state y = 0, a = 0, b = 1; a' = 1; b' = 1; y' = exp(-100*(a - b)^2)",
                           STRIA_DOUBLE, 1, (stria_ode_options){.max_steps = 100});
    expect_status(advance_to(t, 1e6, NULL), STRIA_OK);
    expect_close("y", value_at(t->states, 0, 0), 1e6 * exp(-100), 1e-5);
    end_trial();
}

void a_branch_may_be_undefined_beyond_its_switch(void **state)
{
    const known_run runs[] = {
        {"state y = 0, x = 1; x' = -1; y' = x > 0 ? sqrt(x) : 0", 3, 2.0 / 3, 1e-4},
        {"state y = 0; y' = sqrt(abs(1 - t))", 2, 4.0 / 3, 1e-4},
        {"state y = 1; y' = -sqrt(y)", 10, 0, 0},
    };

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);
}

void algebraic_states_follow_a_switch(void **state)
{
    const known_run runs[] = {
        {"state u = 0, i = 0; u' = i; 0 = (t < 1 ? 0 : 5) - u - i", 3, 5 * (1 - exp(-2)), 1e-5},
        {"state u = 0, i = 0; u' = i; 0 = i - min(1, 2 - u)", 3, 2 - exp(-2), 1e-5},
        {"state i = 0, u = 0; u' = i; 0 = i + u; when t >= 1: u = 1", 1, -1, 1e-12},
    };

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_RODAS3D);
}

void the_first_stop_is_found(void **state)
{
    const known_run runs[] = {
        {"state x = 0; x' = 1; stop (x - 35)^2 < 1e-6", 1e4, 35 - 1e-3, 1e-12},
        {"state x = 0; x' = 1; stop sin(t) < -0.5", 1000, 7 * M_PI / 6, 1e-12},
        {"state h = 1; h' = -h^0.75; stop h <= 0", 1e9, 4, 1e-5},
        {"state h = 1; h' = -sqrt(h) - 1; stop h < 0", 10, 2 - 2 * M_LN2, 1e-5},
        {"state x = 0; x' = sqrt(1 - x^2); stop x >= 1", 10, M_PI_2, 2e-4},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(runs); i++) {
        begin_case("%s", runs[i].text);

        trial *t = begin_trial(runs[i].text, STRIA_DOUBLE, 1, (stria_ode_options){0});
        expect_status(advance_to(t, runs[i].to, NULL), STRIA_OK);
        expect_close("the time", field_at(t, STRIA_ODE_TIME, 0), runs[i].value, runs[i].limit);
    }
    end_trial();
}

void events_happen_once_each(void **state)
{
    const known_run runs[] = {
        {"state a = 1; a' = -a/24; when mod(t, 24) < 1: a = a + 1", 72,
         1 + exp(-1) + exp(-2) + exp(-3), 1e-5},
        {"state n = 0, v = 0; v' = 2 - v; n' = 0; when v >= 1: v = 0, n = n + 1", 100, 144, 0},
        {"state a = 1, b = 2; a' = 0; b' = 0; when t > 1: a = b, b = a; when t > 1: a = 10*a + b\n"
         "when a > 20: a = -a; when t >= 0: a = 0",
         2, -21, 0},
        {"state n = 0, x = 0.3, y = 0, u = 0.6, v = 0.8; n' = 0; x' = u; y' = v; u' = 0; v' = 0\n"
         "s = 2*(u*x + v*y)/(x^2 + y^2); when x^2 + y^2 > 1: u = u - s*x, v = v - s*y, n = n + 1",
         1000, 515, 0},
    };

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);

    begin_case("at the end of one call and the start of the next");
    trial *t = begin_trial("state x = 0, n = 0; x' = 1; n' = 0; when x >= 1: x = 0, n = n + 1",
                           STRIA_DOUBLE, 1, (stria_ode_options){0});
    for (int i = 1; i <= 21; i++)
        expect_status(advance_to(t, i / 2.0, NULL), STRIA_OK);
    expect_close("the events", value_at(t->states, 0, 1), 10, 0);
    end_trial();
}

void the_examples_give_their_known_results(void **state)
{
    const double k = 4.0 / 30;
    const double fall = sqrt(2 / 9.81);
    double blood = 0;

    (void)state;
    for (int hours = 6; hours < 60; hours += 12)
        blood += 250 * 1.1 / (1.1 - k) * (exp(-k * hours) - exp(-1.1 * hours));

    trial *t = begin_trial(doses_model, STRIA_DOUBLE, 1, (stria_ode_options){0});
    expect_status(advance_to(t, 54, NULL), STRIA_OK);
    expect_close("the drug in the blood", value_at(t->states, 0, 1), blood, 1e-5);

    t = begin_trial(paced_cell_model, STRIA_FLOAT, 1, (stria_ode_options){0});
    expect_status(advance_to(t, 8000, NULL), STRIA_OK);
    expect_close("the beats", value_at(t->states, 0, 2), 10, 0);

    /* The energy is below 1e-6 after 37 bounces. */
    t = begin_trial(bouncing_ball_model, STRIA_DOUBLE, 1, (stria_ode_options){0});
    expect_status(advance_to(t, 100, NULL), STRIA_OK);
    expect_close("the time", field_at(t, STRIA_ODE_TIME, 0), fall * (9 - 8 * pow(0.8, 36)), 1e-9);
    end_trial();
}

void a_table_is_exact_between_its_knots(void **state)
{
    const known_run runs[] = {
        {"table u = [0, 0], [1, 2], [1, 5], [3, 1]; state y = 0; y' = u(t)", 5, 9, 1e-12},
        {"table v = [7, 7]; table u = [0, 1], [1, 2]; state y = v(0) - 7; y' = u(y)", 2,
         5 - 2 * M_LN2, 1e-6},
    };

    (void)state;
    check_runs(runs, COUNT_OF(runs), STRIA_ODE_DOPRI5);
}

void chattering_names_its_line(void **state)
{
    const known_run runs[] = {
        {"state y = 1\ny' = y > 0 ? -1 : 1", 3, 1, 1e-5},
        {"state x = 3.3, v = 0; x' = v\nv' = -x - 0.5*sign(v)", 30, 3 * M_PI, 1e-4},
        {"state h = 1, v = 0; h' = v; v' = -2\nwhen h < 0: v = -0.5*v", 30, 3, 1e-4},
        {"state h = 1, v = 0; h' = v; v' = -2\nwhen h < 0: v = -0.01*v", 30, 1.01 / 0.99, 1e-4},
    };

    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(runs); i++) {
        const known_run *run = &runs[i / 2];

        begin_case("%s, case %d", run->text, i);

        trial *t =
            begin_trial(run->text, i % 2 ? STRIA_FLOAT : STRIA_DOUBLE, 1, (stria_ode_options){0});
        expect_status(advance_to(t, run->to, NULL), STRIA_UNFINISHED);
        expect_message("on line 2");
        expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, 0), STRIA_OUTCOME_CHATTERING, 0);
        expect_close("the time", field_at(t, STRIA_ODE_TIME, 0), run->value, run->limit);
        expect_below("the tries", (double)(t->report.steps + t->report.rejected), 200);
    }
    end_trial();
}

void fixed_steps_land_on_times_and_keep_their_count(void **state)
{
    (void)state;
    for (stria_ode_method m = STRIA_ODE_DOPRI5; m <= STRIA_ODE_MIDPOINT; m++) {
        begin_case("%s", stria_ode_method_name(m));

        trial *t = begin_trial("state y = 0, n = 0; y' = mod(t, 24) < 0.5 ? 2 : 0; n' = 0\n"
                               "when y > 2.5: n = t",
                               STRIA_DOUBLE, 1, (stria_ode_options){.method = m, .step = 7});
        expect_status(advance_to(t, 700, NULL), STRIA_OK);
        expect_close("the dose", value_at(t->states, 0, 0), 30, 1e-12);
        expect_close("the time of the event", value_at(t->states, 0, 1), 48.25, 1e-12);
        expect_close("the steps", (double)t->report.steps, 100, 0);
    }

    begin_case("a sliding mode");
    trial *t = begin_trial("state y = 1.005; y' = -sign(y)", STRIA_DOUBLE, 1,
                           (stria_ode_options){.method = STRIA_ODE_EULER, .step = 0.01});
    expect_status(advance_to(t, 3, NULL), STRIA_OK);
    expect_below("the distance", fabs(value_at(t->states, 0, 0)), 0.01);

    begin_case("a state that stops at zero");
    t = begin_trial("state y = 1.005; nonnegative y; y' = -1", STRIA_DOUBLE, 1,
                    (stria_ode_options){.method = STRIA_ODE_EULER, .step = 0.01});
    expect_status(advance_to(t, 2, NULL), STRIA_OK);
    expect_close("y", value_at(t->states, 0, 0), 0, 0);
    end_trial();
}

static int keep_going(void *data, const char *stage, double fraction)
{
    (void)data, (void)stage, (void)fraction;
    return 0;
}

/* The chain is long enough for threads to share it. Progress is reported after a single try. */
void switching_systems_are_independent_and_resume_exactly(void **state)
{
    enum { SYSTEMS = 19 };
    stria_options options = rig.options;
    char text[4096];
    view results[2];

    (void)state;
    (void)snprintf(
        text, sizeof text,
        "%s state u = 0, n = 0; table w = [0, 0], [2, 2]; n' = 0\n"
        "u' = (y0 > 0.75)*w(t) + exp(-((t - 1.5)/0.01)^2); when y0 < 0.5: y0 = 1, n = n + 1",
        chain_text(16));
    for (int side = 0; side < 2; side++) {
        options.progress = side ? keep_going : NULL;
        use_options(options);

        trial *t = begin_trial(text, STRIA_DOUBLE, SYSTEMS + side, (stria_ode_options){0});
        for (int s = 0; s < SYSTEMS; s++)
            set_value(t->parameters, s + side, 0, 0.5 + 0.1 * s);
        expect_status(advance_to(t, 2, NULL), STRIA_OK);
        results[side] = rows(t->states, between(side, SYSTEMS + side));
    }
    expect_equal("the states", results[1], results[0]);
    for (int s = 0; s < SYSTEMS; s++) {
        const double k = 0.5 + 0.1 * s;
        double u = 0.01 * sqrt(M_PI);

        for (int n = 0; n * M_LN2 < 2 * k; n++)
            u += (pow(fmin((n * M_LN2 - log(0.75)) / k, 2), 2) - pow(n * M_LN2 / k, 2)) / 2;
        expect_close("u", value_at(results[0], s, 16), u, 1e-5);
        expect_close("the events", value_at(results[0], s, 17), floor(2 * k / M_LN2), 0);
    }
    end_trial();
}
