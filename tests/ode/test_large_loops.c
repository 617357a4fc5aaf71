/* Faint growing modes in feedback loops that are too large for Routh's test. */
#include "ode/stepping.h"

#include <math.h>
#include <stdio.h>

enum { MOST_STATES = 200, END = 1300 };

static char text[1 << 16];

static double decay_of(int k, int n)
{
    return pow(10, -2 + 5.0 * k / n);
}

/* An equilibrium drifts, and from t = 800 gives way to a cycle of radius 1/2, whose square the
 * first state follows. A reflection mixes the cycle's two modes with n - 2 that decay, slowly and
 * fast. */
static const char *hopf_text(int n, bool has_algebraic)
{
    int used = sprintf(text, "param w = 1; state q = 0; q' = r - q; r = z0^2 + z1^2\n"
                             "c = 1 + t/1000; g = 0.25*tanh(t/100 - 8) - r\n"
                             "f0 = g*z0 - w*z1; f1 = w*z0 + g*z1; X0 = 0; F0 = 0\n");

    for (int k = 0; k < n; k++) {
        used += sprintf(text + used, "state x%d = 1; z%d = x%d - c - m\n", k, k, k);
        used += sprintf(text + used, "x%d' = f%d - 2*F%d/%d\n", k, k, n, n);
        used += sprintf(text + used, "X%d = X%d + (x%d - c); F%d = F%d + f%d\n", k + 1, k, k, k + 1,
                        k, k);
        if (k >= 2)
            used += sprintf(text + used, "f%d = -%g*z%d\n", k, decay_of(k, n), k);
    }
    (void)sprintf(text + used, has_algebraic ? "state m = 0; 0 = m - 2*X%d/%d" : "m = 2*X%d/%d", n,
                  n);
    return text;
}

static void reflect(double *x, int n)
{
    double sum = 0;

    for (int k = 0; k < n; k++)
        sum += x[k];
    for (int k = 0; k < n; k++)
        x[k] -= 2 * sum / n;
}

/* The same, for the n in `data`. */
static int hopf_rates(void *data, double t, const double *y, const double *p, double *f)
{
    const int n = *(const int *)data;
    double z[MOST_STATES] = {0};

    (void)p;
    for (int k = 0; k < n; k++)
        z[k] = y[1 + k] - 1 - t / 1000;
    reflect(z, n);

    const double square = z[0] * z[0] + z[1] * z[1];
    const double growth = 0.25 * tanh(t / 100 - 8) - square;
    f[0] = square - y[0];
    f[1] = growth * z[0] - z[1];
    f[2] = z[0] + growth * z[1];
    for (int k = 2; k < n; k++)
        f[1 + k] = -decay_of(k, n) * z[k];
    reflect(f + 1, n);
    return 0;
}

static void expect_the_cycle(trial *t)
{
    expect_status(advance_to(t, END, NULL), STRIA_OK);
    for (int s = 0; s < t->states.rows; s++)
        expect_close("the square", value_at(t->states, s, 0), 0.25, 1e-2);
}

static void a_faint_oscillation_grows_in_a_text(void **state)
{
    const int sizes[] = {8, 30, 60, 140};

    (void)state;
    for (int i = 0; i < 4 * COUNT_OF(sizes); i++) {
        const stria_ode_options options = {.method = i == 2 ? STRIA_ODE_RODAS3D : STRIA_ODE_RODAS5P,
                                           .rtol = 1e-4};

        begin_case("%d states, case %d", sizes[i / 4], i % 4);
        expect_the_cycle(begin_trial(hopf_text(sizes[i / 4], i & 2),
                                     i & 1 ? STRIA_FLOAT : STRIA_DOUBLE, 1, options));
    }
    end_trial();
}

static void a_faint_oscillation_grows_in_callbacks(void **state)
{
    int sizes[] = {8, 60};

    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const int n = sizes[i / 2];

        begin_case("%d states, case %d", n, i % 2);

        trial *t = begin_callback_trial(
            (stria_model_callbacks){.states = 1 + n, .rates = hopf_rates, .data = &sizes[i / 2]},
            i & 1 ? STRIA_FLOAT : STRIA_DOUBLE, 1, (stria_ode_options){.rtol = 1e-4});
        for (int k = 0; k < n; k++)
            set_value(t->states, 0, 1 + k, 1);
        expect_the_cycle(t);
    }
    end_trial();
}

