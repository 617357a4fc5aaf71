/* What the two solvers share: SUNDIALS' table of operations, and its return codes. */
#ifndef STRIA_ADAPTERS_SUNDIALS_SOLVER_H
#define STRIA_ADAPTERS_SUNDIALS_SOLVER_H

#include "stria/sundials.h"

#include <stdbool.h>

typedef struct solver solver;

/* The other two are given only a matrix that has passed `check`, and n > 0. */
typedef struct solver_kind {
    stria_status (*check)(solver *self, SUNMatrix a);
    stria_status (*factor)(solver *self, SUNMatrix a);
    stria_status (*substitute)(solver *self, SUNMatrix a, sunrealtype *x); /* b on entry */
} solver_kind;

struct solver {
    const solver_kind *kind;
    stria_context *context;
    int64_t n, block_size;
    void *integers; /* room for n of int64_t */
    int64_t zero_pivot;
    bool is_factored;
    stria_status arguments; /* what the constructor found */
    int last_code;
};

SUNLinearSolver new_solver(const solver_kind *kind, N_Vector y, SUNMatrix a, int64_t block_size,
                           SUNContext sundials);

/* Fails unless the matrix is n x n. */
stria_status check_size(solver *self, int64_t rows, int64_t cols);

#endif
