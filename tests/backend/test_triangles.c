/* Triangular solves. */
#include "backend/shapes.h"
#include "factor/trsm.h"

typedef struct triangle_case {
    stria_type type;
    int64_t n, right_sides;
    unsigned flags; /* upper, unit, T row-major, B row-major */
} triangle_case;

/* A well-conditioned triangle. `stored` has NaN wherever the solve must not look. */
static view make_triangle(triangle stored)
{
    const view a = stored.matrix;
    const view meant = zeros(a.type, a.rows, a.cols);
    const double damping = 1 / sqrt((double)a.rows);

    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            const bool inside = stored.upper ? i < j : i > j;

            if (i != j)
                put(a, i, j, inside ? get(a, i, j) * damping : NAN);
            if (inside)
                put(meant, i, j, get(a, i, j));
        }
        put(a, j, j, stored.unit ? NAN : get(a, j, j) + (j % 3 ? 2 : -2));
        put(meant, j, j, stored.unit ? 1 : get(a, j, j));
    }
    return meant;
}

static int64_t widest_triangle(triangle_case c)
{
    const view t = packed(NULL, c.type, c.n, c.n);
    const view b = c.flags & 8U ? transposed(packed(NULL, c.type, c.right_sides, c.n))
                                : packed(NULL, c.type, c.n, c.right_sides);

    begin_operations();
    const int64_t width =
        rig.engine->ops->trsm_width(rig.engine, c.flags & 4U ? transposed(t) : t, b);
    end_operations();
    return width;
}

static void check_triangle(triangle_case c)
{
    triangle t = {.upper = c.flags & 1U, .unit = c.flags & 2U};

    begin_case("solve_triangle %s n %" PRId64 " with %" PRId64 " right sides, %s%s, flags %u",
               type_name(c.type), c.n, c.right_sides, t.upper ? "upper" : "lower",
               t.unit ? " unit" : "", c.flags);
    t.matrix = random_matrix(c.type, c.n, c.n);
    const view stored = t.matrix;
    const view meant = make_triangle(t);
    const view b_values = random_matrix(c.type, c.n, c.right_sides);
    const array matrix = make_array("t", stored, device_layout(c.flags & 4U));
    const array b = make_array("b", b_values, device_layout(c.flags & 8U));

    t.matrix = matrix.given;
    solve_triangle(begin_operations(), t, b.given, GEMM_NATIVE);
    end_operations();
    expect_solution_of(meant, read_back(&b), b_values);
    expect_holds(&matrix, stored);
}

/* The driver hands the back end whole triangles up to its width, and halves larger ones. */
static void triangles_are_solved_from_their_own_half(void **state)
{
    static const int64_t sizes[][2] = {{1, 1},   {2, 3},    {7, 1025}, {31, 1}, {32, 33},
                                       {33, 2},  {63, 4},   {64, 129}, {65, 1}, {127, 5},
                                       {128, 1}, {128, 64}, {129, 9},  {257, 1}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (unsigned flags = 0; flags < 16; flags += rig.small ? 5 : 1)
                if (!too_large(4 * sizes[s][0] * (sizes[s][0] + sizes[s][1])))
                    check_triangle((triangle_case){type, sizes[s][0], sizes[s][1], flags});
}

static void large_triangles_are_solved(void **state)
{
    static const int64_t sizes[][2] = {{511, 1}, {512, 40}, {513, 3}, {577, 16}, {1025, 1}};

    (void)state;
    for (unsigned s = 0; s < COUNT_OF(sizes) && !too_large(sizes[s][0] * sizes[s][0]); s++)
        for (unsigned flags = 0; flags < 8; flags++)
            check_triangle((triangle_case){FIRST_TYPE + (s + flags + flags / 4) % 4, sizes[s][0],
                                           sizes[s][1], flags + s % 2 * 8});
}

static void triangles_of_the_back_ends_own_width_are_solved(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (unsigned flags = 0; flags < 16; flags += 5) {
            triangle_case c = {type, 600, 70, flags};

            c.n = least(widest_triangle(c), c.n);
            assert_true(c.n >= 1);
            if (!too_large(c.n * c.n))
                check_triangle(c);
        }
}

typedef enum grading { UNGRADED, BY_ROWS, BY_COLUMNS, TINY, HUGE_ENTRIES, GRADINGS } grading;

/* The larger the weight of the entries beside the diagonal, the worse its condition. */
static view lower_triangle(triangle_case c, double weight, grading graded)
{
    const view t = random_matrix(c.type, c.n, c.n);
    const int extreme = is_single(c.type) ? 70 : 950;

    for (int64_t j = 0; j < c.n; j++)
        for (int64_t i = 0; i < c.n; i++) {
            const int powers[GRADINGS] = {0, (int)(i * 7 % 41), (int)(j * 7 % 41), -extreme,
                                          extreme};
            const scalar entry = i == j ? 1 + get(t, i, j) / 4 : weight * get(t, i, j);

            put(t, i, j, i < j ? 0 : entry * ldexp(1, powers[graded]));
        }
    return t;
}

/* The worst  |b - T x| / (|T| |x|)  of any row. */
static double componentwise_error(view t, view x, view b)
{
    double worst = 0;

    for (int64_t j = 0; j < b.cols; j++)
        for (int64_t i = 0; i < b.rows; i++) {
            long double complex residual = get(b, i, j);
            long double size = 0;

            for (int64_t k = 0; k <= i; k++) {
                const long double complex term = (long double complex)get(t, i, k) * get(x, k, j);

                residual -= term;
                size += fabsl(creall(term)) + fabsl(cimagl(term));
            }
            worst = worse(worst, (double)(cabsl(residual) / size));
        }
    return worst;
}

/* B is T times ones, so that x is far smaller than |T^-1| |b|. A mere product with an inverse would
 * then leave a large residual. */
static void check_stability(triangle_case c, double weight, grading graded)
{
    begin_case("stability %s with %" PRId64 " right sides, weight %g, grading %d",
               type_name(c.type), c.right_sides, weight, graded);
    const view t = lower_triangle(c, weight, graded);
    const view sums = zeros(c.type, c.n, c.right_sides);

    for (int64_t i = 0; i < c.n; i++)
        for (int64_t k = 0; k <= i; k++)
            for (int64_t j = 0; j < c.right_sides; j++)
                put(sums, i, j, get(sums, i, j) + get(t, i, k));

    const array matrix = make_array("t", t, device_layout(false));
    const array b = make_array("b", sums, device_layout(false));
    solve_triangle(begin_operations(), (triangle){.matrix = matrix.given}, b.given, GEMM_NATIVE);
    end_operations();
    expect_below("the backward error, in roundoffs",
                 componentwise_error(t, read_back(&b), sums) / roundoff(c.type), sqrt((double)c.n));
}

static void solves_are_backward_stable_whatever_the_condition(void **state)
{
    static const double weights[] = {0.1, 0.5, 0.8, 1.2};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int w = 0; w < COUNT_OF(weights); w++)
            for (grading graded = UNGRADED; graded < GRADINGS; graded++)
                check_stability((triangle_case){type, 200, 1 + w % 2 * 2, 0}, weights[w], graded);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triangles_are_solved_from_their_own_half),
        cmocka_unit_test(large_triangles_are_solved),
        cmocka_unit_test(triangles_of_the_back_ends_own_width_are_solved),
        cmocka_unit_test(solves_are_backward_stable_whatever_the_condition),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
