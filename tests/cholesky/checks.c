#include "cholesky/checks.h"

void expect_solved_by(const char *method, view a, stria_operation operation, view b,
                      const outcome *got)
{
    const lapack_figures truth = figures_of(a);

    if (!expect_outcome(got, STRIA_OK))
        return;
    expect(strstr(got->report.method, method) != NULL, "the method is %s", got->report.method);
    if (got->report.residual_checked)
        expect_bounded(operated(a, operation), b, got);
    else
        expect_solution_of(operated(a, operation), got->x, b);
    if (got->report.precision == STRIA_PRECISION_FULL)
        expect_determinant(&got->report, truth.det_sign, truth.log_abs_det,
                           100 * (double)a.rows * roundoff(a.type));
    expect_ratio("rcond", got->report.rcond, truth.rcond, 4);
}

void expect_factor_in(stria_factors *factors, view a)
{
    const array l = make_array("l", random_matrix(a.type, a.rows, a.cols), random_layout());

    if (expect_status(stria_get_cholesky_factor(factors, l.given), STRIA_OK)) {
        const view got = read_back(&l);

        expect_equal("the zeros of L", got, triangle_of(got, STRIA_LOWER, 0));
        expect_cholesky_factor(a, got);
    }
}
