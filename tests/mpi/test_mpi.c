/* stria_mpi_solve(), on however many ranks this is started with. Every rank makes the same matrices
 * and the same checks, so a failed check leaves none of them waiting. */
#include "cholesky/definite.h"
#include "stria/mpi.h"

#include <stdio.h>
#include <unistd.h>

static int rank, rank_count;

typedef struct outcome {
    stria_status status;
    stria_report report;
    view x;
} outcome;

typedef struct feeder {
    view a;
    int64_t elements;   /* that this rank was asked for */
    int64_t fails_from; /* that many on, if it is not 0 */
    stria_status failure;
} feeder;

static stria_status feed(void *data, int64_t row, int64_t col, stria_matrix to)
{
    feeder *f = data;

    f->elements += to.rows * to.cols;
    if (f->fails_from && f->elements >= f->fails_from)
        return stria_fail(rig.context, f->failure, "the mesh is gone");
    assign(to, block(f->a, between(row, row + to.rows), between(col, col + to.cols)));
    return STRIA_OK;
}

static stria_source fed(feeder *f)
{
    return (stria_source){.size = sizeof(stria_source),
                          .type = f->a.type,
                          .n = f->a.rows,
                          .fill = feed,
                          .fill_data = f};
}

/* Each rank has a copy of its own, behind a header. */
static stria_source filed(view a, bool row_major, FILE *file)
{
    static char path[64];
    const view stored = duplicate(row_major ? transposed(a) : a);
    const int64_t offset = 3 * element_size(a);

    if (!file || pwrite(fileno(file), stored.data, (size_t)bytes_in(a), offset) != bytes_in(a))
        abort();
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    return (stria_source){.size = sizeof(stria_source),
                          .type = a.type,
                          .n = a.rows,
                          .name = "a",
                          .path = path,
                          .offset = offset,
                          .row_major = row_major};
}

static void use_blocks(int64_t size)
{
    stria_options options = rig.options;

    options.stripe_width = size;
    use_options(options);
}

static outcome solve_source(stria_source a, stria_operation operation, view b)
{
    outcome got = {.report.size = sizeof got.report, .x = zeros(b.type, b.rows, b.cols)};

    got.status = stria_mpi_solve(rig.context, MPI_COMM_WORLD, operation, &a, rank ? no_view() : b,
                                 rank ? no_view() : got.x, &got.report);
    MPI_Bcast(got.x.data, (int)bytes_in(b), MPI_BYTE, 0, MPI_COMM_WORLD);
    expect_status(got.report.status, got.status);
    return got;
}

static outcome solve(view a, view b)
{
    return solve_source(fed(&(feeder){.a = a}), STRIA_PLAIN, b);
}

static outcome solve_alone(view a, stria_operation operation, view b)
{
    const stria_source source = {.size = sizeof source, .type = a.type, .n = a.rows, .matrix = a};
    outcome got = {.report.size = sizeof got.report, .x = zeros(b.type, b.rows, b.cols)};

    got.status = stria_solve_source(rig.context, operation, &source, b, got.x, &got.report);
    return got;
}

static void expect_figure(const char *what, double got, double wanted, double limit)
{
    expect_below(what, fabs(got - wanted), limit * fmax(fabs(wanted), 1e-300));
}

static void expect_as_alone(outcome got, view a, stria_operation operation, view b)
{
    const stria_report wanted = solve_alone(a, operation, b).report;
    const stria_report *report = &got.report;
    const double limit = is_single(a.type) ? 1e-2 : 1e-9;

    if (!expect_status(got.status, STRIA_OK))
        return;
    expect(report->n == a.rows && report->right_hand_sides == b.cols && report->residual_checked &&
               report->equilibrated == wanted.equilibrated && strstr(report->method, "ScaLAPACK"),
           "the report is of another job: %s", report->method);
    expect_below("backward error", report->backward_error, 20 * roundoff(a.type));
    expect_figure("rcond", report->rcond, wanted.rcond, limit);
    expect_figure("growth", report->pivot_growth, wanted.pivot_growth, limit);
    expect_figure("forward error", report->forward_error + 1e-300, wanted.forward_error + 1e-300,
                  1);
    expect_below("log |det|", fabs(report->log_abs_det - wanted.log_abs_det), limit);
    expect_below(
        "sign",
        hypot(report->det_sign[0] - wanted.det_sign[0], report->det_sign[1] - wanted.det_sign[1]),
        limit);
    if (!is_empty(b))
        expect_solution_of(operated(a, operation), got.x, b);
}

