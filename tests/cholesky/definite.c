#include "cholesky/definite.h"

static view made_hermitian(view a, double shift)
{
    for (int64_t j = 0; j < a.cols; j++) {
        put(a, j, j, creal(get(a, j, j)) + shift);
        for (int64_t i = 0; i < j; i++)
            put(a, i, j, conj(get(a, j, i)));
    }
    return a;
}

view definite_matrix(stria_type type, int64_t n, double condition)
{
    const view root = conditioned_matrix(wide_type(type), n, n, sqrt(condition));

    return made_hermitian(converted(product(root, operated(root, STRIA_CONJUGATE_TRANSPOSE)), type),
                          0);
}

view quick_definite_matrix(stria_type type, int64_t n)
{
    return made_hermitian(random_matrix(type, n, n), 1 + 3 * sqrt((double)n));
}

view triangle_of(view a, stria_triangle half, scalar filler)
{
    const view part = duplicate(a);

    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < j; i++)
            put(half == STRIA_LOWER ? part : transposed(part), i, j, filler);
    return part;
}

void expect_cholesky_factor(view a, view l)
{
    const view difference = residual(l, operated(l, STRIA_CONJUGATE_TRANSPOSE), a);

    if (a.rows > 0)
        expect_below("the factor's scaled residual",
                     norm_one(difference) / norm_one(a) / ((double)a.rows * roundoff(a.type)),
                     RESIDUAL_LIMIT);
}

void scale_symmetrically(view a, int spread)
{
    for (int64_t i = 0; i < a.rows; i++) {
        const double factor = ldexp(1, (int)random_below(2 * spread + 1) - spread);

        scale_by(column(a, i), factor);
        scale_by(column(transposed(a), i), factor);
    }
}

view triangular_matrix(stria_type type, int64_t n, stria_triangle half)
{
    const view t = triangle_of(dominant_matrix(type, n, n), half, 0);

    for (int64_t i = 0; i < n; i++)
        scale_by(column(transposed(t), i), ldexp(1, (int)random_below(7) - 3));
    return t;
}
