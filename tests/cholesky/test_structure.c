/* Checked solves of definite and triangular systems in core, whether found or stated to be so. */
#include "cholesky/checks.h"

static void use_structure(stria_structure structure, stria_precision precision, bool skip_condition)
{
    stria_options options = rig.options;

    options.structure = structure;
    options.precision = precision;
    options.skip_condition = skip_condition;
    describe(", structure %d, precision %d", structure, precision);
    use_options(options);
}

static void expect_note(const outcome *got, const char *words)
{
    expect(words[0] ? strstr(got->report.fallback, words) != NULL : !got->report.fallback[0],
           "the fallback is \"%s\"", got->report.fallback);
}

static void check_method(const char *method, view a, view given, const char *note)
{
    const view b = right_sides_for(a, 2);
    const outcome got = solve(given, b);

    expect_solved_by(method, a, STRIA_PLAIN, b, &got);
    expect_note(&got, note);
}

static void definite_matrices_are_found_or_read_from_one_triangle(void **state)
{
    static const int64_t sizes[] = {2, 9, 70, 150};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            begin_case("definite %s n %" PRId64, type_name(type), sizes[s]);
            const view a = definite_matrix(type, sizes[s], 30);

            scale_symmetrically(a, (s + (int)type) % 2 * 3);
            check_method("Cholesky", a, a, "");
            use_structure(STRIA_STRUCTURE_DEFINITE, STRIA_PRECISION_AUTO, false);
            check_method("Cholesky", a, triangle_of(a, STRIA_LOWER, NAN), "");
            use_structure(STRIA_STRUCTURE_GENERAL, STRIA_PRECISION_AUTO, false);
            check_method("LU", a, a, "");
        }
}

static void triangular_matrices_are_found_or_read_from_one_triangle(void **state)
{
    (void)state;
    for (int variant = 0; variant < 16; variant++) {
        const stria_triangle half = variant / 4 % 2 ? STRIA_UPPER : STRIA_LOWER;

        begin_case("triangle %d", variant);
        const view a = triangular_matrix(FIRST_TYPE + variant % 4, variant < 8 ? 3 : 90, half);
        check_method("triangular", a, a, "");
        use_structure(half ? STRIA_STRUCTURE_UPPER : STRIA_STRUCTURE_LOWER, STRIA_PRECISION_AUTO,
                      false);
        check_method("triangular", a, triangle_of(a, half, NAN), "");
    }
}

/* Each keeps the norms of its rows and columns equal, or nearly so. */
static void a_matrix_that_is_almost_hermitian_or_triangular_is_general(void **state)
{
    (void)state;
    for (int flaw = 0; flaw < 5; flaw++) {
        begin_case("flaw %d", flaw);
        view a = quick_definite_matrix(flaw < 2 ? STRIA_DOUBLE : STRIA_COMPLEX_DOUBLE, 40);

        if (flaw == 0)
            put(a, 31, 7, nextafter(creal(get(a, 31, 7)), 2));
        if (flaw == 1)
            put(a, 31, 7, -get(a, 31, 7));
        if (flaw == 2)
            put(a, 31, 7, get(a, 7, 31));
        if (flaw == 3)
            put(a, 5, 5, get(a, 5, 5) + 1e-20 * I);
        if (flaw == 4) {
            a = triangle_of(a, STRIA_LOWER, 0);
            put(a, 7, 31, 1e-300);
        }
        check_method("LU", a, a, "");
    }
}

static void an_indefinite_matrix_goes_on_to_lu_or_is_reported(void **state)
{
    (void)state;
    for (int variant = 0; variant < 8; variant++) {
        const stria_type type = FIRST_TYPE + variant % 4;
        const stria_precision precision =
            variant < 4 || is_single(type) ? STRIA_PRECISION_FULL : STRIA_PRECISION_MIXED;

        begin_case("indefinite %d", variant);
        const view a = quick_definite_matrix(type, 60);
        put(a, 40, 40, 1e-20);
        put(a, 50, 40, 20);
        put(a, 40, 50, 20);
        use_structure(STRIA_STRUCTURE_AUTO, precision, false);
        check_method(precision == STRIA_PRECISION_MIXED ? "float LU" : "LU", a, a,
                     "not positive definite");

        use_structure(STRIA_STRUCTURE_DEFINITE, precision, false);
        const outcome got = solve(a, right_sides_for(a, 1));
        expect_outcome(&got, STRIA_NOT_DEFINITE);
        expect_outcome_message(&got, "column 41");
        expect(got.report.zero_pivot == 41 && isnan(got.report.log_abs_det), "the report is wrong");
    }
}

