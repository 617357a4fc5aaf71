/* What texts mean, what is said of their mistakes, and their derivatives. */
#include <stria/model.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define COUNT_OF(items) ((int)(sizeof(items) / sizeof((items)[0])))

static stria_context *context;
static char text[1 << 22];

static stria_model *parse(const char *source)
{
    stria_model *model = NULL;

    if (stria_model_parse(context, source, &model) != STRIA_OK)
        fail_msg("%s", stria_message(context));
    return model;
}

/* The rate of a model of one state, at its initial value and t = 5. It destroys the model. */
static double rate_of(stria_model *model)
{
    const double y = stria_model_default(model, STRIA_SYMBOL_STATE, 0);
    double rate = NAN;

    assert_int_equal(stria_model_evaluate(context, model, 5, &y, NULL, &rate, NULL, NULL),
                     STRIA_OK);
    stria_model_destroy(model);
    return rate;
}

static void expressions_mean_what_they_do_in_print(void **state)
{
    static const struct {
        const char *source;
        double value;
    } cases[] = {
        {"-x^2", -9},
        {"2^x^2", 512},
        {"2^-x*4", 0.5},
        {"x**-2*18", 2},
        {"12/x/2", 2},
        {"1 - x - t", -7},
        {"x > 2 ? t : 1", 5},
        {"x < 2 ? 1 : x < 4 ? 2 : 3", 2},
        {"x >= 3 && t != 5 || !(x <= 2)", 1},
        {"(x == 3) + (x && t)", 2},
        {"mod(-x, t)", 2},
        {"min(x, t) - max(x, t)", -2},
        {"cos(pi)", -1},
        {"1.5D1 + .5 + 2.", 17.5},
        {"x +  # goes on\n t\n * 2", 13},
        {"(x\n\n)", 3},
        {"later; later = 2*sooner; sooner = x", 6},
        {"f(t, 2); f(a, b) = a^b - k", 23.5},
        {"f(f(t)); f(x) = g(x, x) + w; g(t, u) = t*u; w = 2*k", 787},
        {"f(2) + x; f(u) = u*x", 9},
        {"stop(1); stop(u) = u; stop (x < 0)", 1},
        {"exprel(x - 3) + exprel; exprel = 1", 2},
        {"exp*exp(0); exp = 4", 4},
        {"state + stop; state = 1; stop = 2", 3},
        {u8"\u2212\u03B1\u00D7x; \u03B1 = 2", -6},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        (void)sprintf(text, "param k = 1.5\r\nstate x = 2*k\r\nx' = %s", cases[i].source);

        const double rate = rate_of(parse(text));
        if (!(fabs(rate - cases[i].value) < 1e-14))
            fail_msg("%s is %g", cases[i].source, rate);
    }
    assert_true(isnan(rate_of(parse("state x = -1; x' = 0*max(sqrt(x), 0)"))));
}

static void expect_mistake(const char *source, const char *part)
{
    stria_model *model = NULL;

    assert_int_equal(stria_model_parse(context, source, &model), STRIA_BAD_ARGUMENT);
    assert_null(model);
    if (!strstr(stria_message(context), part))
        fail_msg("\"%s\" lacks \"%s\"", stria_message(context), part);
}

