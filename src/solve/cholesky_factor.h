/* Handing a Cholesky factor to the caller. */
#ifndef STRIA_SOLVE_CHOLESKY_FACTOR_H
#define STRIA_SOLVE_CHOLESKY_FACTOR_H

#include "solve/right_hand_sides.h"

/* Stores the L of A = L L^H, from a system whose factors are Cholesky's in full precision. */
void copy_cholesky_factor(linear_system *s, located l);

#endif
