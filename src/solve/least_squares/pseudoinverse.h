/* Solves with the factor T of M = Q T, which is R S^-1, or R11 K after pivoting. Each works in
 * place on n rows, of which a vector on Q's side takes the first `rank`. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_PSEUDOINVERSE_H
#define STRIA_SOLVE_LEAST_SQUARES_PSEUDOINVERSE_H

#include "solve/least_squares/problem.h"

/* X <- T^+ X, the solution of least norm. */
void apply_pseudoinverse(const lstsq_problem *ls, view x);

/* X <- (T^+)^H X */
void apply_pseudoinverse_adjoint(const lstsq_problem *ls, view x);

/* X <- S P [R11^-1 X; 0], the solution that uses only the pivot columns. M times it is Q X. */
void apply_basic_inverse(const lstsq_problem *ls, view x);

/* R11 */
triangle leading_triangle(const lstsq_problem *ls);

#endif
