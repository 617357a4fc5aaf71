/* The fixed order of elimination, its guard, and the hubs of a Jacobian. A model with an
 * algebraic equation has none of these, and so is the reference. */
#include "dynamics/model/model.h"
#include "ode/stepping.h"

#include <example_models.h>
#include <stdio.h>

enum { TEXT_BYTES = 1 << 14, LARGEST = 6 };

/* With this step Rodas5P factors I - J. */
static const stria_ode_options unit_shift = {.step = 1 / 0.21193756319429014};

static void append(char *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
static void append(char *text, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list values;

    va_start(values, format);
    (void)vsnprintf(text + used, TEXT_BYTES - used, format, values);
    va_end(values);
}

/* The first parameter of each system is from `values`. */
static view states_after(const char *text, stria_type type, const double *values, int systems,
                         stria_ode_options options, double to)
{
    trial *t = begin_trial(text, type, systems, options);

    for (int s = 0; s < systems; s++)
        set_value(t->parameters, s, 0, values[s]);
    expect_status(advance_to(t, to, NULL), STRIA_OK);
    return t->states;
}

/* The error is relative to a system's largest state. */
static void compare_with_pivoting(const char *text, stria_type type, const double *values,
                                  int systems, stria_ode_options options, double limit)
{
    char reference[TEXT_BYTES] = "";

    append(reference, "%s\nstate unused = 0; 0 = unused", text);

    const view wanted = states_after(reference, type, values, systems, options, options.step);
    const view got = states_after(text, type, values, systems, options, options.step);
    for (int s = 0; s < systems; s++) {
        double largest = 0;

        for (int j = 0; j < got.cols; j++)
            largest = fmax(largest, fabs(value_at(wanted, s, j)));
        for (int j = 0; j < got.cols; j++)
            expect_below("the error", fabs(value_at(got, s, j) - value_at(wanted, s, j)) / largest,
                         limit);
    }
}

/* A GPU takes the smallest matrices as dense ones. */
#define BYSTANDERS "\nstate p = 1, q = 1; p' = -p; q' = -q"

/* I - J is well conditioned, but has e on its diagonal wherever the elimination starts. */
static const char *const bad_orders[] = {
    "param e = 0; state x = 1, y = 2; x' = (1 - e)*x - 3*y; y' = 3*x + (1 - e)*y" BYSTANDERS,
    /* The first step only makes a large fill, which reaches the diagonal in the second. */
    "param e = 0; state x = 1, y = 2, z = 3\n"
    "x' = (1 - e)*x - 3*y; y' = (1 - e)*y - 3*z; z' = (1 - e)*z - 3*x" BYSTANDERS,
    /* The second pivot is small only by cancellation. */
    "param e = 0; state x = 1, y = 2, z = 3\n"
    "x' = -3*y - 2*x; y' = -3*x - (2 + e)*y - 3*z; z' = -3*y - 2*z" BYSTANDERS};

static const double pivots[] = {0.5, 0, 1e-14, -1e-9, 1e-6, 1e-3, 2};

static void a_small_pivot_leads_to_pivoting(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(bad_orders); i++) {
        begin_case("%s", bad_orders[i]);
        compare_with_pivoting(bad_orders[i], STRIA_DOUBLE, pivots, COUNT_OF(pivots), unit_shift,
                              1e-10);
        compare_with_pivoting(bad_orders[i], STRIA_FLOAT, pivots, COUNT_OF(pivots), unit_shift,
                              1e-3);
    }
    end_trial();
}

/* (I - J) y = (1, 2) has the solution (-2/3, 1/3). */
static void newtons_iteration_passes_a_zero_pivot(void **state)
{
    const stria_ode_options options = {.method = STRIA_ODE_BACKWARD_EULER, .step = 1};

    (void)state;
    const view y = states_after(bad_orders[0], STRIA_DOUBLE, (double[]){0}, 1, options, 1);
    expect_close("x", value_at(y, 0, 0), -2.0 / 3, 1e-14);
    expect_close("y", value_at(y, 0, 1), 1.0 / 3, 1e-14);
    end_trial();
}

static void pivoting_in_one_lane_changes_no_other(void **state)
{
    (void)state;
    const view all = states_after(bad_orders[1], STRIA_DOUBLE, pivots, COUNT_OF(pivots), unit_shift,
                                  unit_shift.step);
    for (int s = 0; s < COUNT_OF(pivots); s++)
        expect_equal(
            "a system",
            states_after(bad_orders[1], STRIA_DOUBLE, &pivots[s], 1, unit_shift, unit_shift.step),
            rows(all, between(s, s + 1)));
    end_trial();
}

