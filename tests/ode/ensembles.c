/* Many systems: their independence, their failures, their sizes, and going on with them. */
#include "ode/suite.h"

#include <example_models.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void spread(view parameters, double least, double most)
{
    for (int64_t i = 0; i < parameters.rows; i++)
        set_value(parameters, i, 0, least + (most - least) * (double)i / (double)parameters.rows);
}

void one_blow_up_harms_no_other(void **state)
{
    enum { SYSTEMS = 1000, BAD = 421 };

    (void)state;
    for (stria_ode_method m = STRIA_ODE_RODAS5P; m <= STRIA_ODE_DOPRI5; m++) {
        begin_case("%s", stria_ode_method_name(m));

        trial *t = begin_trial("state y = 0; y' = y^2", STRIA_DOUBLE, SYSTEMS,
                               (stria_ode_options){.method = m});
        spread(t->states, -1, 0.4);
        expect_status(advance_to(t, 2, NULL), STRIA_OK);

        const view alone = clone_rows(t->states);
        spread(t->states, -1, 0.4);
        set_value(t->states, BAD, 0, 1);
        expect_status(stria_ode_restart(t->ode, 0), STRIA_OK);
        expect_status(advance_to(t, 2, NULL), STRIA_UNFINISHED);
        expect_message("1 of 1000 systems did not reach t = 2; the first, in row 422");
        expect(t->report.unfinished == 1 && t->report.first_unfinished == BAD,
               "the report is wrong");
        expect_close("the time", field_at(t, STRIA_ODE_TIME, BAD), 1, 1e-4);
        expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, BAD),
                     STRIA_OUTCOME_STEP_TOO_SMALL, 0);
        set_value(alone, BAD, 0, value_at(t->states, BAD, 0));
        expect_equal("the others", t->states, alone);
    }
    end_trial();
}

void hopeless_systems_end_soon(void **state)
{
    static const char text[] = "param k = 1; state y = 1; y' = t < k ? -y : sqrt(-y)";
    static const struct {
        double y, k;
        stria_ode_options options;
        stria_outcome outcome;
    } cases[] = {
        {INFINITY, 9, {.start = 0}, STRIA_OUTCOME_NON_FINITE},
        {1, -1, {.start = 0}, STRIA_OUTCOME_NON_FINITE},
        {1, 1e-300, {.start = 0}, STRIA_OUTCOME_NON_FINITE},
        {1, 0.5, {.start = 0}, STRIA_OUTCOME_NON_FINITE},
        {1, 0.5, {.method = STRIA_ODE_EULER, .step = 0.1}, STRIA_OUTCOME_NON_FINITE},
        {1, 0.5, {.method = STRIA_ODE_BACKWARD_EULER, .step = 0.1}, STRIA_OUTCOME_NO_CONVERGENCE},
        {1,
         9,
         {.method = STRIA_ODE_EULER, .start = 1, .step = 1e-17},
         STRIA_OUTCOME_STEP_TOO_SMALL},
        {1, 9, {.start = 1, .max_step = 1e-17}, STRIA_OUTCOME_STEP_TOO_SMALL},
    };

    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        const int which = i / 2;

        begin_case("case %d", i);

        trial *t = begin_trial(text, i % 2 ? STRIA_FLOAT : STRIA_DOUBLE, 1, cases[which].options);
        set_value(t->states, 0, 0, cases[which].y);
        set_value(t->parameters, 0, 0, cases[which].k);
        expect_status(advance_to(t, 2, NULL), STRIA_UNFINISHED);
        expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, 0), cases[which].outcome, 0);
        expect_below("the tries", (double)(t->report.steps + t->report.rejected), 1000);
        expect(!isnan(value_at(t->states, 0, 0)), "the last good state is lost");
    }
    end_trial();
}

