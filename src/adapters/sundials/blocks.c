/* A block-diagonal matrix, on the calls of <stria/batched.h>.
 *
 * It comes as a band matrix, so the integrators can form it by differences, and no new kind of
 * matrix is needed. Band storage has element (i, j) at data[upper + i + j * (ld - 1)], which makes
 * the diagonal blocks a strided batch where they lie. */
#include "adapters/sundials/solver.h"
#include "stria/batched.h"

#include <sunmatrix/sunmatrix_band.h>

#include <inttypes.h>
#include <math.h>

static stria_status check(solver *self, SUNMatrix a)
{
    const int64_t size = self->block_size;

    if (SUNMatGetID(a) != SUNMATRIX_BAND)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT, "the matrix is not a SUNBandMatrix");
    if (size < 1 || self->n % size != 0)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "blocks of %" PRId64 " do not make up the %" PRId64 " elements of y",
                          size, self->n);
    if (SM_UBAND_B(a) < size - 1 || SM_LBAND_B(a) < size - 1)
        return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                          "blocks of %" PRId64 " need both bandwidths to be at least %" PRId64,
                          size, size - 1);
    return check_size(self, SM_ROWS_B(a), SM_COLUMNS_B(a));
}

static stria_batch blocks_of(const solver *self, SUNMatrix a)
{
    const int64_t size = self->block_size;
    const sunrealtype *first = SM_COLUMN_B(a, 0);

    return stria_batch_view(first, stria_type_of(first), self->n / size, size, size,
                            size * SM_LDIM_B(a), 1, SM_LDIM_B(a) - 1);
}

/* The first row from `begin` to before `end` whose entry in column j is a number other than zero,
 * or -1. Differences of a rate that is not finite reach outside its block, and prove no coupling.
 */
static int64_t find_entry(SUNMatrix a, int64_t j, int64_t begin, int64_t end)
{
    const sunrealtype *diagonal = SM_COLUMN_B(a, j);

    for (int64_t i = begin < 0 ? 0 : begin; i < end && i < SM_ROWS_B(a); i++)
        if (diagonal[i - j] != 0 && isfinite(diagonal[i - j]))
            return i;
    return -1;
}

static stria_status check_uncoupled(solver *self, SUNMatrix a)
{
    const int64_t size = self->block_size;

    for (int64_t first = 0; first < self->n; first += size) {
        for (int64_t j = first; j < first + size; j++) {
            const int64_t above = find_entry(a, j, j - SM_UBAND_B(a), first);
            const int64_t below = find_entry(a, j, first + size, j + SM_LBAND_B(a) + 1);

            if (above >= 0 || below >= 0)
                return stria_fail(self->context, STRIA_BAD_ARGUMENT,
                                  "the matrix is not block-diagonal: it has an entry at row "
                                  "%" PRId64 ", column %" PRId64,
                                  (above >= 0 ? above : below) + 1, j + 1);
        }
    }
    return STRIA_OK;
}

static stria_status factor(solver *self, SUNMatrix a)
{
    int32_t *pivots = self->integers;
    stria_batch_report report = {.size = sizeof report, .info = pivots + self->n};
    stria_status status = check_uncoupled(self, a);

    if (status == STRIA_OK)
        status = stria_batch_factor(self->context, blocks_of(self, a), pivots, &report);
    if (status == STRIA_SINGULAR)
        self->zero_pivot =
            report.first_failure * self->block_size + report.info[report.first_failure];
    return status;
}

static stria_status substitute(solver *self, SUNMatrix a, sunrealtype *x)
{
    const stria_batch rhs =
        stria_batch_col_major(x, self->n / self->block_size, self->block_size, 1);

    return stria_batch_substitute(self->context, STRIA_PLAIN, blocks_of(self, a), self->integers,
                                  rhs, rhs, NULL);
}

SUNLinearSolver stria_sundials_blocks(N_Vector y, SUNMatrix a, sunindextype block_size,
                                      SUNContext sundials)
{
    static const solver_kind blocks = {check, factor, substitute};

    return new_solver(&blocks, y, a, block_size, sundials);
}
