/* The scaled matrix S = R A C, or its transpose, as something to multiply and to solve by. */
#ifndef STRIA_SOLVE_OPERATOR_H
#define STRIA_SOLVE_OPERATOR_H

#include "solve/system.h"

typedef struct linear_operator {
    linear_system *system;
    bool transposed;
    scaling left, right;           /* S = left A right, as the transposition has them */
    long double norm, scaled_norm; /* the infinity norms of A and S */
} linear_operator;

linear_operator operator_of(linear_system *s, bool transpose);

/* b <- op(L U)^-1 b, in the type of the factors. */
void substitute(linear_system *s, stria_operation operation, view b);

/* r <- r - S y, from A itself, in A's precision. */
void subtract_image(const linear_operator *op, view y, view r);

/* z <- S^-1 r, as nearly as the factors give it. */
void apply_inverse(const linear_operator *op, view r, view z);

#endif
