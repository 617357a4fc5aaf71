/* The dense calls of <stria/batched.h> give LAPACK's answers, in every size, type and layout. */
#include "batched/batches.h"

enum { EVERY_SIZE_TO = 70 };

typedef void size_check(stria_type type, int64_t n);

/* Each is at or beside a size at which some back end changes its method. */
static const int64_t beyond[] = {96, 97, 128, 131, 200, 256, 257, 449, 512, 513};
static const int64_t spread[] = {1,  2,  3,  4,  5,  6,  7,  8,   9,   13, 16,
                                 17, 31, 32, 33, 48, 64, 65, 100, 257, 520};

/* Enough to leave a part of a vector, a warp and a block over. */
static int64_t count_for(int64_t n)
{
    if (n <= 8)
        return rig.small ? 35 : 130 + n;
    return n <= 32 ? 19 : 2 + (n <= EVERY_SIZE_TO);
}

/* Large items take the types in turn. */
static void check_size(size_check *check, const char *what, int64_t n)
{
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE && !too_large(n * n * 2); type++) {
        if (n > 256 && !rig.real_gpu && type != FIRST_TYPE + n % 4)
            continue;
        begin_case("%s, %s, n = %" PRId64, what, type_name(type), n);
        check(type, n);
    }
}

static void check_spread(size_check *check, const char *what)
{
    for (int i = 0; i < COUNT_OF(spread); i++)
        check_size(check, what, spread[i]);
}

static void expect_all_good(const array *info, int64_t count)
{
    const int32_t *got = read_int32(info);

    for (int64_t t = 0; t < count; t++)
        if (!expect(got[t] == 0, "item %" PRId64 " has info %d", t, got[t]))
            return;
}

/* The helpers keep their memory until the next case, so only some items are looked at. */
static int64_t next_sample(int64_t t, int64_t count)
{
    return t + 1 < count ? least(t + 1 + count / 12, count - 1) : count;
}

static void expect_solutions(view a, view x, view b, int64_t count)
{
    for (int64_t t = 0; t < count; t = next_sample(t, count))
        expect_solution_of(item_in(a, count, t), item_in(x, count, t), item_in(b, count, t));
}

static void solve_placed(view a, view b, int64_t count, placing of_a, placing of_x, bool in_place)
{
    const test_batch matrices = make_batch("a", a, count, of_a);
    const test_batch rhs = make_batch("b", b, count, of_x);
    const test_batch x = in_place ? rhs : make_batch("x", b, count, of_x);
    const array info = make_plain("info", NULL, 4 * count, of_x.on_device);
    stria_batch_report report = {.size = sizeof report, .info = info.given.data};

    expect_status(stria_batch_solve(rig.context, matrices.given, rhs.given, x.given, &report),
                  STRIA_OK);
    expect_solutions(a, read_batch(&x), b, count);
    expect_all_good(&info, count);
    expect_same_bits("a", read_batch(&matrices), a);
    if (!in_place)
        expect_same_bits("b", read_batch(&rhs), b);
}

static void check_solve(stria_type type, int64_t n)
{
    const int64_t count = count_for(n);
    const view a = random_matrix(type, n, n * count);
    const view b = random_matrix(type, n, count);

    for (arrangement how = BY_ROWS; how < ARRANGEMENTS; how++) {
        const placing where = {how, true};
        if ((n <= EVERY_SIZE_TO && !rig.small) || how == (n + type) % ARRANGEMENTS)
            solve_placed(a, b, count, where, where, random_below(2));
    }
}

static void every_size_type_and_layout_is_solved(void **state)
{
    (void)state;
    for (int64_t n = 1; n <= EVERY_SIZE_TO; n++)
        check_size(check_solve, "solve", n);
    for (int i = 0; i < COUNT_OF(beyond); i++)
        check_size(check_solve, "solve", beyond[i]);
}

static void check_many_rhs(stria_type type, int64_t n)
{
    const int64_t count = count_for(n);
    const int64_t k = 2 + random_below(18);

    solve_placed(random_matrix(type, n, n * count), random_matrix(type, n, k * count), count,
                 random_placing(), random_placing(), random_below(2));
}

static void any_number_of_right_hand_sides_is_solved(void **state)
{
    static const int64_t shapes[][2] = {{3, 1025}, {20, 1025}, {40, 1025}, {2, 1 << 20}};

    (void)state;
    check_spread(check_many_rhs, "several right-hand sides");
    for (int i = 0; i < COUNT_OF(shapes) && !too_large(shapes[i][0] * shapes[i][1]); i++) {
        const int64_t n = shapes[i][0];
        begin_case("n = %" PRId64 " with %" PRId64 " right-hand sides", n, shapes[i][1]);
        solve_placed(random_matrix(STRIA_DOUBLE, n, n),
                     random_matrix(STRIA_DOUBLE, n, shapes[i][1]), 1, random_placing(),
                     random_placing(), true);
    }
}