void a_capped_run_goes_on(void **state)
{
    (void)state;
    trial *t = begin_trial(robertson_model, STRIA_DOUBLE, 3, (stria_ode_options){0});
    expect_status(advance_to(t, 40, NULL), STRIA_OK);

    const view whole = clone_rows(t->states);
    int calls = 1;
    t = begin_trial(robertson_model, STRIA_DOUBLE, 3, (stria_ode_options){.max_steps = 5});
    expect_status(advance_to(t, 40, NULL), STRIA_UNFINISHED);
    expect_close("the outcome", field_at(t, STRIA_ODE_OUTCOME, 2), STRIA_OUTCOME_TOO_MANY_STEPS, 0);
    expect_close("the tries", field_at(t, STRIA_ODE_STEPS, 2) + field_at(t, STRIA_ODE_REJECTED, 2),
                 5, 0);
    expect(field_at(t, STRIA_ODE_TIME, 2) > 0 && field_at(t, STRIA_ODE_TIME, 2) < 40,
           "the time is wrong");
    while (calls < 100 && advance_to(t, 40, NULL) == STRIA_UNFINISHED)
        calls++;
    expect_equal("the states", t->states, whole);
    end_trial();
}

/* Once the start has died away, link i is (1e4 / (1e4 - k))^i exp(-k t), times 4 if i is odd. */
static void check_chain(int links, const char *more)
{
    const int systems = links > 100 ? 2 : 19;
    char text[1 << 14];

    begin_case("%d links %s", links, more);
    (void)snprintf(text, sizeof text, "%s%s", chain_text(links), more);

    trial *t = begin_trial(text, STRIA_DOUBLE, systems, (stria_ode_options){.atol = 1e-6});
    spread(t->parameters, 1, 2);
    expect_status(advance_to(t, 1, NULL), STRIA_OK);
    for (int s = 0; s < systems; s++)
        for (int j = 0; j < links; j++) {
            const double k = value_at(t->parameters, s, 0);
            expect_close("a link", value_at(t->states, s, j),
                         (j % 2 ? 4 : 1) * pow(1e4 / (1e4 - k), j) * exp(-k), 1e-5);
        }
}

/* An algebraic equation makes the LU a dense one, which on a GPU threads share. */
static void check_chains(const int *sizes, int count)
{
    for (int i = 0; i < count && !(rig.small && sizes[i] > 33); i++) {
        check_chain(sizes[i], "");
        check_chain(sizes[i] - 1, "state z = 0; 0 = z");
    }
    end_trial();
}

void short_chains_run(void **state)
{
    (void)state;
    check_chains((int[]){2, 9, 14, 15}, 4);
}

void middling_chains_run(void **state)
{
    (void)state;
    check_chains((int[]){20, 32, 33, 37}, 4);
}

void long_chains_run(void **state)
{
    (void)state;
    check_chains((int[]){64, 100, 130}, 3);
}

/* A chain long enough for threads to share it, with time, an algebraic state and a stop. */
void shared_systems_have_every_feature(void **state)
{
    static const stria_ode_options methods[] = {{.rtol = 1e-8},
                                                {.method = STRIA_ODE_MIDPOINT, .step = 1.0 / 128}};
    char text[4096];

    (void)state;
    (void)snprintf(text, sizeof text, "%s state z = 1, u = 0; 0 = z - y0*t; u' = z; stop y0 < 0.5",
                   chain_text(15));
    for (int m = 0; m < COUNT_OF(methods); m++) {
        begin_case("%s", stria_ode_method_name(methods[m].method));

        trial *t = begin_trial(text, STRIA_DOUBLE, 7, methods[m]);
        const view values = new_rows(STRIA_DOUBLE, 7, 17);
        const double limit = m ? 1e-3 : 1e-7;
        spread(t->parameters, 1, 2);
        expect_status(
            advance_to(t, 1,
                       &(stria_ode_output){.at = (double[]){0.3}, .count = 1, .values = values}),
            STRIA_OK);
        for (int s = 0; s < 7; s++) {
            const double k = value_at(t->parameters, s, 0);
            expect_close("the time", field_at(t, STRIA_ODE_TIME, s), log(2) / k, limit);
            expect_close("u", value_at(t->states, s, 16), (1 - log(2)) / (2 * k * k), limit);
            expect_close("a sample of z", value_at(values, s, 15), 0.3 * exp(-0.3 * k), limit);
        }
    }
    end_trial();
}

enum { LONG_TEXT = 1 << 15 };

/* `text`, and a name m for x that takes so long to work out that a GPU cuts the rates into pieces.
 * Those hand on more values than shared memory holds. */
