#include "adapters/lapack/routines.h"

#include "adapters/lapack/call.h"
#include "adapters/lapack/element.h"
#include "adapters/lapack/invert.h"

#include <ctype.h>
#include <string.h>

enum { WORKSPACE_QUERY = -1 };

static bool out_of_range(const int *ipiv, int n)
{
    for (int k = 0; k < n; k++)
        if (ipiv[k] < 1 || ipiv[k] > n)
            return true;
    return false;
}

/* LAPACK lets step k exchange with any row, and Stria only with row k or a later one. These are the
 * exchanges of that kind which make the same permutation. They are NULL if memory ran out. */
static const int64_t *import_pivots(const int *ipiv, int64_t n)
{
    int64_t *pivots = thread_integers(3 * n);

    if (!pivots)
        return NULL;

    int64_t *source = pivots + n; /* where the row that belongs in place k is now */
    int64_t *target = source + n; /* its inverse */
    for (int64_t k = 0; k < n; k++)
        source[k] = k;
    for (int64_t k = 0; k < n; k++) {
        const int64_t row = source[k];
        source[k] = source[ipiv[k] - 1];
        source[ipiv[k] - 1] = row;
    }
    for (int64_t k = 0; k < n; k++)
        target[source[k]] = k;
    for (int64_t k = 0; k < n; k++) {
        pivots[k] = source[k] + 1;
        source[target[k]] = source[k];
        target[source[k]] = target[k];
    }
    return pivots;
}

static inline int factor(const call *c, view a, int *ipiv)
{
    const int64_t steps = least(a.rows, a.cols);
    int64_t zero_pivot = 0;

    if (steps == 0)
        return 0;
    if (c->unblocked && greatest(a.rows, a.cols) <= UNBLOCKED_LU_ROWS)
        return c->unblocked->getrf((int)a.rows, (int)a.cols, a.data, (int)a.col_stride, ipiv);

    int64_t *pivots = thread_integers(steps);
    const bool done = pivots && call_factor(c, a, pivots, &zero_pivot);
    for (int64_t k = 0; k < steps; k++)
        ipiv[k] = (int)(done ? pivots[k] : k + 1);
    return done ? (int)zero_pivot : fail_loudly(c, a);
}

static inline int solve(const call *c, stria_operation operation, view lu, const int *ipiv, view b)
{
    if (is_empty(b))
        return 0;
    if (c->unblocked && solves_unblocked(lu, b)) {
        c->unblocked->getrs(operation, (int)lu.rows, (int)b.cols, lu.data, (int)lu.col_stride, ipiv,
                            b.data, (int)b.col_stride);
        return 0;
    }

    const int64_t *pivots = import_pivots(ipiv, lu.rows);
    return pivots && call_solve(c, operation, lu, pivots, b) ? 0 : fail_loudly(c, b);
}

int lapack_getrf(stria_type type, int m, int n, void *a, int lda, int *ipiv)
{
    const call c = start_call(type, "getrf");
    int info = check_arguments(&c, (faults){{[1] = m < 0, [2] = n < 0, [4] = too_short(lda, m)}});

    if (!info)
        info = factor(&c, stria_view(a, type, m, n, 1, lda), ipiv);
    return finish_call(&c, info, "m=%d n=%d", m, n);
}

int lapack_getrs(stria_type type, char trans, int n, int nrhs, const void *a, int lda,
                 const int *ipiv, void *b, int ldb)
{
    static const char operations[] = {
        [STRIA_PLAIN] = 'N', [STRIA_TRANSPOSE] = 'T', [STRIA_CONJUGATE_TRANSPOSE] = 'C'};
    const char *chosen = memchr(operations, toupper((unsigned char)trans), sizeof operations);
    const call c = start_call(type, "getrs");
    int info = check_arguments(&c, (faults){{[1] = !chosen,
                                             [2] = n < 0,
                                             [3] = nrhs < 0,
                                             [5] = too_short(lda, n),
                                             [8] = too_short(ldb, n)}});

    if (!info && nrhs > 0 && out_of_range(ipiv, n))
        info = refuse_argument(&c, 6);
    if (!info)
        info = solve(&c, (stria_operation)(chosen - operations), stria_view(a, type, n, n, 1, lda),
                     ipiv, stria_view(b, type, n, nrhs, 1, ldb));
    return finish_call(&c, info, "trans=%c n=%d nrhs=%d", chosen ? *chosen : '?', n, nrhs);
}

int lapack_gesv(stria_type type, int n, int nrhs, void *a, int lda, int *ipiv, void *b, int ldb)
{
    const view matrix = stria_view(a, type, n, n, 1, lda);
    const view right_side = stria_view(b, type, n, nrhs, 1, ldb);
    const call c = start_call(type, "gesv");
    int info = check_arguments(
        &c,
        (faults){{[1] = n < 0, [2] = nrhs < 0, [4] = too_short(lda, n), [7] = too_short(ldb, n)}});

    if (!info)
        info = factor(&c, matrix, ipiv);
    if (info == INFO_FAILED)
        fill_with_nan(right_side);
    if (!info)
        info = solve(&c, STRIA_PLAIN, matrix, ipiv, right_side);
    return finish_call(&c, info, "n=%d nrhs=%d", n, nrhs);
}

/* The workspace goes unused, so the least that LAPACK accepts is also the best. */
int lapack_getri(stria_type type, int n, void *a, int lda, const int *ipiv, void *work, int lwork)
{
    const bool query = lwork == WORKSPACE_QUERY;
    const call c = start_call(type, "getri");
    int info = check_arguments(
        &c, (faults){{[1] = n < 0, [3] = too_short(lda, n), [6] = !query && too_short(lwork, n)}});

    if (!info && !query && out_of_range(ipiv, n))
        info = refuse_argument(&c, 4);
    if (!info)
        set_element(type, work, (double)greatest(n, 1), 0);
    if (!info && !query)
        info = invert(&c, stria_view(a, type, n, n, 1, lda), ipiv);
    return finish_call(&c, info, "n=%d lwork=%d", n, lwork);
}
