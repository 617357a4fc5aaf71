/* stria_batch_tridiagonal() solves what the dense matrix of its bands would. */
#include "batched/batches.h"

/* Each matrix has a column for each line of each item; a band may have one for each item. */
typedef struct lines {
    view bands[3], b;
    int64_t count;
    bool periodic;
} lines;

static lines random_lines(stria_type type, int64_t n, int64_t count, int64_t cols, bool periodic)
{
    lines s = {.b = random_matrix(type, n, count * cols), .count = count, .periodic = periodic};

    for (int k = 0; k < 3; k++)
        s.bands[k] = random_matrix(type, n, count * (random_below(3) ? cols : 1));
    return s;
}

static view dense_matrix(const lines *s, int64_t line)
{
    const int64_t n = s->b.rows;
    const view a = zeros(s->b.type, n, n);

    for (int64_t i = 0; i < n; i++)
        for (int k = 0; k < 3; k++) {
            const int64_t j = (i + k - 1 + n) % n;
            if (s->periodic || j == i + k - 1)
                put(a, i, j,
                    get(a, i, j) + get(s->bands[k], i, line / (s->b.cols / s->bands[k].cols)));
        }
    return a;
}

static view solve(const lines *s, stria_status wanted, const int32_t **info)
{
    const placing where = random_placing();
    const stria_bands bands = {make_batch("lower", s->bands[0], s->count, where).given,
                               make_batch("diagonal", s->bands[1], s->count, where).given,
                               make_batch("upper", s->bands[2], s->count, random_placing()).given,
                               s->periodic};
    const test_batch b = make_batch("b", s->b, s->count, where);
    const test_batch x = random_below(2) ? b : make_batch("x", s->b, s->count, random_placing());
    const array infos = make_plain("info", NULL, 4 * s->b.cols, where.on_device);
    stria_batch_report report = {.size = sizeof report, .info = infos.given.data};

    expect_outcome(stria_batch_tridiagonal(rig.context, bands, b.given, x.given, &report), &report,
                   wanted);
    *info = read_int32(&infos);
    return read_batch(&x);
}

static void check_lines(const lines *s)
{
    const int32_t *info = NULL;
    const view x = solve(s, STRIA_OK, &info);

    for (int64_t line = 0; line < x.cols; line++) {
        expect(info[line] == 0, "line %" PRId64 " has info %d", line, info[line]);
        if (line % 7 == 0 || line == x.cols - 1)
            expect_solution_of(dense_matrix(s, line), column(x, line), column(s->b, line));
    }
}

static void every_size_type_and_layout_is_solved(void **state)
{
    (void)state;
    for (int64_t n = 1; n <= 300 && !too_large(10 * n * n); n += n < 70 ? 1 : 93)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (int periodic = 0; periodic < 2; periodic++) {
                begin_case("%s, n = %" PRId64 ", periodic %d", type_name(type), n, periodic);

                const lines s =
                    random_lines(type, n, 1 + random_below(20), 1 + random_below(4), periodic);
                check_lines(&s);
            }
}

static void a_zero_diagonal_is_no_obstacle(void **state)
{
    (void)state;
    for (int periodic = 0; periodic < 2; periodic++) {
        const lines s = random_lines(STRIA_DOUBLE, 10, 5, 1, periodic);

        scale_by(s.bands[1], 0);
        for (int64_t t = 0; t < 5 && !periodic; t++) { /* which are not read */
            put(s.bands[0], 0, t, NAN);
            put(s.bands[2], 9, t, NAN);
        }
        check_lines(&s);
    }
}

static void a_bad_line_gets_its_own_status(void **state)
{
    (void)state;
    for (int64_t turn = 0; turn < 34; turn++) {
        const int64_t n = 17;
        const int64_t i = turn / 2;
        const int32_t *info = NULL;

        begin_case("trouble in row %" PRId64 ", periodic %d", i, (int)(turn % 2));
        const lines s = random_lines(STRIA_DOUBLE, n, 9, 1, turn % 2);
        const view clean = solve(&s, STRIA_OK, &info);
        put(s.bands[0], (i + 1) % n, 1, 0); /* column i of line 1 */
        put(s.bands[1], i, 1, 0);
        put(s.bands[2], (i + n - 1) % n, 1, 0);
        put(s.bands[1], i, 2, INFINITY);
        put(s.bands[0], greatest(i, 1), 3, NAN);
        put(s.bands[2], least(i, n - 2), 4, INFINITY);
        put(s.b, i, 5, NAN);

        const view x = solve(&s, STRIA_SINGULAR, &info);
        const int32_t wanted[] = {0, (int32_t)i + 1, -1, -1, -1, -1, 0, 0, 0};
        for (int64_t t = 0; t < 9; t++) {
            expect(info[t] == wanted[t], "line %" PRId64 " has info %d", t, info[t]);
            if (wanted[t] == 0)
                expect_same_bits("a good line", column(x, t), column(clean, t));
        }
        expect_all_nan("the failed answers", columns(x, between(1, 5)));
    }
}

/* A wave along the axis is an eigenvector of implicit diffusion, with constant coefficients. */
static void diffusion_runs_along_each_axis_of_a_grid(void **state)
{
    const int64_t rhs[] = {rig.small ? 6 : 70, 12, rig.small ? 9 : 80};
    const int64_t steps[] = {1, rhs[0], rhs[0] * rhs[1]};
    const int64_t cells = steps[2] * rhs[2];

    (void)state;
    for (int axis = 0; axis < 3; axis++) {
        const int inner = axis == 0 ? 1 : 0;
        const int outer = 3 - axis - inner;
        const double angle = 2 * M_PI / (double)rhs[axis];
        const view field = zeros(STRIA_DOUBLE, cells, 1);

        for (int64_t k = 0; k < cells; k++)
            put(field, k, 0,
                sin(angle * (double)(k / steps[axis] % rhs[axis]) +
                    (double)(k / steps[inner] % rhs[inner] + 3 * (k / steps[outer] % rhs[outer]))));

        const array u = make_array("u", field, (layout){.on_device = true});
        const array weights = make_plain("weights", (double[]){-2, 5}, 16, true);
        const double *w = weights.given.data;
        const stria_batch x = stria_batch_view(u.given.data, STRIA_DOUBLE, rhs[outer], rhs[axis],
                                               rhs[inner], steps[outer], steps[axis], steps[inner]);
        const stria_batch side = stria_batch_view(w, STRIA_DOUBLE, x.count, x.rows, 1, 0, 0, 0);
        const stria_batch middle =
            stria_batch_view(w + 1, STRIA_DOUBLE, x.count, x.rows, 1, 0, 0, 0);

        expect_status(
            stria_batch_tridiagonal(rig.context, (stria_bands){side, middle, side, 1}, x, x, NULL),
            STRIA_OK);
        scale_by(field, 1 / (5 - 4 * cos(angle)));
        expect_near("u", read_back(&u), field, 1e-12);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_type_and_layout_is_solved),
        cmocka_unit_test(a_zero_diagonal_is_no_obstacle),
        cmocka_unit_test(a_bad_line_gets_its_own_status),
        cmocka_unit_test(diffusion_runs_along_each_axis_of_a_grid),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