static factored factors_of_item(view all, const int32_t *pivots, int64_t count, int64_t t)
{
    const factored f = {item_in(all, count, t), zeros(STRIA_INT64, all.rows, 1), 0};

    for (int64_t k = 0; k < all.rows; k++)
        put(f.pivots, k, 0, pivots ? pivots[t * all.rows + k] : (double)k + 1);
    return f;
}

static void substitute(stria_operation operation, view a, stria_batch lu, const int32_t *pivots)
{
    const view b = random_matrix(a.type, a.rows, lu.count * (1 + random_below(3)));
    const test_batch x = make_batch("b", b, lu.count, random_placing());

    expect_status(
        stria_batch_substitute(rig.context, operation, lu, pivots, x.given, x.given, NULL),
        STRIA_OK);

    const view answers = read_batch(&x);
    for (int64_t t = 0; t < lu.count; t = next_sample(t, lu.count))
        expect_solution_of(operated(item_in(a, lu.count, t), operation),
                           item_in(answers, lu.count, t), item_in(b, lu.count, t));
}

static void factor_and_substitute(view a, int64_t count, bool pivoting)
{
    const int64_t n = a.rows;
    const test_batch lu = make_batch("a", a, count, random_placing());
    const array pivots = make_plain("pivots", NULL, 4 * n * count, random_below(4));
    int32_t *given = pivoting || random_below(2) ? pivots.given.data : NULL;

    expect_status(stria_batch_factor(rig.context, lu.given, given, NULL), STRIA_OK);
    for (stria_operation each = STRIA_PLAIN; each <= STRIA_CONJUGATE_TRANSPOSE; each++)
        substitute(each, a, lu.given, given);

    const view all = read_batch(&lu);
    const int32_t *rows = given ? read_int32(&pivots) : NULL;
    for (int64_t t = 0; t < count; t = next_sample(t, count)) {
        const factored got = factors_of_item(all, rows, count, t);
        expect_factors_of(item_in(a, count, t), got);
        if (pivoting)
            expect_lapack_pivots(got, lapack_factor(item_in(a, count, t)));
        else
            expect_equal("pivots", got.pivots, factors_of_item(all, NULL, count, t).pivots);
    }
}

static void check_factor(stria_type type, int64_t n)
{
    factor_and_substitute(random_matrix(type, n, n * count_for(n)), count_for(n), true);
}

static void factors_and_pivots_are_those_of_lapack(void **state)
{
    (void)state;
    for (int64_t n = 1; n <= EVERY_SIZE_TO; n++)
        check_size(check_factor, "factor", n);
    for (int i = 0; i < COUNT_OF(beyond); i += 2)
        check_size(check_factor, "factor", beyond[i + 1]);
}

static view side_by_side(view (*make)(stria_type, int64_t, int64_t), stria_type type, int64_t n,
                         int64_t count)
{
    const view all = zeros(type, n, n * count);

    for (int64_t t = 0; t < count; t++)
        assign(item_in(all, count, t), make(type, n, n));
    return all;
}

static void check_ties(stria_type type, int64_t n)
{
    const int64_t count = least(count_for(n), 9);
    const view a = side_by_side(tied_matrix, type, n, count);
    const test_batch lu = make_batch("a", a, count, random_placing());
    const array pivots = make_plain("pivots", NULL, 4 * n * count, true);

    expect_status(stria_batch_factor(rig.context, lu.given, pivots.given.data, NULL), STRIA_OK);

    const view all = read_batch(&lu);
    const int32_t *rows = read_int32(&pivots);
    for (int64_t t = 0; t < count; t++) {
        const factored wanted = lapack_factor(item_in(a, count, t));
        expect_equal("pivots", factors_of_item(all, rows, count, t).pivots, wanted.pivots);
        expect_equal("factors", item_in(all, count, t), wanted.lu);
    }
}

static void ties_go_to_the_first_row(void **state)
{
    (void)state;
    check_spread(check_ties, "ties");
}

/* The first column would call for an exchange. */
static void check_unpivoted(stria_type type, int64_t n)
{
    const int64_t count = least(count_for(n), 9);
    const view a = side_by_side(dominant_matrix, type, n, count);
    stria_options options = rig.options;

    put(a, n - 1, 0, 1.5 * get(a, 0, 0));
    options.pivoting = STRIA_PIVOT_NONE;
    use_options(options);
    factor_and_substitute(a, count, false);
    solve_placed(a, random_matrix(type, n, count), count, random_placing(), random_placing(),
                 false);
}