/* Rounding can leave Cholesky a small positive pivot where the exact one is zero. */
static void a_semidefinite_matrix_is_singular(void **state)
{
    (void)state;
    for (int c = 1; c < 40; c++) {
        begin_case("all entries %d", c);
        const view a = from_rows(c % 3 ? STRIA_DOUBLE : STRIA_FLOAT, 2, 2, (double[]){c, c, c, c});
        stria_options general = rig.options;

        general.structure = STRIA_STRUCTURE_GENERAL;
        general.skip_condition = c % 2;
        use_options(general);
        const stria_status of_lu = solve(a, right_sides_for(a, 1)).status;

        use_structure(STRIA_STRUCTURE_AUTO, STRIA_PRECISION_AUTO, c % 2);
        const outcome got = solve(a, right_sides_for(a, 1));
        expect_outcome(&got, of_lu);
        expect_note(&got, "Cholesky given up");
    }
}

static void a_zero_on_the_diagonal_of_a_triangle_is_named(void **state)
{
    (void)state;
    begin_case("singular triangle");
    const view a = triangular_matrix(STRIA_DOUBLE, 30, STRIA_LOWER);
    put(a, 11, 11, 0);

    const outcome got = solve(a, random_matrix(STRIA_DOUBLE, 30, 1));
    expect_outcome(&got, STRIA_SINGULAR);
    assert_int_equal(got.report.zero_pivot, 12);
}

static void a_stated_structure_is_checked_like_any_matrix(void **state)
{
    (void)state;
    begin_case("NaN, and a condition of 1e17");
    const view a = quick_definite_matrix(STRIA_DOUBLE, 30);
    const view t = identity(STRIA_DOUBLE, 70);

    put(a, 20, 3, NAN);
    use_structure(STRIA_STRUCTURE_DEFINITE, STRIA_PRECISION_AUTO, false);
    outcome got = solve(a, random_matrix(STRIA_DOUBLE, 30, 1));
    expect_outcome(&got, STRIA_NON_FINITE);
    expect_outcome_message(&got, "row 21, column 4");

    for (int64_t j = 0; j < t.cols; j++)
        for (int64_t i = 0; i < j; i++)
            put(t, i, j, -1);
    use_structure(STRIA_STRUCTURE_UPPER, STRIA_PRECISION_AUTO, false);
    got = solve(t, random_matrix(STRIA_DOUBLE, 70, 1));
    expect_outcome(&got, STRIA_ILL_CONDITIONED);
}

static void any_scale_of_a_definite_matrix_is_solved(void **state)
{
    static const double scales[] = {0x1p-1000, 0x1p-300, 0x1p300, 0x1p1010};

    (void)state;
    for (int s = 0; s < 2 * COUNT_OF(scales); s++) {
        begin_case("scale %g", scales[s / 2]);
        const view a = quick_definite_matrix(STRIA_DOUBLE, 40);

        scale_by(a, scales[s / 2]);
        use_structure(STRIA_STRUCTURE_AUTO, s % 2 ? STRIA_PRECISION_MIXED : STRIA_PRECISION_FULL,
                      false);
        const view b = right_sides_for(a, 1);
        const outcome got = solve(a, b);
        if (expect_outcome(&got, STRIA_OK))
            expect_stable(a, b, &got);
        expect(strstr(got.report.method, "Cholesky") && got.report.equilibrated, "the method is %s",
               got.report.method);
    }
}

static void mixed_precision_refines_or_takes_full_cholesky_factors(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        const int64_t n = rig.real_gpu && !rig.small && variant < 2 ? 1300 : 120;
        const stria_type type = variant % 2 ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
        stria_options options = rig.options;

        begin_case("mixed %d", variant);
        const view a =
            variant < 2 ? quick_definite_matrix(type, n) : definite_matrix(type, n, 1e11);
        const view b = right_sides_for(a, 1);
        options.precision = STRIA_PRECISION_MIXED;
        options.stripe_width = n > 1000 ? 512 : 0;
        use_options(options);

        const outcome got = solve(a, b);
        if (expect_outcome(&got, STRIA_OK))
            expect_stable(a, b, &got);
        expect(strstr(got.report.method, variant < 2 ? "float Cholesky" : "double Cholesky") !=
                   NULL,
               "the method is %s", got.report.method);
        expect_note(&got, variant < 2 ? "" : "mixed precision given up");
    }
}

