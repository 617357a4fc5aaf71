/* Least squares by cuSOLVER's geqrf and ormqr, and cuBLAS's trsm. */
#include "families/least_squares.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

static cusolverDnHandle_t solver;
static cublasHandle_t blas;

static bool open_handles(void)
{
    return (solver || !cusolverDnCreate(&solver)) && (blas || !cublasCreate(&blas));
}

/* The workspace starts with the n scalars of the reflections, and a status. */
static int header_length(const tall_system *s)
{
    return (int)(s->a.cols / 32 + 1) * 32;
}

static int workspace_length(const tall_system *s)
{
    const int m = (int)s->a.rows;
    const int n = (int)s->a.cols;
    int to_factor = 0;
    int to_apply = 0;

    if (!open_handles() || cusolverDnDgeqrf_bufferSize(solver, m, n, s->a.data, m, &to_factor) ||
        cusolverDnDormqr_bufferSize(solver, CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n, s->a.data, m,
                                    s->x.data, s->b.data, m, &to_apply))
        return 0;
    return header_length(s) + (to_factor > to_apply ? to_factor : to_apply);
}

static bool solve(const tall_system *s)
{
    const int m = (int)s->a.rows;
    const int n = (int)s->a.cols;
    const double one = 1;
    double *tau = s->workspace;
    int *info = (int *)(tau + n);
    double *work = tau + header_length(s);
    const int length = s->workspace_length - header_length(s);

    return !cusolverDnDgeqrf(solver, m, n, s->a.data, m, tau, work, length, info) &&
           !cusolverDnDormqr(solver, CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m, 1, n, s->a.data, m, tau,
                             s->b.data, m, work, length, info) &&
           !cublasDtrsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                        CUBLAS_DIAG_NON_UNIT, n, 1, &one, s->a.data, m, s->b.data, m);
}

static bool gemv(stria_matrix a, bool transposed, const double *x, double *y)
{
    const double minus_one = -1;
    const double one = 1;

    return open_handles() &&
           !cublasDgemv(blas, transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)a.rows, (int)a.cols,
                        &minus_one, a.data, (int)a.rows, x, 1, &one, y, 1);
}

const lstsq_peer cusolver_lstsq = {"cusolverDnDgeqrf + Dormqr + cublasDtrsm", workspace_length,
                                   solve, gemv};