/* Rows and columns of sizes from 1/16 to 16, which is enough to have them scaled. */
static view graded_matrix(stria_type type, int64_t n)
{
    const view a = random_matrix(type, n, n);

    for (int64_t i = 0; i < n; i++) {
        scale_by(rows(a, between(i, i + 1)), ldexp(1, (int)random_below(9) - 4));
        scale_by(column(a, i), ldexp(1, (int)random_below(3) - 1));
    }
    return a;
}

enum { BY_CALLBACK, BY_COLUMNS, BY_ROWS, ROUTE_COUNT };

static void compare_one(stria_type type, int route, int64_t n, int64_t block_size, int64_t sides)
{
    begin_case("%s, route %d, n = %" PRId64 ", blocks of %" PRId64, type_name(type), route, n,
               block_size);

    const stria_operation operation = (stria_operation)random_below(3);
    feeder f = {.a = random_below(2) ? graded_matrix(type, n) : random_matrix(type, n, n)};
    const view b = random_matrix(type, n, sides);
    FILE *file = tmpfile();

    describe("operation %d", operation);
    use_blocks(block_size);
    expect_as_alone(
        solve_source(route == BY_CALLBACK ? fed(&f) : filed(f.a, route == BY_ROWS, file), operation,
                     b),
        f.a, operation, b);
    (void)fclose(file);
}

/* Among them are shares that are empty, and more right-hand sides than one block of them. */
static void answers_and_figures_are_those_of_one_process(void **state)
{
    static const int64_t shapes[][3] = {{1, 0, 1}, {5, 4, 2}, {37, 4, 19}, {24, 4, 0}};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int route = 0; route < ROUTE_COUNT; route++)
            for (int i = 0; i < COUNT_OF(shapes); i++)
                compare_one(type, route, shapes[i][0], shapes[i][1], shapes[i][2]);
    compare_one(STRIA_DOUBLE, BY_ROWS, 0, 0, 1);
    compare_one(STRIA_DOUBLE, BY_ROWS, 11, 1, 1);
    compare_one(STRIA_DOUBLE, BY_ROWS, 301, 0, 1);
}

static void check_structure(stria_type type, int route, stria_structure structure, bool stated)
{
    begin_case("%s, route %d, structure %d, stated %d", type_name(type), route, structure, stated);
    const bool is_definite = structure == STRIA_STRUCTURE_DEFINITE;
    const stria_triangle half = structure == STRIA_STRUCTURE_UPPER ? STRIA_UPPER : STRIA_LOWER;
    const stria_operation operation = (stria_operation)random_below(3);
    const view a =
        is_definite ? quick_definite_matrix(type, 23) : triangular_matrix(type, 23, half);
    const view b = random_matrix(type, a.rows, 2);
    stria_options options = rig.options;
    FILE *file = tmpfile();

    scale_symmetrically(a, is_definite ? 3 : 0);
    feeder f = {.a = stated ? triangle_of(a, half, NAN) : a};
    options.stripe_width = 4;
    options.structure = stated ? structure : STRIA_STRUCTURE_AUTO;
    use_options(options);

    const outcome got = solve_source(
        route == BY_CALLBACK ? fed(&f) : filed(f.a, route == BY_ROWS, file), operation, b);
    expect(strstr(got.report.method, is_definite ? "Cholesky" : "triangular") != NULL,
           "the method is %s", got.report.method);
    expect_as_alone(got, a, operation, b);
    (void)fclose(file);
}

static void structure_is_found_or_read_from_one_triangle(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int i = 0; i < 6; i++)
            check_structure(type, (i + (int)type) % ROUTE_COUNT,
                            (stria_structure)(STRIA_STRUCTURE_DEFINITE + i / 2), i % 2);
}