static void check_handle(const char *method, view a, view given)
{
    const array matrix = make_array("a", given, random_layout());
    const array inverse =
        make_array("inverse", zeros(a.type, a.rows, a.cols), device_layout(random_below(2)));
    stria_factors *factors = NULL;

    if (!expect_status(stria_factorize(rig.context, matrix.given, &factors, NULL), STRIA_OK))
        return;
    for (stria_operation operation = 0; operation <= STRIA_CONJUGATE_TRANSPOSE; operation++) {
        const view b = right_sides_for(operated(a, operation), 1);
        const outcome got = solve_with(factors, operation, b);

        expect_solved_by(method, a, operation, b, &got);
    }
    expect_status(stria_factors_inverse(factors, inverse.given, NULL), STRIA_OK);
    expect_solution_of(a, read_back(&inverse), identity(a.type, a.rows));
    if (strcmp(method, "Cholesky") == 0)
        expect_factor_in(factors, a);
    else
        expect_status(stria_get_cholesky_factor(factors, inverse.given), STRIA_NOT_DEFINITE);
    stria_factors_destroy(factors);
}

static void a_handle_solves_inverts_and_gives_its_factor(void **state)
{
    (void)state;
    for (int variant = 0; variant < 8; variant++) {
        const stria_type type = FIRST_TYPE + variant % 4;
        const int64_t n = variant == 1 || variant == 7 ? 270 : 50;
        const bool stated = variant >= 4;

        begin_case("handle %d", variant);
        const view a = quick_definite_matrix(type, n);
        const view t = triangular_matrix(type, n, STRIA_UPPER);
        scale_symmetrically(a, 3);
        use_structure(stated ? STRIA_STRUCTURE_DEFINITE : STRIA_STRUCTURE_AUTO,
                      variant == 5 ? STRIA_PRECISION_MIXED : STRIA_PRECISION_AUTO, false);
        check_handle("Cholesky", a, stated ? triangle_of(a, STRIA_LOWER, NAN) : a);
        use_structure(stated ? STRIA_STRUCTURE_UPPER : STRIA_STRUCTURE_AUTO, STRIA_PRECISION_AUTO,
                      false);
        check_handle("triangular", t, stated ? triangle_of(t, STRIA_UPPER, NAN) : t);
    }
}

static void a_positive_diagonal_matrix_has_a_factor_too(void **state)
{
    stria_factors *factors = NULL;

    (void)state;
    begin_case("diagonal");
    const view a = from_rows(STRIA_DOUBLE, 3, 3, (double[]){2, 0, 0, 0, 3e4, 0, 0, 0, 5});
    const view b = right_sides_for(a, 1);

    check_method("triangular", a, a, "");
    assert_int_equal(stria_factorize(rig.context, a, &factors, NULL), STRIA_OK);
    expect_factor_in(factors, a);

    const outcome got = solve_with(factors, STRIA_PLAIN, b);
    expect_solved_by("Cholesky", a, STRIA_PLAIN, b, &got);
    stria_factors_destroy(factors);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definite_matrices_are_found_or_read_from_one_triangle),
        cmocka_unit_test(triangular_matrices_are_found_or_read_from_one_triangle),
        cmocka_unit_test(a_matrix_that_is_almost_hermitian_or_triangular_is_general),
        cmocka_unit_test(an_indefinite_matrix_goes_on_to_lu_or_is_reported),
        cmocka_unit_test(a_semidefinite_matrix_is_singular),
        cmocka_unit_test(a_zero_on_the_diagonal_of_a_triangle_is_named),
        cmocka_unit_test(a_stated_structure_is_checked_like_any_matrix),
        cmocka_unit_test(any_scale_of_a_definite_matrix_is_solved),
        cmocka_unit_test(mixed_precision_refines_or_takes_full_cholesky_factors),
        cmocka_unit_test(a_handle_solves_inverts_and_gives_its_factor),
        cmocka_unit_test(a_positive_diagonal_matrix_has_a_factor_too),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