static void mistakes_have_a_line_a_column_and_a_caret(void **state)
{
    static const char *const cases[][2] = {
        {"y' = -y", "1:1: 'y' is not a state: declare it"},
        {"state x = 1\r\nx' = 2*y", "model:2:8: unknown name 'y'\n    x' = 2*y\n           ^"},
        {"state x = 1, y = 2\nx' = y", "1:14: the state 'y' has no equation"},
        {"state x = 1\na = b\nb = c\nc = a + 1\nx' = a",
         "4:5: the definitions form a cycle: a -> b -> c -> a"},
        {"state x = 1\nx' = 1\nx' = 2", "3:1: 'x' already has an equation, on line 2"},
        {"param x = 1\nstate x = 1", "2:7: 'x' is already defined on line 1"},
        {"y' = 1", "1:1: 'y' is not a state"},
        {"state t = 1", "'t' is the time"},
        {"state x = 1\nx' = 2x", "2:7: expected an operator"},
        {"state x = 1\nx' = (x\nstate y = 1", "2:6: this '(' is never closed"},
        {"state x = 1\nx' = x *", "expected a value, but the statement ends"},
        {"state x = 1\nx' = ln(x)", "unknown function 'ln'; the natural logarithm is log(x)"},
        {"state x = 1\nx' = 1 if t < 1 else 0", "2:8: expected an operator here; a choice is"},
        {"state x = 1\nx' = e^t", "unknown name 'e'; a power of e is exp(x)"},
        {"state x = 1\nx' = atan2(x)", "takes two arguments"},
        {"state x = 1\nx' = 0 < x < 1", "comparisons do not chain"},
        {"state x = 0,5", "the decimal mark is a point"},
        {"state x = 1e999", "too large"},
        {"state x = t; x' = 1", "may depend on parameters alone"},
        {"param a = 1, b = a; state x = 1; x' = b", "must be a constant"},
        {"state x = 1; x' = 1; 0 = x", "one equation too many"},
        {"state x = 1, z = 0; x' = z; 0 = x - t", "the index must be 1"},
        {"state x = 1; x' = -1; stop x == 0", "is an inequality"},
        {"state x = 1; x' = 1; when t == 1: x = 0", "condition is an inequality"},
        {"state x = 1; x' = 1; when t > 1 x = 0", "expected the form: when"},
        {"state x = 1; x' = 1; when t > 1: x = 0, x = 1", "already sets 'x'"},
        {"param k = 1; state x = 1; x' = 1; when t > 1: k = 0", "'k' is not a state"},
        {"state x = 1; 0 = x; when t > 1: x = 0", "'x' is algebraic"},
        {"state x = 1; 0 = x; nonnegative x", "'x' is algebraic"},
        {"network; state x = 1; x' = 1; nonnegative x", "coupled cells have no events"},
        {"table u; state x = 1; x' = u", "needs an argument"},
        {"table u = [1, 0], [0, 1]; state x = 1; x' = 1", "1:20: this knot lies before"},
        {"table u = [t, 0]; state x = 1; x' = 1", "must be a constant"},
        {"table u = [0, 1, 2]; state x = 1; x' = 1", "expected the form: table"},
        {"state x = 1; x' = \"x\"", "has no meaning"},
        {"state x = 1; x' = f(x); f(u) = u*f(u - 1)",
         "1:34: a function cannot be recursive: f -> f"},
        {"f(u) = a; a = g(1); g(u) = f(u)", "cannot be recursive: f -> a -> g -> f"},
        {"f(u, v) = u\nstate x = 1; x' = f(x)", "2:19: 'f' takes 2 arguments, as on line 1"},
        {"f(u) = u; state x = 1; x' = f(x, x, x, x)", "'f' takes 1 argument,"},
        {"f(u) = u; state x = 1; x' = f()", "'f' takes 1 argument,"},
        {"f(u) = u; state x = 1; x' = f", "the function 'f' needs its arguments"},
        {"f(u) = u; state x = 1; x' = u", "unknown name 'u'"},
        {"f(u) = g(1); g(v) = u; state x = 1; x' = 1", "1:21: unknown name 'u'"},
        {"f(u, u) = u", "1:6: the argument 'u' is named twice"},
        {"f(g) = g; g(u) = u", "would hide a function"},
        {"exp(u) = u", "'exp' is a built-in function"},
        {"sum(u) = u", "'sum' is a built-in function"},
        {"state x = 1; x(t) = t", "'x' is already defined"},
        {"x(0) = 1", "or state x = 1, for an initial value"},
        {"f() = 1", "expected the form: f(x, y)"},
        {"state x = 1; k = exp(-1/x); f(x) = k*x", "hides the model's 'x', which 'k' on line 1"},
        {"g(u) = u*t; f(t) = g(t)", "1:15: this argument hides the model's 't'"},
        {"# nothing", "has no state"},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_mistake(cases[i][0], cases[i][1]);
}

static void mistakes_of_coupled_cells_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"grid x = 0, 1", "1:10: expected the form: grid x = [0, 1]"},
        {"grid x = [0, 1, 2]", "the decimal mark is a point"},
        {"grid a = [0,1], b = [0,1], c = [0,1], d = [0,1]", "3 axes at most"},
        {"grid x = [0, u]; u' = 0", "the ends of 'x' may depend on parameters alone"},
        {"grid x = [0, 1]; u' = u[y+1]", "1:25: expected an axis"},
        {"grid x = [0, 1]; u' = u[x+0.5]", "a whole number of cells"},
        {"grid x = [0, 1]; u' = u[x+1, x-1]", "named twice"},
        {"grid x = [0, 1]; u' = u[x+1", "this '[' is never closed"},
        {"grid x = [0, 1]; u' = random(1)[x+1]", "random() has no neighbours"},
        {"grid x = [0, 1]; u' = 0; periodic y", "'y' is not an axis"},
        {"grid x = [0, 1]; u' = 0; periodic x; boundary u[x] = 0", "has no wall"},
        {"grid x = [0, 1]; u' = 0; ghost u[x+] = 0; boundary u[x+] = 1", "already has a condition"},
        {"grid x = [0, 1]; u' = 0; boundary u = u[x+1]", "cannot hold neighbours"},
        {"grid x = [0, 1]; u' = 0; boundary u[mask] = 0", "1:37: the model has no mask"},
        {"grid x = [0, 1]; u' = 0; periodic x; mask x < 1; ghost u[x-] = 0", "has no wall"},
        {"grid x = [0, 1]; u' = 0; periodic x; mask x < 1; ghost u[grid] = 0", "there is no wall"},
        {"grid x = [0, 1]; u' = 0; ghost u[x] = 0; ghost u[grid, x] = 1", "already has a"},
        {"grid x = [0, 1], y = [0, 1]; u' = 0; ghost u[x, y] = 0", "names one axis"},
        {"grid x = [0, 1]; u' = 0; mask x < 1; ghost u[mask-] = 0", "'mask' is not an axis"},
        {"grid x = [0, 1]; u' = 0; mask x < 1; ghost u[mask, ] = 0", "expected the form"},
        {"grid x = [0, 1]; u' = 0; mask u > 0", "a mask may depend on"},
        {"grid x = [0, 1]; 0 = laplacian(u)", "sees its own cell alone"},
        {"grid x = [0, 1]; u' = 0; network", "not both"},
        {"grid x = [0, 1]; u' = 0; periodic x; boundary u = 0", "there is no wall"},
        {"grid x = [0, 1]; u' = sum_all(u[j])", "belong to a network"},
        {"grid x = [0, 1]; u' = u(x+1)", "a neighbour is written u[x+1]"},
        {"u' = laplacian(u)", "this needs a grid"},
        {"u' = sum(u[j])", "this needs the statement: network"},
        {"u' = dt", "unknown name 'dt'"},
        {"network; u' = u[j]", "only inside sum()"},
        {"network; u' = sum_all(weight)", "sum_all() has no weights"},
        {"network; u' = random(u)", "a whole constant"},
        {"network; u' = 0; stop u < 0", "no stop condition"},
        {"network; u' = next(u)", "belongs in update rules"},
        {"next(u) = next(next(u))", "another next()"},
        {"next(u) = u; state v = 0; v' = 1", "rates or update rules"},
        {"next(u) = u; noise u = 1", "noise needs a rate equation"},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        (void)sprintf(text, "%s\nstate u = 0", cases[i][0]);
        expect_mistake(text, cases[i][1]);
    }
}

