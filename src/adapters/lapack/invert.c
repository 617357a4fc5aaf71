/* LAPACK's inverse is the one whose left residual is small: X U = I, then X L = U^-1, and then
 * the row exchanges come back as exchanges of columns. The library solves the transposes. */
#include "adapters/lapack/invert.h"

#include "adapters/lapack/element.h"
#include "base/pages.h"

#include <stdlib.h>
#include <string.h>

enum { STRIPE_ROWS = 192 }; /* of X, that are enough for efficient products */

/* A row of U^-1 is zero before the diagonal, so its stripe needs only the trailing part of U. That
 * saves a third of all the work; but a GPU would lose more by fetching U for each stripe. */
static bool solve_for_inverse(const call *c, const thread_state *s, view lu, view x)
{
    const bool on_gpu = stria_held_memory(s->context, STRIA_DEVICE_GPU) > 0;
    const int64_t n = lu.rows;
    const int64_t height = on_gpu ? n : round_up(pieces(n, 8), STRIPE_ROWS);

    for (int64_t first = 0; first < n; first += height) {
        const span trailing = between(first, n);
        const view stripe = block(x, between(first, least(first + height, n)), trailing);

        if (!call_triangular_solve(c, STRIA_LOWER, STRIA_NON_UNIT,
                                   transposed(block(lu, trailing, trailing)), transposed(stripe)))
            return false;
    }
    return call_triangular_solve(c, STRIA_UPPER, STRIA_UNIT, transposed(lu), transposed(x));
}

static void exchange_columns(view x, const int *ipiv, void *spare)
{
    const size_t bytes = (size_t)(x.rows * element_size(x));

    for (int64_t j = x.cols - 1; j >= 0; j--)
        if (ipiv[j] != j + 1) {
            memcpy(spare, element(x, 0, j), bytes);
            memcpy(element(x, 0, j), element(x, 0, ipiv[j] - 1), bytes);
            memcpy(element(x, 0, ipiv[j] - 1), spare, bytes);
        }
}

static int invert_by_library(const call *c, view a, const int *ipiv)
{
    const size_t column_bytes = (size_t)(a.rows * element_size(a));
    const thread_state *s = state_of_thread();
    const view lu =
        packed(s ? allocate_pages(column_bytes * (size_t)a.cols) : NULL, a.type, a.rows, a.cols);

    if (!lu.data) {
        stria_fail(s ? s->context : NULL, STRIA_OUT_OF_MEMORY,
                   "out of host memory for a copy of the factors");
        return fail_loudly(c, a);
    }
    for (int64_t j = 0; j < a.cols; j++) {
        memcpy(element(lu, 0, j), element(a, 0, j), column_bytes);
        memset(element(a, 0, j), 0, column_bytes);
        set_element(a.type, element(a, j, j), 1, 0);
    }

    const bool done = solve_for_inverse(c, s, lu, a);
    if (done)
        exchange_columns(a, ipiv, lu.data);
    free(lu.data);
    return done ? 0 : fail_loudly(c, a);
}

int invert(const call *c, view a, const int *ipiv)
{
    for (int64_t k = 0; k < a.rows; k++)
        if (is_zero_element(a.type, element(a, k, k)))
            return (int)k + 1;
    if (is_empty(a))
        return 0;
    if (!c->unblocked || a.rows > UNBLOCKED_INVERSE_ROWS)
        return invert_by_library(c, a, ipiv);
    c->unblocked->getri((int)a.rows, a.data, (int)a.col_stride, ipiv);
    return 0;
}