static const char *with_long_detour(const char *text)
{
    enum { TERMS = 250 };
    static char whole[LONG_TEXT];
    int used = snprintf(whole, sizeof whole, "%s\n", text);

    for (int i = 1; i <= TERMS; i++)
        used += sprintf(whole + used, "a%d = exp(log(%d + x^2) - %d/64)\n", i, i, i);
    used += sprintf(whole + used, "m = x*(0");
    for (int i = 1; i <= TERMS; i++)
        used += sprintf(whole + used, " + a%d/a1*exp((%d - 1)/64)*(1 + x^2)/(%d + x^2)", i, i, i);
    (void)sprintf(whole + used, ")/%d", TERMS);
    return whole;
}

#define EVERY_FEATURE                                                                              \
    "param k = 1; table u = [0, 0], [1, 2]; state x = 1, w = 0, e = 1, dormant = 0, d = 0\n"       \
    "x' = -k*m; w' = cos(t) + (x < 0.5); e' = u(x); dormant' = 1e4*dormant*m; d' = 0\n"            \
    "when x < 0.5: d = d + m\n"

static void check_every_feature(const char *text, stria_type type, stria_ode_method method)
{
    const double limit = type == STRIA_FLOAT ? 1e-3 : 2e-5;
    trial *t = begin_trial(text, type, 7, (stria_ode_options){.method = method});
    const view values = new_rows(type, 7, t->states.cols);

    spread(t->parameters, 1, 2);
    expect_status(
        advance_to(t, 1, &(stria_ode_output){.at = (double[]){0.3}, .count = 1, .values = values}),
        STRIA_OK);
    for (int s = 0; s < 7; s++) {
        const double k = value_at(t->parameters, s, 0);

        expect_close("a sample of x", value_at(values, s, 0), exp(-0.3 * k), limit);
        expect_close("w", value_at(t->states, s, 1), sin(1) + 1 - log(2) / k, limit);
        expect_close("e", value_at(t->states, s, 2), 1 + 2 * (1 - exp(-k)) / k, limit);
        expect_close("the dormant state", value_at(t->states, s, 3), 0, 0);
        expect_close("d", value_at(t->states, s, 4), 0.5, limit);
        expect_below("the steps", field_at(t, STRIA_ODE_STEPS, s), 200);
    }
}

void long_rates_have_every_feature(void **state)
{
    static const stria_ode_method methods[] = {STRIA_ODE_RODAS5P, STRIA_ODE_RODAS3D,
                                               STRIA_ODE_DOPRI5};

    (void)state;
    for (int m = 0; m < COUNT_OF(methods); m++) {
        begin_case("%s", stria_ode_method_name(methods[m]));
        check_every_feature(with_long_detour(EVERY_FEATURE), m == 1 ? STRIA_FLOAT : STRIA_DOUBLE,
                            methods[m]);
    }
    end_trial();
}

/* So many that a GPU has the stages in shared memory, and factors again for the dense output. */
void two_dozen_states_have_every_feature(void **state)
{
    char text[2048] = EVERY_FEATURE "m = x";

    (void)state;
    for (int i = 0, used = (int)strlen(text); i < 17; i++)
        used += sprintf(text + used, "; state v%d = 1; v%d' = v%d - 2*v%d", i, i, (i + 1) % 17, i);
    check_every_feature(text, STRIA_DOUBLE, STRIA_ODE_RODAS5P);
    end_trial();
}

void arrays_may_lie_anywhere(void **state)
{
    enum { SYSTEMS = 37 };
    const double at[] = {0.5, 1, 2};

    (void)state;
    for (int round = 0; round < 8; round++) {
        begin_case("round %d", round);

        const stria_type type = round % 2 ? STRIA_FLOAT : STRIA_DOUBLE;
        trial *t = begin_trial(lotka_volterra_model, type, SYSTEMS, (stria_ode_options){0});
        const view wanted = new_rows(type, 3L * SYSTEMS, 2);
        spread(t->parameters, 0.5, 0.8);

        const array states = make_array("states", t->states, random_layout());
        const array parameters = make_array("parameters", t->parameters, random_layout());
        const array values = make_array("values", wanted, random_layout());
        const stria_ode_output output = {sizeof output, .at = at, .count = 3,
                                         .values = values.given};
        expect_status(advance_to(t, 2, &(stria_ode_output){.at = at, .count = 3, .values = wanted}),
                      STRIA_OK);
        expect_status(stria_ode_restart(t->ode, 0), STRIA_OK);
        expect_status(stria_ode_advance(t->ode, states.given, parameters.given, 2, &output, NULL),
                      STRIA_OK);
        expect_holds(&states, t->states);
        expect_holds(&parameters, t->parameters);
        expect_holds(&values, wanted);
    }

    begin_case("one row of parameters, and none");
    trial *t =
        begin_trial("param k = 2; state y = 1; y' = -k*y", STRIA_DOUBLE, 5, (stria_ode_options){0});
    t->parameters = stria_vector((double[]){3}, 1);
    expect_status(advance_to(t, 1, NULL), STRIA_OK);
    t->parameters = (view){0};
    expect_status(advance_to(t, 2, NULL), STRIA_OK);
    expect_close("y", value_at(t->states, 4, 0), exp(-5), 1e-5);
    end_trial();
}

