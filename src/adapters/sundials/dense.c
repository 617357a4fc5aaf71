/* One dense matrix, on the calls of <stria/lu.h>. */
#include "adapters/sundials/solver.h"
#include "stria/lu.h"

#include <sunmatrix/sunmatrix_dense.h>

static stria_status check(solver *self, SUNMatrix a)
{
    if (SUNMatGetID(a) != SUNMATRIX_DENSE)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "the matrix is not a SUNDenseMatrix");
    return check_size(self, SM_ROWS_D(a), SM_COLUMNS_D(a));
}

static stria_matrix view_of(const solver *self, SUNMatrix a)
{
    return stria_col_major(SM_DATA_D(a), self->n, self->n, self->n);
}

static stria_status factor(solver *self, SUNMatrix a)
{
    return stria_lu_factor(self->context, view_of(self, a), self->integers, &self->zero_pivot);
}

static stria_status substitute(solver *self, SUNMatrix a, sunrealtype *x)
{
    return stria_lu_solve(self->context, STRIA_PLAIN, view_of(self, a), self->integers,
                          stria_vector(x, self->n));
}

SUNLinearSolver stria_sundials_dense(N_Vector y, SUNMatrix a, SUNContext sundials)
{
    static const solver_kind dense = {check, factor, substitute};

    return new_solver(&dense, y, a, 0, sundials);
}