static void pivoting_can_be_turned_off(void **state)
{
    (void)state;
    check_spread(check_unpivoted, "no pivoting");
}

static void check_inverse(stria_type type, int64_t n)
{
    const int64_t count = count_for(n);
    const view a = random_matrix(type, n, n * count);
    const test_batch matrices = make_batch("a", a, count, random_placing());
    const test_batch inverse =
        random_below(2) ? matrices : make_batch("inverse", a, count, random_placing());
    const array rcond = make_plain("rcond", NULL, 8 * count, random_below(4));
    stria_batch_report report = {.size = sizeof report, .rcond = rcond.given.data};
    const stria_status status =
        stria_batch_inverse(rig.context, matrices.given, inverse.given, &report);

    if (status != STRIA_ILL_CONDITIONED || !is_single(type)) /* as a few large random ones are */
        expect_status(status, STRIA_OK);

    const view x = read_batch(&inverse);
    const double *diagnostics = read_doubles(&rcond);
    for (int64_t t = 0; t < count; t = next_sample(t, count)) {
        const double condition = norm_one(item_in(a, count, t)) * norm_one(item_in(x, count, t));
        expect_solution_of(item_in(a, count, t), item_in(x, count, t), identity(type, n));
        expect_below("the error of rcond", fabs(diagnostics[t] * condition - 1), 1e-10);
    }
}

static void inverses_come_with_their_condition(void **state)
{
    (void)state;
    check_spread(check_inverse, "inverse");
}

/* log det, from LAPACK's factors in double. */
static scalar log_determinant(view a)
{
    const factored f = lapack_factor(converted(a, wide_type(a.type)));
    scalar sum = 0;

    for (int64_t k = 0; k < a.rows; k++)
        sum += clog(get(f.lu, k, k) * (integer_at(f.pivots, k) == k + 1 ? 1 : -1));
    return sum;
}

/* Dominant matrices with their rows shuffled have exchanges, and yet a well-defined determinant. */
static void check_determinant(stria_type type, int64_t n)
{
    const int64_t count = least(count_for(n), 9);
    const view a = side_by_side(dominant_matrix, type, n, count);
    const bool logarithmic = n > 16 || random_below(2);

    for (int64_t i = 0; i < n; i++)
        exchange_rows(a, i, random_below(n));

    const test_batch matrices = make_batch("a", a, count, random_placing());
    const array values =
        make_array("values", zeros(type, count, 1), (layout){.on_device = random_below(4)});
    const array logs = make_plain("log_abs", NULL, 8 * count, random_below(4));
    expect_status(stria_batch_determinant(rig.context, matrices.given, values.given.data,
                                          logarithmic ? logs.given.data : NULL, NULL),
                  STRIA_OK);

    const view got = read_back(&values);
    const double *log_abs = read_doubles(&logs);
    for (int64_t t = 0; t < count; t++) {
        const scalar wanted = log_determinant(item_in(a, count, t));
        const scalar ratio = get(got, t, 0) * cexp((logarithmic ? log_abs[t] : 0) - wanted);
        expect_below("the relative error", modulus(ratio - 1),
                     RESIDUAL_LIMIT * (double)n * (roundoff(type) + 0x1p-53 * modulus(wanted)));
    }
    expect_same_bits("a", read_batch(&matrices), a);
}

static void determinants_are_those_of_lapack(void **state)
{
    (void)state;
    check_spread(check_determinant, "determinant");
}

/* Items of unequal sizes, each row-major with no gaps, one after another in one array. */
typedef struct ragged {
    stria_batch given;
    array memory;
    int64_t *starts;
} ragged;

static view ragged_item(const ragged *r, view memory, const int64_t *sizes, int64_t t)
{
    const int64_t cols = r->given.cols == 1 ? 1 : sizes[t];
    return stria_view(rows(memory, between(r->starts[t], memory.rows)).data, memory.type, sizes[t],
                      cols, cols, 1);
}

static ragged make_ragged(stria_batch shape, const int64_t *sizes, bool on_device)
{
    ragged r = {shape, .starts = case_memory((shape.count + 1) * (int64_t)sizeof(int64_t))};
    void **pointers = case_memory(shape.count * (int64_t)sizeof(void *));

    r.starts[0] = 0;
    for (int64_t t = 0; t < shape.count; t++)
        r.starts[t + 1] = r.starts[t] + sizes[t] * (shape.cols == 1 ? 1 : sizes[t]);
    r.memory = make_array("items", random_matrix(shape.type, r.starts[shape.count] + 1, 1),
                          (layout){.on_device = on_device});
    for (int64_t t = 0; t < shape.count; t++)
        pointers[t] = sizes[t] ? ragged_item(&r, r.memory.given, sizes, t).data : NULL;
    r.given.data =
        make_plain("pointers", pointers, shape.count * (int64_t)sizeof(void *), on_device)
            .given.data;
    return r;
}

