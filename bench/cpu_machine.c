/* Host memory, and LAPACKE on OpenBLAS as the peer. */
#include "machine.h"

#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

static void *allocate(int64_t bytes)
{
    return aligned_alloc(CACHE_LINE, (size_t)(bytes / CACHE_LINE + 1) * CACHE_LINE);
}

static int64_t no_gpu_memory(void)
{
    return 0;
}

static void nothing(void) {}

static void copy(void *to, const void *from, int64_t bytes)
{
    memcpy(to, from, (size_t)bytes);
}

static void generate(stria_matrix a, entries source)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            store(a, i, j, entry(source, i, j));
}

static void multiply(entries source, stria_matrix x, row_sums *sums)
{
    for (int64_t i = 0; i < x.rows; i++)
        sums[i] = row_terms(source, i, x, 0, 1);
}

/* LAPACK has no factorization without pivoting. */
static bool is_pivoted(const dense_system *s)
{
    return s->pivoting;
}

static bool factor(const dense_system *s)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    int *pivots = (int *)s->pivots;

    switch (s->a.type) {
    case STRIA_FLOAT:
        return !LAPACKE_sgetrf_work(LAPACK_COL_MAJOR, n, n, s->a.data, ld, pivots);
    case STRIA_DOUBLE:
        return !LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, s->a.data, ld, pivots);
    case STRIA_COMPLEX_FLOAT:
        return !LAPACKE_cgetrf_work(LAPACK_COL_MAJOR, n, n, s->a.data, ld, pivots);
    default:
        return !LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, n, n, s->a.data, ld, pivots);
    }
}

static bool cholesky(const dense_system *s)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    const char half = s->upper ? 'U' : 'L';

    switch (s->a.type) {
    case STRIA_FLOAT:
        return !LAPACKE_spotrf_work(LAPACK_COL_MAJOR, half, n, s->a.data, ld);
    case STRIA_DOUBLE:
        return !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, half, n, s->a.data, ld);
    case STRIA_COMPLEX_FLOAT:
        return !LAPACKE_cpotrf_work(LAPACK_COL_MAJOR, half, n, s->a.data, ld);
    default:
        return !LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, half, n, s->a.data, ld);
    }
}

static bool substitute(const dense_system *s)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    const int *pivots = (const int *)s->pivots;

    switch (s->a.type) {
    case STRIA_FLOAT:
        return !LAPACKE_sgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, s->a.data, ld, pivots, s->x.data,
                                    n);
    case STRIA_DOUBLE:
        return !LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, s->a.data, ld, pivots, s->x.data,
                                    n);
    case STRIA_COMPLEX_FLOAT:
        return !LAPACKE_cgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, s->a.data, ld, pivots, s->x.data,
                                    n);
    default:
        return !LAPACKE_zgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, s->a.data, ld, pivots, s->x.data,
                                    n);
    }
}

static bool solve(const dense_system *s)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    int *pivots = (int *)s->pivots;

    switch (s->a.type) {
    case STRIA_FLOAT:
        return !LAPACKE_sgesv_work(LAPACK_COL_MAJOR, n, 1, s->a.data, ld, pivots, s->x.data, n);
    case STRIA_DOUBLE:
        return !LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, 1, s->a.data, ld, pivots, s->x.data, n);
    case STRIA_COMPLEX_FLOAT:
        return !LAPACKE_cgesv_work(LAPACK_COL_MAJOR, n, 1, s->a.data, ld, pivots, s->x.data, n);
    default:
        return !LAPACKE_zgesv_work(LAPACK_COL_MAJOR, n, 1, s->a.data, ld, pivots, s->x.data, n);
    }
}

/* Some releases of OpenBLAS run gesv on one thread when there are few right-hand sides. */
static bool solve_in_two_calls(const dense_system *s)
{
    return factor(s) && substitute(s);
}

/* The workspace of dsgesv and zcgesv: two vectors in double precision, then [A b] in single. */
static void *mixed_workspace;

static void trim(void)
{
    free(mixed_workspace);
    mixed_workspace = NULL;
}

static bool prepare_mixed(const dense_system *s)
{
    const int64_t n = s->a.rows;
    const int64_t bytes = (2 * n + n * (n + 1) / 2) * (int64_t)stria_type_size(s->a.type);

    trim();
    if (has_float_parts(s->a.type) || n * (n + 1) > INT32_MAX)
        return false;
    mixed_workspace = allocate(bytes);
    if (mixed_workspace) /* so that its page faults are not timed */
        memset(mixed_workspace, 0, (size_t)bytes);
    return mixed_workspace != NULL;
}

static bool solve_mixed(const dense_system *s)
{
    const int n = (int)s->a.rows;
    const int ld = (int)s->a.col_stride;
    const size_t vector_bytes = (size_t)n * stria_type_size(s->a.type);
    void *residual = mixed_workspace;
    void *norms = (char *)mixed_workspace + vector_bytes;
    void *single = (char *)mixed_workspace + 2 * vector_bytes;
    int *pivots = (int *)s->pivots;
    int steps = 0;

    if (has_two_parts(s->a.type))
        return !LAPACKE_zcgesv_work(LAPACK_COL_MAJOR, n, 1, s->a.data, ld, pivots, s->b.data, n,
                                    s->x.data, n, residual, single, norms, &steps);
    return !LAPACKE_dsgesv_work(LAPACK_COL_MAJOR, n, 1, s->a.data, ld, pivots, s->b.data, n,
                                s->x.data, n, residual, single, &steps);
}

const machine cpu_machine = {
    .allocate = allocate,
    .release = free,
    .free_bytes = no_gpu_memory,
    .synchronize = nothing,
    .copy = copy,
    .generate = generate,
    .multiply = multiply,
    .factor = {"LAPACKE_<t>getrf_work", is_pivoted, factor},
    .cholesky = {"LAPACKE_<t>potrf_work", NULL, cholesky},
    .substitutes = {{"LAPACKE_<t>getrs_work", NULL, substitute}},
    .solve = {"LAPACKE_<t>gesv_work", NULL, solve},
    .other_solvers = {{"LAPACKE_<t>getrf_work + getrs_work", NULL, solve_in_two_calls},
                      {"LAPACKE_dsgesv_work or zcgesv_work", prepare_mixed, solve_mixed}},
    .trim = trim,
};
