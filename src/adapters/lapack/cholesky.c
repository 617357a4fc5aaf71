#include "adapters/lapack/call.h"
#include "adapters/lapack/element.h"
#include "adapters/lapack/routines.h"

#include <ctype.h>

/* 'L', 'U', or '?' for any other. */
static char letter_of(char uplo)
{
    const char letter = (char)toupper((unsigned char)uplo);

    return (char)(letter == 'L' || letter == 'U' ? letter : '?');
}

static stria_triangle half_of(char uplo)
{
    return letter_of(uplo) == 'U' ? STRIA_UPPER : STRIA_LOWER;
}

/* The other triangle is the program's own, even after a failure. */
static inline int factor(const call *c, stria_triangle half, view a)
{
    const view lower = half == STRIA_UPPER ? transposed(a) : a;
    int64_t bad_pivot = 0;

    if (c->unblocked && a.rows <= UNBLOCKED_CHOLESKY_ROWS)
        return c->unblocked->potrf(half == STRIA_UPPER, (int)a.rows, a.data, (int)a.col_stride);
    if (is_empty(a) || call_cholesky(c, half, a, &bad_pivot))
        return (int)bad_pivot;
    for (int64_t j = 1; j < a.cols; j++)
        fill_with_nan(rows(column(lower, j), between(j, a.rows)));
    return fail_loudly(c, column(lower, 0));
}

static inline int solve(const call *c, stria_triangle half, view l, view b)
{
    if (is_empty(b))
        return 0;
    if (!c->unblocked || !solves_unblocked(l, b))
        return call_cholesky_solve(c, half, l, b) ? 0 : fail_loudly(c, b);
    c->unblocked->potrs(half == STRIA_UPPER, (int)l.rows, (int)b.cols, l.data, (int)l.col_stride,
                        b.data, (int)b.col_stride);
    return 0;
}

static faults faults_of_solve(char uplo, int n, int nrhs, int lda, int ldb)
{
    return (faults){{[1] = letter_of(uplo) == '?',
                     [2] = n < 0,
                     [3] = nrhs < 0,
                     [5] = too_short(lda, n),
                     [7] = too_short(ldb, n)}};
}

int lapack_potrf(stria_type type, char uplo, int n, void *a, int lda)
{
    const call c = start_call(type, "potrf");
    int info = check_arguments(
        &c, (faults){{[1] = letter_of(uplo) == '?', [2] = n < 0, [4] = too_short(lda, n)}});

    if (!info)
        info = factor(&c, half_of(uplo), stria_view(a, type, n, n, 1, lda));
    return finish_call(&c, info, "uplo=%c n=%d", letter_of(uplo), n);
}

int lapack_potrs(stria_type type, char uplo, int n, int nrhs, const void *a, int lda, void *b,
                 int ldb)
{
    const call c = start_call(type, "potrs");
    int info = check_arguments(&c, faults_of_solve(uplo, n, nrhs, lda, ldb));

    if (!info)
        info = solve(&c, half_of(uplo), stria_view(a, type, n, n, 1, lda),
                     stria_view(b, type, n, nrhs, 1, ldb));
    return finish_call(&c, info, "uplo=%c n=%d nrhs=%d", letter_of(uplo), n, nrhs);
}

int lapack_posv(stria_type type, char uplo, int n, int nrhs, void *a, int lda, void *b, int ldb)
{
    const view matrix = stria_view(a, type, n, n, 1, lda);
    const view right_side = stria_view(b, type, n, nrhs, 1, ldb);
    const call c = start_call(type, "posv");
    int info = check_arguments(&c, faults_of_solve(uplo, n, nrhs, lda, ldb));

    if (!info)
        info = factor(&c, half_of(uplo), matrix);
    if (info == INFO_FAILED)
        fill_with_nan(right_side);
    if (!info)
        info = solve(&c, half_of(uplo), matrix, right_side);
    return finish_call(&c, info, "uplo=%c n=%d nrhs=%d", letter_of(uplo), n, nrhs);
}