static void an_indefinite_matrix_goes_on_to_lu_or_is_reported(void **state)
{
    stria_options options = rig.options;

    (void)state;
    begin_case("indefinite");
    const view a = quick_definite_matrix(STRIA_DOUBLE, 23);
    const view b = random_matrix(STRIA_DOUBLE, 23, 1);
    put(a, 13, 13, 1e-9);
    use_blocks(4);

    const outcome got = solve(a, b);
    expect(strstr(got.report.fallback, "not positive definite") != NULL, "it says \"%s\"",
           got.report.fallback);
    expect_as_alone(got, a, STRIA_PLAIN, b);
    options.stripe_width = 4;
    options.structure = STRIA_STRUCTURE_DEFINITE;
    use_options(options);
    expect_status(solve(a, b).status, STRIA_NOT_DEFINITE);
    expect_message("column 14");
}

static view ones(stria_type type, int64_t n)
{
    const view b = zeros(type, n, 1);

    for (int64_t i = 0; i < n; i++)
        put(b, i, 0, 1);
    return b;
}

static void expect_not_good(view a)
{
    const stria_status status = solve(a, random_matrix(a.type, a.rows, 1)).status;

    expect(stria_status_kind_of(status) == STRIA_KIND_NUMERICAL, "it is %s",
           stria_status_name(status));
}

static void singular_matrices_are_never_good(void **state)
{
    static const double tenths[] = {.1, .2, .3, .4, .5, .6, .7, .8, .9};
    static const double last_zero[] = {1, 0, 0, 0, 1, 0, 0, 0, 0};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("%s", type_name(type));
        use_blocks(2);

        const view hilbert = zeros(type, 14, 14);
        for (int64_t i = 0; i < hilbert.rows; i++)
            for (int64_t j = 0; j < hilbert.cols; j++)
                put(hilbert, i, j, 1 / (double)(i + j + 1));
        expect_not_good(hilbert);
        expect_not_good(from_rows(type, 3, 3, tenths));
        expect(solve(zeros(type, 5, 5), ones(type, 5)).report.zero_pivot == 1, "not column 1");

        const outcome got = solve(from_rows(type, 3, 3, last_zero), ones(type, 3));
        expect_status(got.status, STRIA_SINGULAR);
        expect_message("the pivot in column 3 is zero");
        expect(got.report.zero_pivot == 3 && got.report.rcond == 0, "the report disagrees");
        expect_equal("x", got.x, zeros(type, 3, 1));
    }
}

/* Wilkinson's, if `below` is -1: the last `wide` columns all but double at each step. */
static view growth_matrix(stria_type type, int64_t n, int64_t wide, double below)
{
    const view a = identity(type, n);

    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            if (i != j && (j < i || j >= n - wide))
                put(a, i, j, j < i ? below : 1);
    return a;
}

static void growth_is_refined_away_or_reported(void **state)
{
    const double no_tie = -1 + 0x1p-20; /* which of equal pivots wins depends on the grid */
    const view wilkinson = growth_matrix(STRIA_DOUBLE, 60, 1, -1);
    const view a = growth_matrix(STRIA_DOUBLE, 60, 1, no_tie);
    const view x = random_matrix(a.type, a.rows, 1);

    (void)state;
    use_blocks(7);

    const outcome got = solve(a, product(a, x));
    expect_status(got.status, STRIA_OK);
    expect(got.report.refinement_steps > 0, "there was no refinement");
    expect_figure("growth", got.report.pivot_growth, 0x1p59, 1e-3);
    expect_near("x", got.x, x, 1e-12);
    expect_near("x", solve(wilkinson, product(wilkinson, x)).x, x, 1e-12);

    /* These overflow, and leave NaN for the pivot search. */
    expect_status(solve(growth_matrix(STRIA_FLOAT, 160, 20, no_tie), ones(STRIA_FLOAT, 160)).status,
                  STRIA_NON_FINITE);
    expect_message("overflow");
}