/* The last system has the default frequency, and the others' are up to three times that. */
static trial *begin_sweep(stria_type type, int systems)
{
    trial *t = begin_trial(hopf_text(12, false), type, systems, (stria_ode_options){.rtol = 1e-4});

    for (int s = 0; s < systems; s++)
        set_value(t->parameters, s, 0, 3 - 2 * (s + 1.0) / systems);
    return t;
}

static view last_states(const trial *t)
{
    return clone_rows(rows(t->states, between(t->states.rows - 1, t->states.rows)));
}

static int go_on(void *data, const char *stage, double fraction)
{
    (void)data, (void)stage, (void)fraction;
    return 0;
}

/* A progress callback cuts a call into launches, the first of which have few tries. */
static void no_pack_sample_or_pause_changes_the_steps(void **state)
{
    enum { SYSTEMS = 19, SAMPLES = 50 };
    double times[SAMPLES];
    stria_options options = rig.options;

    (void)state;
    options.progress = go_on;
    for (int k = 0; k < SAMPLES; k++)
        times[k] = (k + 1.0) * END / SAMPLES;
    for (int i = 0; i < 2; i++) {
        const stria_type type = i ? STRIA_FLOAT : STRIA_DOUBLE;

        begin_case("%s", type_name(type));

        trial *t = begin_sweep(type, 1);
        expect_the_cycle(t);
        const view alone = last_states(t);

        t = begin_sweep(type, SYSTEMS);
        expect_the_cycle(t);
        expect_equal("in a pack", last_states(t), alone);

        end_trial();
        use_options(options);
        t = begin_sweep(type, 1);
        const stria_ode_output output = {
            .values = new_rows(type, SAMPLES, t->states.cols), .at = times, .count = SAMPLES};
        expect_status(advance_to(t, END, &output), STRIA_OK);
        expect_equal("with samples and pauses", last_states(t), alone);
        end_trial();
    }
}

/* Rounding scatters the eigenvalues of a long chain far into the right half-plane, the more so
 * while its states differ by many powers of ten. */
static void transport_is_not_taken_for_growth(void **state)
{
    enum { CELLS = 100 };
    int used = sprintf(text, "u0 = 1; u%d = u%d\n", CELLS + 1, CELLS);

    (void)state;
    for (int i = 1; i <= CELLS; i++)
        used += sprintf(text + used, "state u%d = 0; u%d' = 110*u%d - 120*u%d + 10*u%d\n", i, i,
                        i - 1, i, i + 1);
    for (int i = 0; i < 2; i++) {
        begin_case("case %d", i);

        trial *t = begin_trial(text, i ? STRIA_FLOAT : STRIA_DOUBLE, 1,
                               (stria_ode_options){.max_steps = 1000});
        expect_status(advance_to(t, 1000, NULL), STRIA_OK);
        expect_close("the outflow", value_at(t->states, 0, CELLS - 1), 1, 1e-4);
    }
    end_trial();
}

/* Ten masses on springs that ring a thousand times as fast as their end is moved. */
static void undamped_modes_are_not_taken_for_growth(void **state)
{
    enum { MASSES = 10 };
    int used = sprintf(text, "x0 = (1 - cos(t))^3; x%d = x%d\n", MASSES + 1, MASSES);

    (void)state;
    for (int i = 1; i <= MASSES; i++)
        used += sprintf(text + used,
                        "state x%d = 0, v%d = 0; x%d' = v%d; v%d' = 1e8*(x%d - 2*x%d + x%d)\n", i,
                        i, i, i, i, i - 1, i, i + 1);
    begin_case("springs");

    trial *t = begin_trial(text, STRIA_DOUBLE, 1, (stria_ode_options){.max_steps = 5000});
    expect_status(advance_to(t, 9 * M_PI, NULL), STRIA_OK);
    expect_close("the first mass", value_at(t->states, 0, 0), 8, 1e-5);
    end_trial();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_faint_oscillation_grows_in_a_text),
        cmocka_unit_test(a_faint_oscillation_grows_in_callbacks),
        cmocka_unit_test(no_pack_sample_or_pause_changes_the_steps),
        cmocka_unit_test(transport_is_not_taken_for_growth),
        cmocka_unit_test(undamped_modes_are_not_taken_for_growth),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
