/* The scaled matrix S = R A C, or its transpose, as something to multiply and to solve by. */
#ifndef STRIA_SOLVE_OPERATOR_H
#define STRIA_SOLVE_OPERATOR_H

#include "solve/system.h"

typedef struct linear_operator {
    linear_system *system;
    bool transposed;
    view a;                        /* these as the transposition has them */
    scaling left, right;           /* S = left A right */
    long double norm, scaled_norm; /* the infinity norms of A and S */
} linear_operator;

linear_operator operator_of(linear_system *s, bool transpose);

/* r <- r - S y, from A itself, in A's precision. */
void subtract_image(const linear_operator *op, view y, view r);

/* z <- S^-1 r, as nearly as the factors give it. */
void apply_inverse(const linear_operator *op, view r, view z);

#endif