static void numbers_that_are_not_finite_are_placed(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("%s", type_name(type));
        use_blocks(2);

        const view a = random_matrix(type, 9, 9);
        const view b = random_matrix(type, 9, 2);
        put(a, 6, 5, NAN);
        expect_status(solve(a, b).status, STRIA_NON_FINITE);
        expect_message("a has NaN at row 7, column 6");
        put(a, 3, 2, is_complex(type) ? scalar_of(1, -INFINITY) : INFINITY);
        expect_status(solve(a, b).status, STRIA_NON_FINITE);
        expect_message("a has Inf at row 4, column 3");
        put(b, 8, 1, NAN);
        expect_status(solve(a, b).status, STRIA_NON_FINITE);
        expect_message("b has NaN at row 9, column 2");
    }
}

static void the_ends_of_the_range_are_solved(void **state)
{
    static const double scales[] = {0x1p-1030, 0x1p1020};

    (void)state;
    use_blocks(1);
    for (int i = 0; i < COUNT_OF(scales); i++) {
        const view a = from_rows(STRIA_DOUBLE, 2, 2, (double[]){2, 1, 1, 3});
        const view x = from_rows(STRIA_DOUBLE, 2, 1, (double[]){1, 2});

        scale_by(a, scales[i]);

        const outcome got = solve(a, product(a, x));
        expect_status(got.status, STRIA_OK);
        expect_near("x", got.x, x, 1e-15);
        expect_figure("log |det|", got.report.log_abs_det, log(5) + 2 * log(scales[i]), 1e-14);
    }
}

static void a_rank_takes_little_more_than_its_share(void **state)
{
    const int64_t n = 384;
    const int64_t share = n * n / rank_count;
    feeder f = {.a = dominant_matrix(STRIA_DOUBLE, n, n)};
    stria_options options = rig.options;

    (void)state;
    options.stripe_width = 8;
    options.memory = (share + 96 * n) * element_size(f.a); /* with a strip, vectors and probes */
    use_options(options);

    const outcome got = solve_source(fed(&f), STRIA_PLAIN, ones(f.a.type, n));
    expect_status(got.status, STRIA_OK);
    expect(f.elements % share == 0 && f.elements * rank_count * 8 == got.report.traffic.read,
           "it was asked for %" PRId64 " elements", f.elements);

    options.memory = rank == rank_count - 1 ? share : 0;
    use_options(options);
    expect_status(solve(f.a, ones(f.a.type, n)).status, STRIA_OUT_OF_MEMORY);
    expect_message("the rank's share");
}

static void expect_from_last_rank(stria_source a, stria_status status, const char *part)
{
    const outcome got = solve_source(a, STRIA_PLAIN, ones(STRIA_DOUBLE, 12));
    char name[32];

    (void)snprintf(name, sizeof name, "rank %d: ", rank_count - 1);
    expect_status(got.status, status);
    expect_message(part);
    expect_message(rank_count > 1 ? name : "");
    expect_equal("x", got.x, zeros(STRIA_DOUBLE, 12, 1));
}

static void a_fault_on_one_rank_ends_the_call_on_all(void **state)
{
    const bool is_last = rank == rank_count - 1;
    const view a = random_matrix(STRIA_DOUBLE, 12, 12);
    const int64_t share = a.rows * a.cols / rank_count;
    FILE *file = tmpfile();
    stria_source source = filed(a, true, file);

    (void)state;
    use_blocks(2);
    expect_from_last_rank(fed(&(feeder){a, 0, is_last, STRIA_IO_ERROR}), STRIA_IO_ERROR, "mesh");
    expect_from_last_rank(fed(&(feeder){a, 0, is_last ? share + 1 : 0, STRIA_INACCURATE}),
                          STRIA_NON_FINITE, "mesh");
    source.offset += is_last ? 8 : 0;
    expect_from_last_rank(source, STRIA_BAD_FILE, "a is too short");
    source.path = is_last ? "/no/such/file" : source.path;
    expect_from_last_rank(source, STRIA_BAD_FILE, "cannot open a");
    source.n -= is_last;
    if (rank_count > 1)
        expect_from_last_rank(source, STRIA_BAD_ARGUMENT, "11 rows of double here, but 12");
    source.size = is_last ? 0 : source.size;
    expect_from_last_rank(source, STRIA_BAD_ARGUMENT, "a.size");
    (void)fclose(file);
    expect_status(solve(a, ones(a.type, 12)).status, STRIA_OK);
}

