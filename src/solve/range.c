/* Whether right-hand rhs in host memory suit the range of single precision. */
#include "backend/numbers.h"
#include "core/arguments.h"
#include "core/placement.h"
#include "stria/solve.h"

#include <float.h>
#include <inttypes.h>

/* The least and the greatest size among the real and imaginary parts that are not zero: Inf and 0
 * if none is. A NaN counts as Inf. */
typedef struct size_range {
    double least, greatest;
} size_range;

static size_range sizes_in(view a)
{
    size_range found = {INFINITY, 0};

    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            for (int part = 0; part < parts_of(a.type); part++) {
                const double size = fabs(load_part(a, i, j, part));

                if (size > 0 && size < found.least)
                    found.least = size;
                if (!(size <= found.greatest))
                    found.greatest = isnan(size) ? INFINITY : size;
            }
    return found;
}

/* Entries that underflow change X by up to |lost| / (|b| rcond) of its size. */
stria_status stria_check_rounding(stria_context *context, stria_matrix b, double rcond)
{
    operand rhs = {.name = "b", .matrix = b};

    if (!context || !check_matrix(context, "b", b) ||
        locate(context, STRIA_DEVICE_CPU, (operand *[]){&rhs}, 1) != STRIA_OK)
        return STRIA_BAD_ARGUMENT;
    for (int64_t j = 0; j < b.cols && !is_single(b.type); j++) {
        const size_range sizes = sizes_in(column(b, j));
        const double lost = sizes.least < FLT_MIN ? fmin(sizes.greatest, FLT_TRUE_MIN) : 0;
        const bool is_large = isfinite(sizes.greatest) && sizes.greatest > FLT_MAX;

        if (is_large || lost > sizes.greatest * FLT_EPSILON * fmin(rcond, 1))
            return stria_fail(context, STRIA_BAD_ARGUMENT,
                              "right-hand side %" PRId64
                              " has entries too %s for factors in single "
                              "precision: rescale it, or factor the matrix in double precision",
                              j + 1, is_large ? "large" : "small");
    }
    return STRIA_OK;
}