static void a_model_tells_its_features_and_keeps_its_own_names(void **state)
{
    stria_model *model = parse("grid r = [0, 1], z = [0, 1]; mask r < z; state u = r, v = 2\n"
                               "u' = u[r+1]/dr; v' = 0; noise v = 1");

    (void)state;
    assert_int_equal(stria_model_features(model),
                     STRIA_MODEL_GRID | STRIA_MODEL_MASK | STRIA_MODEL_NOISE);
    assert_string_equal(stria_model_name(model, STRIA_SYMBOL_AXIS, 1), "z");
    assert_true(isnan(stria_model_default(model, STRIA_SYMBOL_STATE, 0)));
    assert_true(stria_model_default(model, STRIA_SYMBOL_STATE, 1) == 2);
    assert_int_equal(
        stria_model_evaluate(context, model, 0, (double[]){0, 0}, NULL, NULL, NULL, NULL),
        STRIA_BAD_ARGUMENT);
    stria_model_destroy(model);

    model = parse("network; state u = 0; j = sum(u[j]); next(u) = j + sum_all(1)");
    assert_int_equal(stria_model_features(model), STRIA_MODEL_NETWORK | STRIA_MODEL_EDGES |
                                                      STRIA_MODEL_PAIRS | STRIA_MODEL_RULES);
    stria_model_destroy(model);
    assert_true(rate_of(parse("state x = 1; grid = 1; mask = 2; next = 3; noise = 4; dt = 5\n"
                              "x' = grid + mask + next + noise + dt")) == 15);
}

