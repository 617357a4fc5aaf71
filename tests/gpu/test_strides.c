/* Small matrices whose elements lie more than 2^31 and 2^32 elements apart. */
#include "cholesky/definite.h"

/* The operands of a case lie side by side along the lines of one block of GPU memory. */
typedef struct lines {
    char *data;
    int64_t reach, count; /* the last of `count` lines starts `reach` elements after the first */
    int64_t used;
} lines;

enum { LINE_ELEMENTS = 1 << 14 };

/* 32 GiB, which take floats to 2^32 and every type to 2^31, or else as much as the GPU has room
 * for. */
static int64_t block_bytes(void)
{
    static int64_t bytes;

    if (!bytes)
        bytes =
            least((INT64_C(1) << 35) + (1 << 24), rig.engine->ops->free_bytes(rig.engine) / 4 * 3);
    return bytes;
}

static bool has_room(stria_type type, int64_t reach)
{
    return (reach + 8 * (int64_t)LINE_ELEMENTS) * (int64_t)stria_type_size(type) <= block_bytes();
}

static view column_major(view a, bool row_major)
{
    return row_major ? transposed(a) : a;
}

/* A copy of `values` with its first and last lines at least `reach` elements apart. Each operand is
 * given the same leading dimension or a multiple of it, so that none overlaps another. */
static view spread(lines *block, view values, bool row_major)
{
    const view stored = duplicate(column_major(values, row_major));
    const int64_t ld = round_up(pieces(block->reach, block->count - 1), 4);
    const int64_t gap = (block->count - 1) / greatest(stored.cols - 1, 1);
    const view far = stria_view(block->data + block->used * element_size(values), values.type,
                                stored.rows, stored.cols, 1, gap * ld);

    block->used += round_up(stored.rows, 4);
    upload(begin_operations(), stored, far);
    end_operations();
    return column_major(far, row_major);
}

static view gathered(view far)
{
    const bool row_major = far.row_stride != 1;
    const view stored = column_major(far, row_major);
    const view values = zeros(far.type, stored.rows, stored.cols);

    download(begin_operations(), stored, values);
    end_operations();
    return duplicate(column_major(values, row_major));
}

typedef struct strided_case {
    stria_type type;
    int64_t reach, n, sides;
    bool row_major;
} strided_case;

static void check_solve(strided_case c, lines block, stria_structure structure,
                        stria_precision precision)
{
    const view a_values = quick_definite_matrix(c.type, c.n);
    const view b_values = random_matrix(c.type, c.n, c.sides);
    const view a = spread(&block, a_values, c.row_major);
    const view b = spread(&block, b_values, c.row_major);
    const view x = spread(&block, zeros(c.type, c.n, c.sides), !c.row_major);
    stria_options options = rig.options;

    options.structure = structure;
    options.precision = precision;
    use_options(options);
    if (expect_status(stria_solve(rig.context, a, b, x, NULL), STRIA_OK))
        expect_solution_of(a_values, gathered(x), b_values);
    if (expect_status(stria_lstsq(rig.context, a, b, x, NULL, NULL), STRIA_OK))
        expect_solution_of(a_values, gathered(x), b_values);
}

static void check_in_place(strided_case c, lines block, bool by_cholesky)
{
    const view a_values = quick_definite_matrix(c.type, c.n);
    const view b_values = random_matrix(c.type, c.n, c.sides);
    const view a = spread(&block, a_values, c.row_major);
    const view x = spread(&block, b_values, c.row_major);
    int64_t *pivots = zeros(STRIA_INT64, c.n, 1).data;

    if (by_cholesky) {
        expect_status(stria_cholesky_factor(rig.context, STRIA_LOWER, a, NULL), STRIA_OK);
        expect_status(stria_cholesky_solve(rig.context, STRIA_LOWER, a, x), STRIA_OK);
    } else {
        expect_status(stria_lu_factor(rig.context, a, pivots, NULL), STRIA_OK);
        expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, a, pivots, x), STRIA_OK);
    }
    expect_solution_of(a_values, gathered(x), b_values);
}

