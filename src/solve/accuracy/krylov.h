/* Corrections for refinement where the factors alone gain too little. */
#ifndef STRIA_SOLVE_ACCURACY_KRYLOV_H
#define STRIA_SOLVE_ACCURACY_KRYLOV_H

#include "solve/accuracy/scaled_system.h"

/* The most steps, and the columns of n rows that they take. */
enum { KRYLOV_STEPS = 30, KRYLOV_COLUMNS = 2 * (KRYLOV_STEPS + 2) };

/* Solves S z = r for one column until the residual is `reduction` times r, or until that is out of
 * reach. Returns the steps taken, and tells whether it got there. */
int64_t solve_by_krylov(const scaled_matrix *m, view r, view z, double reduction, bool *reached);

#endif
