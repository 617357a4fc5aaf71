#include "solve/solving.h"

#include <stdio.h>

void use_precision(stria_precision precision)
{
    stria_options options = rig.options;

    options.precision = precision;
    describe("%s", precision == STRIA_PRECISION_MIXED ? ", mixed" : "");
    use_options(options);
}

bool has_answer(stria_status status)
{
    return status == STRIA_OK || status == STRIA_ILL_CONDITIONED || status == STRIA_INACCURATE;
}

solve_sides make_sides(view b)
{
    solve_sides s = {.given = b, .old = random_matrix(b.type, b.rows, b.cols)};

    s.b = make_array("b", b, random_layout());
    s.x = make_array("x", s.old, random_layout());
    return s;
}

void finish_solve(outcome *got, const solve_sides *s)
{
    (void)snprintf(got->message, sizeof got->message, "%s", stria_message(rig.context));
    expect(got->report.status == got->status, "the report's status is %d", got->report.status);
    expect((got->status == STRIA_OK) == !got->message[0], "%s comes with the message \"%s\"",
           stria_status_name(got->status), got->message);
    expect_holds(&s->b, s->given);
    got->x = read_back(&s->x);
    if (!has_answer(got->status))
        expect_equal("x, with no answer", got->x, s->old);
}

outcome solve(view a, view b)
{
    const array matrix = make_array("a", a, random_layout());
    const solve_sides s = make_sides(b);
    outcome got = {.report.size = sizeof got.report};

    got.status = stria_solve(rig.context, matrix.given, s.b.given, s.x.given, &got.report);
    finish_solve(&got, &s);
    expect_holds(&matrix, a);
    return got;
}

outcome solve_with(stria_factors *factors, stria_operation operation, view b)
{
    const solve_sides s = make_sides(b);
    outcome got = {.report.size = sizeof got.report};

    describe(", operation %d", operation);
    got.status = stria_factors_solve(factors, operation, s.b.given, s.x.given, &got.report);
    finish_solve(&got, &s);
    return got;
}

view right_sides_for(view a, int64_t count)
{
    return converted(product(a, random_matrix(a.type, a.cols, count)), a.type);
}

void scale_rows(view a, int spread)
{
    for (int64_t i = 0; i < a.rows; i++)
        scale_by(rows(a, between(i, i + 1)), ldexp(1, (int)random_below(2 * spread + 1) - spread));
}

bool expect_outcome(const outcome *got, stria_status wanted)
{
    const stria_report *r = &got->report;

    return expect(got->status == wanted,
                  "status %s, not %s: \"%s\" (%s; %s; backward error %.2g, forward %.2g, rcond "
                  "%.2g, %" PRId64 " steps)",
                  stria_status_name(got->status), stria_status_name(wanted), got->message,
                  r->method, r->fallback, r->backward_error, r->forward_error, r->rcond,
                  r->refinement_steps);
}

void expect_outcome_message(const outcome *got, const char *part)
{
    expect(strstr(got->message, part) != NULL, "the message \"%s\" lacks \"%s\"", got->message,
           part);
}

void expect_stable(view a, view b, const outcome *got)
{
    const double error = true_backward_error(a, got->x, b);

    expect_below("the true backward error", error, RESIDUAL_LIMIT * roundoff(a.type));
    /* The solver's own residual has rounding errors. */
    expect_below("the error in the reported backward error",
                 fabs(got->report.backward_error - error), 8 * roundoff(a.type));
}

double expect_bounded(view a, view b, const outcome *got)
{
    const double error = true_forward_error(got->x, exact_solution(a, b));

    expect_stable(a, b, got);
    expect(error <= got->report.forward_error, "the forward error %.3g exceeds its bound %.3g",
           error, got->report.forward_error);
    return error;
}

void expect_ratio(const char *what, double got, double wanted, double factor)
{
    expect(got / factor < wanted && wanted / factor < got,
           "%s is %.6g, not within a factor of %g of %.6g", what, got, factor, wanted);
}

void expect_determinant(const stria_report *report, scalar sign, double log_abs, double limit)
{
    expect_below("the error in the determinant's sign",
                 modulus(scalar_of(report->det_sign[0], report->det_sign[1]) - sign), limit);
    expect_below("the error in log |det|", fabs(report->log_abs_det - log_abs), limit);
}