static void limits_are_stated_and_long_chains_are_not_nesting(void **state)
{
    int used = sprintf(text, "state x = 1; x' = ");

    (void)state;
    memset(text + used, '-', 100000);
    (void)sprintf(text + used + 100000, "x");
    expect_mistake(text, "may nest 200 deep");

    used = 0;
    for (int i = 0; i <= 2048; i++)
        used += sprintf(text + used, "state x%d = 1\n", i);
    expect_mistake(text, "2049:7: a model may have 2048 states");

    used = sprintf(text, "state x = 1; x' = f0(x); f60(u) = u\n");
    for (int i = 0; i < 60; i++)
        used += sprintf(text + used, "f%d(u) = f%d(u) + f%d(u)\n", i, i + 1, i + 1);
    expect_mistake(text, "written out, its calls pass");

    used = sprintf(text, "state x = 1; x' = a0; a50000 = x\n");
    for (int i = 0; i < 50000; i++)
        used += sprintf(text + used, "a%d = a%d + 1\n", i, i + 1);
    assert_true(rate_of(parse(text)) == 50001);
}

/* The references are the two power series, summed in long double. */
static void exprel_and_its_derivative_are_accurate_near_zero(void **state)
{
    static const double points[] = {0, 1e-300, -1e-17, 1e-8, -1e-4, 0.1, -0.999, 1, -1.001, 2.5};
    stria_model *model = parse("state x = 0; x' = exprel(x)");
    double rate = NAN;
    double slope = NAN;

    (void)state;
    for (int i = 0; i < COUNT_OF(points); i++) {
        long double term = 1;
        long double value = 0;
        long double derivative = 0;

        for (int k = 0; k < 60; k++) {
            value += term;
            derivative += term * (k + 1) / (k + 2);
            term *= (long double)points[i] / (k + 2);
        }
        assert_int_equal(
            stria_model_evaluate(context, model, 0, &points[i], NULL, &rate, &slope, NULL),
            STRIA_OK);
        if (!(fabsl(rate / value - 1) < 1e-15 && fabsl(slope / derivative - 1) < 1e-15))
            fail_msg("at %g they are %.17g and %.17g", points[i], rate, slope);
    }
    stria_model_destroy(model);
    assert_true(rate_of(parse("state x = 1; x' = 1/exprel(x/0) + exprel(-x/0)")) == 0);
    assert_true(rate_of(parse("state x = -2000; x' = exprel(x)")) == 1.0 / 2000);
}

/* These forms of Hill's and Arrhenius's laws are flat at zero, where c starts or ends. */
static void a_finite_rate_that_divides_by_zero_has_a_derivative(void **state)
{
    static const char *const rates[] = {"1/(1 + (2/c)^3)", "1/(1 + 4/c^2.5)", "exp(-1/c)"};

    (void)state;
    for (int i = 0; i < COUNT_OF(rates); i++) {
        const double y[2] = {0, 0};
        double rate[2];
        double jacobian[4];

        (void)sprintf(text, "state c = %d, y = 0; c' = %d - c; y' = %s - 2*y", i % 2, 1 - i % 2,
                      rates[i]);

        stria_model *model = parse(text);
        assert_int_equal(stria_model_evaluate(context, model, 0, y, NULL, rate, jacobian, NULL),
                         STRIA_OK);
        assert_true(jacobian[0] == -1 && jacobian[1] == 0 && jacobian[2] == 0 && jacobian[3] == -2);
        stria_model_destroy(model);
    }
}

static void a_file_may_be_utf16(void **state)
{
    static const char source[] = "state x = 2\r\nx' = x*t\r\n";
    char path[] = "/tmp/stria-model-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "wb");
    stria_model *model = NULL;

    (void)state;
    (void)fputs("\xFF\xFE", file);
    for (const char *c = source; *c; c++)
        (void)fprintf(file, "%c%c", *c, 0);
    assert_int_equal(fclose(file), 0);

    const stria_status status = stria_model_read(context, path, &model);
    assert_int_equal(unlink(path), 0);
    if (status == STRIA_BAD_FILE && strstr(stria_message(context), "needs the ICU library"))
        skip();
    assert_int_equal(status, STRIA_OK);
    assert_true(rate_of(model) == 10);
    assert_int_equal(stria_model_read(context, path, &model), STRIA_BAD_FILE);
}