/* As in operator splitting: the caller changes the states between many short calls. */
void a_split_run_keeps_its_steps(void **state)
{
    (void)state;
    trial *t = begin_trial("state y = 1; y' = -y", STRIA_DOUBLE, 2, (stria_ode_options){0});
    for (int i = 1; i <= 100; i++) {
        set_value(t->states, 1, 0, value_at(t->states, 1, 0) * exp(0.01));
        expect_status(advance_to(t, 0.01 * i, NULL), STRIA_OK);
    }
    expect_close("the plain system", value_at(t->states, 0, 0), exp(-1), 1e-9);
    expect_close("the driven system", value_at(t->states, 1, 0), 1, 1e-9);
    expect_below("the steps", field_at(t, STRIA_ODE_STEPS, 1), 110);
    expect_status(advance_to(t, 1, NULL), STRIA_OK);
    expect(t->report.steps == 0, "a call of no length took a step");
    end_trial();
}

void a_saved_run_goes_on(void **state)
{
    const double times[] = {-1, 0.5, 2};

    (void)state;
    trial *t =
        begin_trial("state y = 1; y' = -y", STRIA_DOUBLE, 3, (stria_ode_options){.start = 7});
    expect_close("the start", field_at(t, STRIA_ODE_TIME, 2), 7, 0);
    expect_status(stria_ode_set(t->ode, STRIA_ODE_TIME, stria_vector(times, 3)), STRIA_OK);
    expect_status(advance_to(t, 2, NULL), STRIA_OK);
    for (int i = 0; i < 3; i++)
        expect_close("y", value_at(t->states, i, 0), exp(times[i] - 2), 1e-5);
    end_trial();
}

static void expect_refusal(stria_status status, const char *part)
{
    expect_status(status, STRIA_BAD_ARGUMENT);
    expect_message(part);
}

void no_system_may_be_past_the_end(void **state)
{
    (void)state;
    trial *t = begin_trial("state y = 1; y' = y^2", STRIA_DOUBLE, 2, (stria_ode_options){0});
    set_value(t->states, 1, 0, -1);
    expect_status(advance_to(t, 4, NULL), STRIA_UNFINISHED);
    expect_refusal(advance_to(t, 3, NULL), "the system in row 2, 4: time runs forward");

    t = begin_trial("state y = 1; y' = y^2", STRIA_DOUBLE, 2, (stria_ode_options){.max_steps = 1});
    expect_status(advance_to(t, 0.9, NULL), STRIA_UNFINISHED);
    expect_status(advance_to(t, 1.5 * field_at(t, STRIA_ODE_TIME, 0), NULL), STRIA_OK);
    end_trial();
}