static void check_unequal_sizes(stria_type type, int64_t largest)
{
    const int64_t count = 45;
    const bool on_device = random_below(3);
    int64_t *sizes = case_memory(count * (int64_t)sizeof *sizes);

    for (int64_t t = 0; t < count; t++)
        sizes[t] = t == 7 ? largest : random_below(least(largest, t % 5 ? 20 : 90) + 1);

    const int64_t *given =
        make_plain("sizes", sizes, 8 * count, on_device && random_below(3)).given.data;
    const ragged a = make_ragged(
        stria_batch_pointers(NULL, type, count, largest, largest, 0, 1, given), sizes, on_device);
    const ragged x = make_ragged(stria_batch_pointers(NULL, type, count, largest, 1, 1, 0, NULL),
                                 sizes, on_device);
    const array pivots = make_plain("pivots", NULL, 4 * largest * count, on_device);
    const array info = make_plain("info", NULL, 4 * count, on_device);
    const view matrices = duplicate(a.memory.host);
    const view b = duplicate(x.memory.host);
    const int way = (int)random_below(3);
    const stria_operation operation = way == 1 ? (stria_operation)random_below(3) : STRIA_PLAIN;
    stria_batch_report report = {.size = sizeof report, .info = info.given.data};

    if (way == 0) {
        report.backward_error = make_plain("errors", NULL, 8 * count, on_device).given.data;
        expect_status(stria_batch_solve(rig.context, a.given, x.given, x.given, &report), STRIA_OK);
    } else if (way == 1) {
        expect_status(stria_batch_factor(rig.context, a.given, pivots.given.data, NULL), STRIA_OK);
        expect_status(stria_batch_substitute(rig.context, operation, a.given, pivots.given.data,
                                             x.given, x.given, &report),
                      STRIA_OK);
    } else {
        expect_status(stria_batch_inverse(rig.context, a.given, a.given, &report), STRIA_OK);
    }
    expect_all_good(&info, count);

    const ragged *out = way == 2 ? &a : &x;
    const view answers = read_back(&out->memory);
    for (int64_t t = 0; t < count; t++)
        if (sizes[t] > 0)
            expect_solution_of(operated(ragged_item(&a, matrices, sizes, t), operation),
                               ragged_item(out, answers, sizes, t),
                               way == 2 ? identity(type, sizes[t]) : ragged_item(&x, b, sizes, t));
}

/* Item t is the leading part of a matrix that starts as [0 2; 3 0], and goes on as the identity. */
static void determinants_need_no_option_and_follow_each_size(void **state)
{
    const int64_t sizes[] = {0, 1, 2, 9, 40, 100, rig.small ? 3 : 520};
    const int64_t n = 520;
    const view a = identity(STRIA_DOUBLE, n);
    double values[COUNT_OF(sizes)];
    stria_batch items = stria_batch_view(a.data, a.type, COUNT_OF(sizes), n, n, 0, 1, a.col_stride);
    stria_options options = rig.options;

    (void)state;
    assign(block(a, between(0, 2), between(0, 2)), from_rows(a.type, 2, 2, (double[]){0, 2, 3, 0}));
    items.sizes = sizes;
    options.pivoting = STRIA_PIVOT_NONE;
    use_options(options);
    expect_status(stria_batch_determinant(rig.context, items, values, NULL, NULL), STRIA_OK);
    for (int t = 0; t < COUNT_OF(sizes); t++)
        expect(values[t] == (t < 2 ? 1 - t : -6), "determinant %d is %g", t, values[t]);
}

static void items_may_have_sizes_of_their_own(void **state)
{
    (void)state;
    check_spread(check_unequal_sizes, "unequal sizes");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_type_and_layout_is_solved),
        cmocka_unit_test(any_number_of_right_hand_sides_is_solved),
        cmocka_unit_test(factors_and_pivots_are_those_of_lapack),
        cmocka_unit_test(ties_go_to_the_first_row),
        cmocka_unit_test(pivoting_can_be_turned_off),
        cmocka_unit_test(inverses_come_with_their_condition),
        cmocka_unit_test(determinants_are_those_of_lapack),
        cmocka_unit_test(determinants_need_no_option_and_follow_each_size),
        cmocka_unit_test(items_may_have_sizes_of_their_own),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
