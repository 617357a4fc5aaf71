/* Running a checked solve, and holding its report against the truth. */
#ifndef STRIA_TESTS_SOLVING_H
#define STRIA_TESTS_SOLVING_H

#include "solve/truth.h"
#include "support/support.h"

typedef struct outcome {
    stria_status status;
    stria_report report;
    view x;
    char message[MESSAGE_SIZE];
} outcome;

void use_precision(stria_precision precision);

/* Whether a call that returned `status` has stored an answer. */
bool has_answer(stria_status status);

/* stria_solve() and stria_factors_solve() on copies in random layouts and places. They expect the
 * inputs to stay intact, and x too unless there is an answer. */
outcome solve(view a, view b);
outcome solve_with(stria_factors *factors, stria_operation operation, view b);

/* What comes before and after the call in those two. */
typedef struct solve_sides {
    view given, old;
    array b, x;
} solve_sides;

solve_sides make_sides(view b);
void finish_solve(outcome *got, const solve_sides *s);

/* A X rounded to A's type, for a random X. */
view right_sides_for(view a, int64_t count);

/* Multiplies each row, or each column of a transposed view, by 2^k for a random |k| <= spread. */
void scale_rows(view a, int spread);

bool expect_outcome(const outcome *got, stria_status wanted);
void expect_outcome_message(const outcome *got, const char *part);

/* Expects the backward error to be at working precision, and to be what the report says. */
void expect_stable(view a, view b, const outcome *got);

/* The same, and a forward error within the report's bound. Returns that error. */
double expect_bounded(view a, view b, const outcome *got);

/* Expects `got` within a factor of `wanted`, either way. */
void expect_ratio(const char *what, double got, double wanted, double factor);

void expect_determinant(const stria_report *report, scalar sign, double log_abs, double limit);

#endif