static int cancel(void *data, const char *stage, double fraction)
{
    (void)data, (void)stage, (void)fraction;
    return 1;
}

static void what_cannot_be_done_is_refused(void **state)
{
    feeder f = {.a = identity(STRIA_DOUBLE, 4)};
    const view b = ones(f.a.type, 4);
    stria_source source = fed(&f);

    (void)state;
    expect_status(solve(f.a, ones(STRIA_COMPLEX_DOUBLE, 4)).status, STRIA_BAD_ARGUMENT);
    expect_message("b is complex double, but the matrix is double");
    expect_status(stria_mpi_solve(rig.context, MPI_COMM_NULL, STRIA_PLAIN, &source, b, b, NULL),
                  STRIA_BAD_ARGUMENT);
    expect_status(stria_mpi_solve(rank == rank_count - 1 ? NULL : rig.context, MPI_COMM_WORLD,
                                  STRIA_PLAIN, &source, b, b, NULL),
                  STRIA_BAD_ARGUMENT);
    source.n = 1 << 20;
    expect_status(solve_source(source, STRIA_PLAIN, b).status, STRIA_OUT_OF_MEMORY);
    expect_message("use more ranks");

    use_options((stria_options){.size = sizeof(stria_options), .device = STRIA_DEVICE_GPU});
    expect_status(solve(f.a, b).status, STRIA_UNSUPPORTED);
    use_options((stria_options){.size = sizeof(stria_options), .pivoting = STRIA_PIVOT_NONE});
    expect_status(solve(f.a, b).status, STRIA_UNSUPPORTED);
    use_options((stria_options){.size = sizeof(stria_options), .progress = cancel});
    expect_status(solve(f.a, b).status, STRIA_CANCELLED);
    use_options((stria_options){.size = sizeof(stria_options), .precision = STRIA_PRECISION_MIXED});
    expect(solve(f.a, b).report.fallback[0], "full precision was taken without a word");
}

static void groups_of_ranks_solve_side_by_side(void **state)
{
    feeder f = {.a = identity(STRIA_DOUBLE, 5 + rank % 2)};
    const stria_source a = fed(&f);
    const view x = ones(a.type, a.n);
    MPI_Comm half = MPI_COMM_NULL;

    (void)state;
    scale_by(f.a, 2 + 2 * (rank % 2));
    use_blocks(2);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    expect_status(stria_mpi_solve(rig.context, half, STRIA_PLAIN, &a, x, x, NULL), STRIA_OK);
    expect(get(x, 4, 0) == (rank < 2 ? 0.5 / (1 + rank) : 1), "x is wrong");
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_and_figures_are_those_of_one_process),
        cmocka_unit_test(structure_is_found_or_read_from_one_triangle),
        cmocka_unit_test(an_indefinite_matrix_goes_on_to_lu_or_is_reported),
        cmocka_unit_test(singular_matrices_are_never_good),
        cmocka_unit_test(growth_is_refined_away_or_reported),
        cmocka_unit_test(numbers_that_are_not_finite_are_placed),
        cmocka_unit_test(the_ends_of_the_range_are_solved),
        cmocka_unit_test(a_rank_takes_little_more_than_its_share),
        cmocka_unit_test(a_fault_on_one_rank_ends_the_call_on_all),
        cmocka_unit_test(what_cannot_be_done_is_refused),
        cmocka_unit_test(groups_of_ranks_solve_side_by_side),
    };

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank > 0 && !freopen("/dev/null", "w", stdout))
        return EXIT_FAILURE;

    const int status = run_suite(argc, argv, tests, COUNT_OF(tests));
    MPI_Finalize();
    return status;
}