/* Row i of I - J has its largest entry by far in column i + turn, and mostly e on the diagonal. */
static void write_random_system(char *text, int n)
{
    const int turn = 1 + (int)random_below(n - 1);

    append(text, "param e = 0");
    for (int i = 0; i < n; i++) {
        append(text, "\nstate y%d = %d; y%d' = (%d - e)*y%d + 12*y%d", i, i + 1, i,
               random_below(3) > 0, i, (i + turn) % n);
        for (int j = 0; j < n; j++)
            if (j != i && random_below(3) == 0)
                append(text, " + %d*y%d", 2 * (int)random_below(2) - 1, j);
    }
}

static void random_patterns_with_small_pivots_are_solved(void **state)
{
    (void)state;
    for (int i = 0; i < (rig.real_gpu ? LARGEST - 1 : 200); i++) {
        char text[TEXT_BYTES] = "";

        begin_case("pattern %d", i);
        write_random_system(text, 2 + i % (LARGEST - 1));
        compare_with_pivoting(text, STRIA_DOUBLE, pivots, COUNT_OF(pivots), unit_shift, 1e-9);
    }
    end_trial();
}

/* A band is too long an elimination for a GPU to unroll. Its pairs of states turn as those of
 * bad_orders[0] do, and a source makes it depend on t. */
static void a_large_band_with_small_pivots_is_solved(void **state)
{
    enum { N = 40, WIDTH = 7 };
    char text[TEXT_BYTES] = "param e = 0";

    (void)state;
    for (int i = 0; i < N; i++) {
        append(text, "\nstate y%d = %d; y%d' = t + (1 - e)*y%d + %d*y%d", i, i + 1, i, i,
               i % 2 ? 30 : -30, i ^ 1);
        for (int j = (int)greatest(i - WIDTH, 0); j <= i + WIDTH && j < N; j++)
            if (j != i)
                append(text, " + %d*y%d", 2 * (int)random_below(2) - 1, j);
    }
    compare_with_pivoting(text, STRIA_DOUBLE, pivots, COUNT_OF(pivots), unit_shift, 1e-9);
    end_trial();
}

/* Twelve states whose rates all use `hub`, a function of their sum s. */
static const char *hub_text(const char *hub, const char *term)
{
    static char text[TEXT_BYTES];

    text[0] = '\0';
    append(text, "param e = 0; s = 0");
    for (int i = 0; i < 12; i++)
        append(text, " + y%d", i);
    append(text, "; hub = %s", hub);
    for (int i = 0; i < 12; i++) {
        append(text, "\nstate y%d = %d/16; y%d' = ", i, i + 1, i);
        append(text, "%s*y%d - (%s)/%d", i ? "-2" : "(1 - e)", i, term, i + 2);
    }
    return text;
}

static void hubs_change_no_step(void **state)
{
    static const char *const models[][2] = {
        {"s", "hub"}, {"atan(s + t)", "hub*cos(t) + s"}, {"s*log(-s)", "s < -1e9 ? hub : s"}};

    (void)state;
    for (int i = 0; i < COUNT_OF(models); i++) {
        const char *text = hub_text(models[i][0], models[i][1]);

        begin_case("the hub %s", models[i][0]);
        expect(begin_trial(text, STRIA_DOUBLE, 1, unit_shift)->model->host.hub_count > 0,
               "there is no hub");
        compare_with_pivoting(text, STRIA_DOUBLE, pivots, COUNT_OF(pivots), unit_shift, 1e-9);
    }
    end_trial();
}

static void the_order_keeps_the_fill_small(void **state)
{
    (void)state;
    const host_code *code = &begin_trial(pollution_model, STRIA_DOUBLE, 1, unit_shift)->model->host;
    expect_below("the entries of pollution's LU", code->pattern.count, 96);

    /* J is full, and the bordered matrix an arrow. */
    code = &begin_trial(hub_text("s", "hub"), STRIA_DOUBLE, 1, unit_shift)->model->host;
    expect_below("the entries with a hub", code->pattern.count, 3 * 12 + 2);
    end_trial();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_pivot_leads_to_pivoting),
        cmocka_unit_test(newtons_iteration_passes_a_zero_pivot),
        cmocka_unit_test(pivoting_in_one_lane_changes_no_other),
        cmocka_unit_test(random_patterns_with_small_pivots_are_solved),
        cmocka_unit_test(a_large_band_with_small_pivots_is_solved),
        cmocka_unit_test(hubs_change_no_step),
        cmocka_unit_test(the_order_keeps_the_fill_small),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