/* Every order of each operand, and A conjugated, as the residual of any solve takes them. */
static void check_products(strided_case c, lines block)
{
    const view a = random_matrix(c.type, c.n, c.n);
    const view x = random_matrix(c.type, c.n, c.sides);
    const view b = random_matrix(c.type, c.n, c.sides);
    const view far_a = spread(&block, a, c.row_major);

    for (unsigned orders = 0; orders < 8; orders++) {
        const view far_x = spread(&block, x, orders & 1U);
        const view far_b = spread(&block, b, orders & 2U);
        const bool conjugate = (orders & 4U) && is_complex(c.type);

        subtract_product_as(begin_operations(), far_a, far_x, far_b,
                            (gemm_mode){.conjugate_a = conjugate});
        end_operations();
        expect_near("the residual", gathered(far_b), residual(conjugate ? conjugated(a) : a, x, b),
                    8 * (double)(c.n + 2) * roundoff(c.type));
    }
}

static void check_case(strided_case c)
{
    if (!has_room(c.type, c.reach))
        return;
    begin_case("%s reach %" PRId64 " n %" PRId64 " sides %" PRId64 " %s", type_name(c.type),
               c.reach, c.n, c.sides, c.row_major ? "row-major" : "column-major");

    const lines block = {case_device_memory(block_bytes()), c.reach, c.n, 0};
    check_products(c, block);
    check_in_place(c, block, false);
    check_in_place(c, block, true);
    check_solve(c, block, STRIA_STRUCTURE_GENERAL, STRIA_PRECISION_FULL);
    check_solve(c, block, STRIA_STRUCTURE_AUTO,
                is_single(c.type) ? STRIA_PRECISION_FULL : STRIA_PRECISION_MIXED);
}

static void check_reach(int64_t reach)
{
    static const int64_t sizes[] = {3, 161};

    if (rig.small || !has_room(STRIA_FLOAT, reach))
        skip();
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int s = 0; s < COUNT_OF(sizes); s++)
            for (int variant = 0; variant < 4; variant++)
                check_case((strided_case){type, reach, sizes[s], variant < 2 ? 1 : 3, variant % 2});
}

/* The first two are the farthest that reach cuBLAS whole, at the two sizes. */
static void elements_may_lie_almost_two_to_the_31_apart(void **state)
{
    (void)state;
    check_reach((INT64_C(1) << 31) / 3 * 2 - 1024);
    check_reach((INT64_C(1) << 31) / 161 * 160 - 1024);
    check_reach((INT64_C(1) << 31) - 1024);
}

static void elements_may_lie_more_than_two_to_the_31_apart(void **state)
{
    (void)state;
    check_reach((INT64_C(1) << 31) + 16);
}

static void elements_may_lie_more_than_two_to_the_32_apart(void **state)
{
    (void)state;
    check_reach((INT64_C(1) << 32) + 16);
}

/* At this size the updates of the trailing matrix, GEMM and HERK, reach that far too. */
static void so_may_those_of_a_matrix_with_several_stripes(void **state)
{
    const int64_t reach = INT64_C(3) << 31;

    (void)state;
    for (int row_major = 0; row_major < 2 && !rig.small && has_room(STRIA_FLOAT, reach);
         row_major++) {
        const strided_case c = {STRIA_FLOAT, reach, 900, 1, row_major};

        begin_case("%s", row_major ? "row-major" : "column-major");
        const lines block = {case_device_memory(block_bytes()), reach, c.n, 0};
        check_in_place(c, block, false);
        check_in_place(c, block, true);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_may_lie_almost_two_to_the_31_apart),
        cmocka_unit_test(elements_may_lie_more_than_two_to_the_31_apart),
        cmocka_unit_test(elements_may_lie_more_than_two_to_the_32_apart),
        cmocka_unit_test(so_may_those_of_a_matrix_with_several_stripes),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