void bad_arguments_are_named(void **state)
{
    static const struct {
        stria_ode_options options;
        const char *part;
    } bad[] = {{{.method = (stria_ode_method)99}, "method cannot be 99"},
               {{.rtol = NAN}, "rtol is nan"},
               {{.step = -1}, "step is -1"},
               {{.method = STRIA_ODE_MIDPOINT}, "give it a fixed step"},
               {{.method = STRIA_ODE_DOPRI5}, "algebraic equations"}};
    trial *t = begin_trial(robertson_dae_model, STRIA_DOUBLE, 4, (stria_ode_options){.rtol = 1e-9});
    const view y = t->states;
    const view p = t->parameters;
    const view before = clone_rows(y);
    stria_ode *other = NULL;

    (void)state;
    for (int i = 0; i < COUNT_OF(bad); i++) {
        stria_ode_options options = bad[i].options;
        options.size = sizeof options;
        expect_refusal(stria_ode_create(rig.context, t->model, 1, &options, &other), bad[i].part);
    }
    expect_refusal(stria_ode_advance(t->ode, transposed(y), p, 1, NULL, NULL), "a system is a row");
    expect_refusal(stria_ode_advance(t->ode, rows(y, between(0, 3)), p, 1, NULL, NULL), "3 rows");
    expect_refusal(stria_ode_advance(t->ode, y, rows(p, between(0, 2)), 1, NULL, NULL), "2 rows");
    expect_refusal(stria_ode_advance(t->ode, y, new_rows(STRIA_FLOAT, 4, 1), 1, NULL, NULL),
                   "float");
    expect_refusal(stria_ode_advance(t->ode, y, column(y, 0), 1, NULL, NULL), "overlaps");
    expect_refusal(stria_ode_advance(t->ode, new_rows(STRIA_FLOAT, 4, 3), (view){0}, 1, NULL, NULL),
                   "float allows no less");
    expect_refusal(advance_to(t, -1, NULL), "time runs forward");
    expect_refusal(advance_to(t, NAN, NULL), "the end time");
    expect_refusal(advance_to(t, 1, &(stria_ode_output){.at = (double[]){1, 0}, .count = 2}),
                   "increase");
    expect_refusal(advance_to(t, 1, &(stria_ode_output){.at = (double[]){2}, .count = 1}),
                   "run ends");
    expect_refusal(advance_to(t, 1, &(stria_ode_output){.at = (double[]){-1}, .count = 1}),
                   "already at 0");
    expect_refusal(
        advance_to(t, 1, &(stria_ode_output){.at = (double[]){0, 1}, .count = 2, .values = before}),
        "room for 2");
    expect_refusal(stria_ode_get(t->ode, STRIA_ODE_STEPS, p), "4 int64");
    expect_equal("the states", y, before);

    t = begin_trial(robertson_model, STRIA_DOUBLE, 0, (stria_ode_options){0});
    expect_status(advance_to(t, 1, NULL), STRIA_OK);
    end_trial();
}

/* Every function of the language has a part in it. */
void the_gpu_agrees_with_the_cpu(void **state)
{
    static const char text[] =
        "param k = 1; state x = 0.3, y = 0.6\n"
        "x' = 0.01*(sin(x) + cos(y) + tan(x) + asin(x) + acos(x) + atan(y) + atan2(x, y) + "
        "sinh(x)\n"
        "  + cosh(y) + tanh(x) + asinh(y) + acosh(1 + y) + atanh(x) + erf(x) + erfc(y)) - k*x\n"
        "y' = 0.01*(x^y + abs(-x) + min(x, y) + max(x, 2) + sign(x) + floor(y + 3) + ceil(x)\n"
        "  + mod(-x, 3) + sqrt(y) + cbrt(y) + hypot(x, y) + exp(x) + expm1(y) + log(y) + log1p(x)\n"
        "  + log2(y) + log10(x)/y + (x <= 9 && y != t - 9 ? 1 : 2)) + 0.5 - y\n";
    char longer[sizeof text + 32];

    (void)snprintf(longer, sizeof longer, "%sstate z = 1; z' = m - z", text);

    const char *const texts[] = {text, robertson_model, pollution_model, with_long_detour(longer)};
    stria_options on_cpu = rig.options;

    (void)state;
    on_cpu.device = STRIA_DEVICE_CPU;
    for (int i = 0; i < 2 * COUNT_OF(texts); i++) {
        const stria_type type = i % 2 ? STRIA_FLOAT : STRIA_DOUBLE;
        view results[2];

        begin_case("model %d in %s", i / 2, i % 2 ? "float" : "double");
        for (int side = 0; side < 2; side++) {
            use_options(side ? on_cpu : rig.options);

            /* The second side has one system more, which must change nothing on the CPU. */
            trial *t = begin_trial(texts[i / 2], type, 70 + side, (stria_ode_options){0});
            results[side] = rows(t->states, between(side, 70 + side));
            spread(rows(t->parameters, between(side, 70 + side)), 0.5, 1);
            expect_status(advance_to(t, 3, NULL), STRIA_OK);
        }
        const double limit = i % 2 ? 1e-4 : 1e-6;
        expect_near("the states", results[0], results[1], rig.real_gpu ? limit : 0);
    }
    end_trial();
}