static int random_below(int bound)
{
    static uint64_t seed = 1;

    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)bound);
}

/* Each @ is another expression, and the forms keep every function inside its domain. */
static char *write_random(char *to, int depth)
{
    static const char *const leaves[] = {"x", "y", "t", "k", "0.7"};
    static const char *const forms[] = {"(@ + @)",
                                        "(@ - @)",
                                        "(@*@)",
                                        "(@/(2 + sin(@)))",
                                        "(-@)",
                                        "(@)^3",
                                        "(2 + cos(@))^sin(@)",
                                        "(@ < @ ? @ : @)",
                                        "min(@, @)",
                                        "max(@, @)",
                                        "abs(@)",
                                        "(sign(@)*floor(@) + ceil(@))",
                                        "mod(@, 2 + sin(@))",
                                        "sqrt(1 + (@)^2)",
                                        "cbrt(2 + sin(@))",
                                        "hypot(@, 2 + sin(@))",
                                        "exp(sin(@))",
                                        "expm1(cos(@))",
                                        "exprel(3*cos(@))",
                                        "log(2 + sin(@))",
                                        "log1p((@)^2)",
                                        "log2(2 + sin(@))",
                                        "log10(2 + sin(@))",
                                        "tan(sin(@))",
                                        "asin(sin(@)/2)",
                                        "acos(sin(@)/2)",
                                        "atan(@)",
                                        "atan2(@, 2 + sin(@))",
                                        "sinh(sin(@))",
                                        "cosh(sin(@))",
                                        "tanh(@)",
                                        "asinh(@)",
                                        "acosh(3 + sin(@))",
                                        "atanh(sin(@)/2)",
                                        "erf(@)",
                                        "erfc(@)"};
    const char *form =
        depth ? forms[random_below(COUNT_OF(forms))] : leaves[random_below(COUNT_OF(leaves))];

    for (; *form; form++)
        if (*form == '@')
            to = write_random(to, random_below(depth));
        else
            *to++ = *form;
    *to = '\0';
    return to;
}

/* The point is x, y and t. */
static void evaluate_at(const stria_model *model, const double point[3], double *rates,
                        double *slopes)
{
    assert_int_equal(stria_model_evaluate(context, model, point[2], point, NULL, rates, slopes,
                                          slopes ? slopes + 4 : NULL),
                     STRIA_OK);
}

static void derivatives_match_finite_differences(void **state)
{
    const double h = 1e-6;

    (void)state;
    for (int round = 0; round < 3000; round++) {
        char *end = write_random(stpcpy(text, "param k = 1.3; state x = 0, y = 0; x' = "), 4);
        write_random(stpcpy(end, "; y' = "), 2);

        stria_model *model = parse(text);
        double point[3];
        double slopes[6];
        for (int j = 0; j < 3; j++)
            point[j] = random_below(1 << 30) / 0x1p28 - 2;
        evaluate_at(model, point, NULL, slopes);
        for (int j = 0; j < 6; j++) {
            const int i = j < 4 ? j / 2 : j - 4;
            double *moved = &point[j < 4 ? j % 2 : 2];
            double above[2];
            double below[2];

            *moved += h;
            evaluate_at(model, point, above, NULL);
            *moved -= 2 * h;
            evaluate_at(model, point, below, NULL);
            *moved += h;

            const double difference = (above[i] - below[i]) / (2 * h);
            if (!(fabs(slopes[j] - difference) < 1e-6 * (1 + fabs(difference) + fabs(above[i]))))
                fail_msg("derivative %d of %s is %g, not %g", j, text, slopes[j], difference);
        }
        stria_model_destroy(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_mean_what_they_do_in_print),
        cmocka_unit_test(mistakes_have_a_line_a_column_and_a_caret),
        cmocka_unit_test(mistakes_of_coupled_cells_are_named),
        cmocka_unit_test(a_model_tells_its_features_and_keeps_its_own_names),
        cmocka_unit_test(limits_are_stated_and_long_chains_are_not_nesting),
        cmocka_unit_test(exprel_and_its_derivative_are_accurate_near_zero),
        cmocka_unit_test(a_finite_rate_that_divides_by_zero_has_a_derivative),
        cmocka_unit_test(a_file_may_be_utf16),
        cmocka_unit_test(derivatives_match_finite_differences),
    };

    context = stria_create();

    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    stria_destroy(context);
    return failures;
}
