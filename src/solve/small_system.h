/* The whole checked solve of a small system in one operation, where launches and waits cost more
 * than the arithmetic does. */
#ifndef STRIA_SOLVE_SMALL_SYSTEM_H
#define STRIA_SOLVE_SMALL_SYSTEM_H

#include "solve/linear_system.h"

/* Whether the back end, the sizes and the options allow it. */
bool is_small_system(const linear_system *s, view b);

/* Solves A X = B into `x`, which is workspace; all three are on the back end. It answers only for a
 * plain system, which needs no scaling, has no structure, and passes every check at once. For any
 * other it returns false, and the general path decides. */
bool solve_small_system(linear_system *s, view b, view x, solve_outcome *outcome);

#endif
