/* Loops of LAPACKE calls. */
#include "families/batched.h"

#include <lapacke.h>

static int solve_dense(const batch_system *s, int64_t t)
{
    const int n = (int)s->a.rows;
    void *a = column_at(s->a, t, 0);
    void *x = column_at(s->x, t, 0);

    switch (s->a.type) {
    case STRIA_FLOAT:
        return LAPACKE_sgesv_work(LAPACK_COL_MAJOR, n, 1, a, n, s->integers, x, n);
    case STRIA_DOUBLE:
        return LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, 1, a, n, s->integers, x, n);
    case STRIA_COMPLEX_FLOAT:
        return LAPACKE_cgesv_work(LAPACK_COL_MAJOR, n, 1, a, n, s->integers, x, n);
    default:
        return LAPACKE_zgesv_work(LAPACK_COL_MAJOR, n, 1, a, n, s->integers, x, n);
    }
}

static int solve_tridiagonal(const batch_system *s, int64_t t)
{
    const int n = (int)s->a.rows;
    void *lower = (char *)column_at(s->a, t, 0) + stria_type_size(s->a.type);
    void *diagonal = column_at(s->a, t, 1);
    void *upper = column_at(s->a, t, 2);
    void *x = column_at(s->x, t, 0);

    switch (s->a.type) {
    case STRIA_FLOAT:
        return LAPACKE_sgtsv_work(LAPACK_COL_MAJOR, n, 1, lower, diagonal, upper, x, n);
    case STRIA_DOUBLE:
        return LAPACKE_dgtsv_work(LAPACK_COL_MAJOR, n, 1, lower, diagonal, upper, x, n);
    case STRIA_COMPLEX_FLOAT:
        return LAPACKE_cgtsv_work(LAPACK_COL_MAJOR, n, 1, lower, diagonal, upper, x, n);
    default:
        return LAPACKE_zgtsv_work(LAPACK_COL_MAJOR, n, 1, lower, diagonal, upper, x, n);
    }
}

/* An item that is singular by chance shows in the check of the answers. */
static bool solve_each(const batch_system *s, int (*solve)(const batch_system *s, int64_t t))
{
    bool worked = true;

    for (int64_t t = 0; t < s->a.count; t++)
        worked &= solve(s, t) >= 0;
    return worked;
}

static bool run_dense(const batch_system *s)
{
    return solve_each(s, solve_dense);
}

static bool run_tridiagonal(const batch_system *s)
{
    return solve_each(s, solve_tridiagonal);
}

const batch_peer cpu_dense_peer = {"a loop of LAPACKE gesv_work", .run = run_dense};
const batch_peer cpu_tridiagonal_peer = {"a loop of LAPACKE gtsv_work", .run = run_tridiagonal};
