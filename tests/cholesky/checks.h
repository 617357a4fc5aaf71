/* What a checked solve that uses the structure of its matrix must give. */
#ifndef STRIA_TESTS_CHOLESKY_CHECKS_H
#define STRIA_TESTS_CHOLESKY_CHECKS_H

#include "cholesky/definite.h"
#include "solve/solving.h"

/* Expects an answer by that method that is within its bound, and the determinant of A. */
void expect_solved_by(const char *method, view a, stria_operation operation, view b,
                      const outcome *got);

/* Expects the handle to give the Cholesky factor of `a`. */
void expect_factor_in(stria_factors *factors, view a);

#endif
