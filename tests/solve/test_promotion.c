/* Solves whose A and B have different types. */
#include "solve/solving.h"

static solve_sides sides_for(view b, stria_type answer)
{
    solve_sides s = {.given = b, .old = random_matrix(answer, b.rows, b.cols)};

    s.b = make_array("b", b, random_layout());
    s.x = make_array("x", s.old, random_layout());
    return s;
}

static outcome solve_into(stria_factors *factors, view a, view b, stria_type answer)
{
    const array matrix = make_array("a", a, random_layout());
    const solve_sides s = sides_for(b, answer);
    outcome got = {.report.size = sizeof got.report};

    got.status = factors
                     ? stria_factors_solve(factors, STRIA_PLAIN, s.b.given, s.x.given, &got.report)
                     : stria_solve(rig.context, matrix.given, s.b.given, s.x.given, &got.report);
    finish_solve(&got, &s);
    expect_holds(&matrix, a);
    return got;
}

static void expect_answer(view a, view b, const outcome *got)
{
    const stria_type type = got->x.type;

    if (!expect_outcome(got, STRIA_OK))
        return;
    assert_int_equal(got->report.right_hand_sides, b.cols);
    expect_below("the forward error",
                 true_forward_error(got->x, exact_solution(converted(a, type), converted(b, type))),
                 got->report.forward_error);
    expect_solution_of(converted(a, type), got->x, converted(b, type));
    expect(is_complex(a.type) == (strstr(got->report.method, "complex") != NULL),
           "the method is %s", got->report.method);
}

static void promotion_keeps_precision_and_imaginary_parts(void **state)
{
    const stria_promotion widened = stria_promote(STRIA_FLOAT, STRIA_COMPLEX_DOUBLE);
    const stria_promotion kept = stria_promote(STRIA_COMPLEX_FLOAT, STRIA_FLOAT);

    (void)state;
    assert_int_equal(widened.matrix, STRIA_DOUBLE);
    assert_int_equal(widened.answer, STRIA_COMPLEX_DOUBLE);
    assert_int_equal(widened.answer_from_factors, STRIA_COMPLEX_FLOAT);
    assert_int_equal(kept.matrix, STRIA_COMPLEX_FLOAT);
    assert_int_equal(kept.answer, STRIA_COMPLEX_FLOAT);
}

static void check_pair(stria_type a_type, stria_type b_type, int64_t n, int64_t nrhs)
{
    const stria_promotion types = stria_promote(a_type, b_type);
    stria_factors *factors = NULL;

    begin_case("%s with %s, %" PRId64 " x %" PRId64, type_name(a_type), type_name(b_type), n, nrhs);

    const view a = dominant_matrix(a_type, n, n);
    const view b = random_matrix(b_type, n, nrhs);
    outcome got = solve_into(NULL, a, b, types.answer);
    expect_answer(a, b, &got);
    expect_status(stria_factorize(rig.context, a, &factors, NULL), STRIA_OK);
    got = solve_into(factors, a, b, types.answer_from_factors);
    expect_answer(a, b, &got);
    stria_factors_destroy(factors);
}

static void every_pair_of_types_is_solved(void **state)
{
    (void)state;
    for (stria_type a = FIRST_TYPE; a <= LAST_TYPE; a++)
        for (stria_type b = FIRST_TYPE; b <= LAST_TYPE; b++)
            for (int64_t nrhs = 1; nrhs <= 5; nrhs += 2)
                check_pair(a, b, 3 + random_below(rig.small ? 9 : 60), nrhs);
}

static void faults_of_b_are_named_by_its_own_columns(void **state)
{
    stria_factors *factors = NULL;

    (void)state;
    begin_case("faults");

    const view a = identity(STRIA_FLOAT, 3);
    const view b = random_matrix(STRIA_COMPLEX_DOUBLE, 3, 2);
    expect_status(stria_factorize(rig.context, a, &factors, NULL), STRIA_OK);

    outcome got = solve_into(factors, a, b, STRIA_FLOAT);
    expect_outcome_message(&got, "x is float, but the answer is complex float");
    for (int repeat = 0; repeat < 4; repeat++) { /* in several layouts and places */
        put(b, 2, 1, scalar_of(1, NAN));
        got = solve_into(factors, a, b, STRIA_COMPLEX_FLOAT);
        expect_outcome(&got, STRIA_NON_FINITE);
        expect_outcome_message(&got, "b has NaN at row 3, column 2");

        put(b, 2, 1, scalar_of(1, 1e60));
        got = solve_into(factors, a, b, STRIA_COMPLEX_FLOAT);
        expect_outcome(&got, STRIA_BAD_ARGUMENT);
        expect_outcome_message(&got, "right-hand side 2 has entries too large");
    }
    stria_factors_destroy(factors);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(promotion_keeps_precision_and_imaginary_parts),
        cmocka_unit_test(every_pair_of_types_is_solved),
        cmocka_unit_test(faults_of_b_are_named_by_its_own_columns),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
