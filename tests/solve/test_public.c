/* Public matrices against the figures that SciPy gives for them, in matrices/EXPECTED.tsv. */
#include "solve/solving.h"
#include "stria/io.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_FIELDS = 16, LINE_SIZE = 1024 };

/* The columns of the two tables. */
enum {
    NAME,
    SIZE,
    SYMMETRY = 3,
    NORM,
    RCOND,
    SIGN,
    LOG_DET,
    SINGULAR,
    FORWARD = 10,
    RCOND_SCALED,
    SPREAD
};
enum { MATRIX_NAME = 1, SUM_OF_X = 4, NORM_OF_X };

typedef struct record {
    const char *fields[MOST_FIELDS];
} record;

/* A real number, or a+bi. */
static scalar number_in(const record *r, int field)
{
    char *end = NULL;
    const double re = strtod(r->fields[field], &end);

    return scalar_of(re, strtod(end, NULL));
}

static double real_in(const record *r, int field)
{
    return creal(number_in(r, field));
}

static void for_each_record(const char *table, void (*check)(const record *r))
{
    FILE *file = fopen(table, "r");
    char line[LINE_SIZE];
    int count = 0;

    if (!file || rig.small) {
        print_message("%s is absent, or too large for this run\n", table);
        if (file)
            (void)fclose(file);
        skip();
        return;
    }
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        record r;

        for (int i = 0; i < MOST_FIELDS; i++)
            r.fields[i] = rest ? strsep(&rest, "\t\n") : "";
        if (count++ > 0)
            check(&r);
    }
    (void)fclose(file);
    assert_true(count > 1);
}

static view read_matrix(const char *folder, const char *name)
{
    char path[2 * LINE_SIZE];
    view stored = {0};

    (void)snprintf(path, sizeof path, "%s/%s/%s", STRIA_TEST_DATA, folder, name);
    if (!expect_status(stria_read_matrix(rig.context, path, 0, &stored), STRIA_OK))
        fail();

    const view a = converted(stored, wide_type(stored.type));
    free(stored.data);
    return a;
}

/* The table has 12 decimals of a sign and 15 digits of a logarithm. Its spread comes from factoring
 * the transpose, which says nothing of a symmetric matrix: there one rounding is allowed for. */
static double determinant_limit(const record *r)
{
    const double spread = strcmp(r->fields[SYMMETRY], "general") == 0
                              ? RESIDUAL_LIMIT * real_in(r, SPREAD)
                              : roundoff(STRIA_DOUBLE) / real_in(r, RCOND_SCALED);

    return spread + real_in(r, SPREAD) + 1e-14 * fabs(real_in(r, LOG_DET)) + 1e-11;
}

static void expect_figures(const record *r, const outcome *got, view ones)
{
    const stria_report *report = &got->report;

    expect_ratio("rcond", report->rcond, real_in(r, RCOND), 3);
    if (report->equilibrated) /* which powers of two are chosen moves this one */
        expect_ratio("rcond after scaling", report->rcond_equilibrated, real_in(r, RCOND_SCALED),
                     10);

    /* b was rounded, and that moves the solution from the ones as far as it moves LAPACK's. */
    const double error = true_forward_error(got->x, ones);
    expect_below("the forward error", error, 30 * real_in(r, FORWARD));
    expect_below("the forward error, against its bound,", error, report->forward_error);

    if (report->precision == STRIA_PRECISION_FULL)
        expect_determinant(report, number_in(r, SIGN), real_in(r, LOG_DET), determinant_limit(r));
}

static void check_matrix_in(const record *r, stria_precision precision)
{
    /* The checking back end's tiny blocks make large matrices slow. */
    const int64_t n = (int64_t)real_in(r, SIZE);
    if (too_large(n * n) || (rig.checker && n > 1000))
        return;
    begin_case("%s", r->fields[NAME]);
    use_precision(precision);

    const view a = read_matrix("matrices", r->fields[NAME]);
    const view ones = zeros(a.type, a.rows, 1);
    for (int64_t i = 0; i < a.rows; i++)
        put(ones, i, 0, 1);
    const view b = product(a, ones);
    outcome got = {.report.size = sizeof got.report, .x = zeros(a.type, a.rows, 1)};

    assert_int_equal(a.rows, n);
    expect_ratio("the 1-norm", norm_one(a), real_in(r, NORM), 1 + 1e-12);
    got.status = stria_solve(rig.context, a, b, got.x, &got.report);
    if (strcmp(r->fields[SINGULAR], "yes") == 0) {
        /* Whether a pivot cancels exactly depends on the order of the roundings before it. */
        if (got.status != STRIA_ILL_CONDITIONED)
            expect_status(got.status, STRIA_SINGULAR);
        expect_below("rcond", got.report.rcond, roundoff(a.type));
    } else if (expect_status(got.status, STRIA_OK)) {
        expect_stable(a, b, &got);
        expect_figures(r, &got, ones);
    }
}

static void check_in_both_precisions(const record *r)
{
    check_matrix_in(r, STRIA_PRECISION_FULL);
    check_matrix_in(r, STRIA_PRECISION_MIXED);
}

static void public_matrices_give_the_expected_figures(void **state)
{
    (void)state;
    for_each_record(STRIA_TEST_DATA "/matrices/EXPECTED.tsv", check_in_both_precisions);
}

static void check_right_side_in(const record *r)
{
    begin_case("%s", r->fields[NAME]);
    const view a = read_matrix("matrices", r->fields[MATRIX_NAME]);
    const view x = read_matrix("matrices/rhs", r->fields[NAME]);
    double sum = 0;
    double squares = 0;

    expect_status(stria_solve(rig.context, a, x, x, NULL), STRIA_OK);
    for (int64_t i = 0; i < x.rows; i++) {
        sum += creal(get(x, i, 0));
        squares += pow(modulus(get(x, i, 0)), 2);
    }
    expect_ratio("the sum of x", sum, real_in(r, SUM_OF_X), 1 + 1e-8);
    expect_ratio("the norm of x", sqrt(squares), real_in(r, NORM_OF_X), 1 + 1e-8);
}

static void published_right_hand_sides_give_the_expected_solutions(void **state)
{
    (void)state;
    if (rig.checker || rig.sanitized)
        skip();
    for_each_record(STRIA_TEST_DATA "/matrices/rhs/EXPECTED.tsv", check_right_side_in);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(public_matrices_give_the_expected_figures),
        cmocka_unit_test(published_right_hand_sides_give_the_expected_solutions),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
