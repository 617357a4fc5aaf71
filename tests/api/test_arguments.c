/* A bad argument is named, and nothing changes. */
#include "support/support.h"

enum { N = 4, FAULT_COUNT = 10 };

/* A view that is wrong in the given way, and what the message then says after its name. */
static const char *spoil(view *a, int fault)
{
    switch (fault) {
    case 0:
        a->data = NULL;
        return ": data is NULL";
    case 1:
        a->type = 0;
        return ": type 0";
    case 2:
        a->type = STRIA_INT64;
        return ": type 5";
    case 3:
        a->rows = -1;
        return ": the size -1 x 4";
    case 4:
        a->cols = INT64_MIN;
        return ": the size 4 x -";
    case 5:
        a->col_stride = N - 1;
        return ": strides (1, 3)";
    case 6:
        a->row_stride = 2;
        return ": strides (2, 4)";
    case 7:
        a->col_stride = -N;
        return ": strides (1, -4)";
    case 8:
        a->row_stride = a->col_stride = 0;
        return ": strides (0, 0)";
    default:
        a->col_stride = INT64_MAX / 2;
        return ": its size and strides";
    }
}

typedef struct arguments {
    view values;
    array a, b, pivots;
} arguments;

static arguments good_arguments(void)
{
    const layout plain = {.on_device = true};
    arguments given = {.values = dominant_matrix(STRIA_DOUBLE, N, N)};

    given.a = make_array("a", given.values, plain);
    given.b = make_array("b", given.values, plain);
    given.pivots =
        make_array("pivots", from_rows(STRIA_INT64, N, 1, (double[]){2, 2, 4, 4}), (layout){0});
    return given;
}

static void expect_refusal(stria_status status, const arguments *given, const char *name,
                           const char *fault)
{
    const char *message = stria_message(rig.context);

    expect_status(status, STRIA_BAD_ARGUMENT);
    expect(strncmp(message, name, strlen(name)) == 0 &&
               strncmp(message + strlen(name), fault, strlen(fault)) == 0,
           "the message \"%s\" does not start with \"%s%s\"", message, name, fault);
    expect_holds(&given->a, given->values);
    expect_holds(&given->b, given->values);
}

static stria_status lu_solve(view lu, const arguments *given, view b)
{
    return stria_lu_solve(rig.context, STRIA_PLAIN, lu, given->pivots.given.data, b);
}

static void malformed_views_are_refused(void **state)
{
    (void)state;
    for (int fault = 0; fault < FAULT_COUNT; fault++) {
        begin_case("fault %d", fault);
        const arguments given = good_arguments();
        view bad = given.a.given;
        const char *why = spoil(&bad, fault);
        int64_t zero_pivot = -7;

        expect_refusal(stria_lu_factor(rig.context, bad, given.pivots.given.data, &zero_pivot),
                       &given, "a", why);
        assert_int_equal(zero_pivot, -7);
        expect_refusal(lu_solve(bad, &given, given.b.given), &given, "lu", why);
        expect_refusal(lu_solve(given.b.given, &given, bad), &given, "b", why);
    }
}

static void arguments_that_disagree_are_refused(void **state)
{
    (void)state;
    const arguments given = good_arguments();
    const view a = given.a.given;
    const view b = given.b.given;
    const view complex_b = packed(b.data, STRIA_COMPLEX_DOUBLE, N, 2);

    expect_refusal(lu_solve(columns(a, between(0, 3)), &given, b), &given, "lu",
                   " is 4 x 3, not square");
    expect_refusal(lu_solve(a, &given, rows(b, between(0, 3))), &given, "b", " has 3 rows");
    expect_refusal(lu_solve(a, &given, complex_b), &given, "b", " is complex double");
    expect_refusal(lu_solve(a, &given, column(a, 3)), &given, "b", " overlaps lu");
    expect_refusal(stria_lu_solve(rig.context, 3, a, NULL, b), &given, "operation", " cannot be 3");
    expect_refusal(stria_lu_factor(rig.context, a, NULL, NULL), &given, "pivots", " is NULL");
    expect_refusal(stria_lu_factor(rig.context, a, a.data, NULL), &given, "pivots", " overlaps a");
}

static void a_copy_needs_a_like_matrix_that_lies_apart(void **state)
{
    const view a = random_matrix(STRIA_DOUBLE, N, N + 1);
    const view by_rows = transposed(zeros(STRIA_DOUBLE, N + 1, N));
    const struct {
        view to;
        const char *words;
    } refused[] = {{columns(by_rows, between(0, N)), "to has 4 columns"},
                   {rows(by_rows, between(0, 3)), "to has 3 rows"},
                   {zeros(STRIA_FLOAT, N, N + 1), "to is float"},
                   {a, "to overlaps from"}};

    (void)state;
    for (int i = 0; i < COUNT_OF(refused); i++) {
        expect_status(stria_copy_matrix(rig.context, a, refused[i].to), STRIA_BAD_ARGUMENT);
        expect_message(refused[i].words);
    }
    expect_status(stria_copy_matrix(rig.context, a, by_rows), STRIA_OK);
    expect_equal("the copy", by_rows, a);
}

static void pivots_out_of_range_are_refused(void **state)
{
    static const double bad_rows[] = {0, -1, 2, N + 1, 0x1p40};

    (void)state;
    for (int i = 0; i < COUNT_OF(bad_rows); i++) {
        begin_case("a pivot of %g", bad_rows[i]);
        const arguments given = good_arguments();

        put(given.pivots.host, 2, 0, bad_rows[i]);
        expect_refusal(lu_solve(given.a.given, &given, given.b.given), &given, "pivots[2]", " is ");
    }
}

/* The blocks of [A | B], stored by rows, interleave without sharing an element. */
static void blocks_of_one_array_are_accepted(void **state)
{
    (void)state;
    const view values = random_matrix(STRIA_DOUBLE, N, N + 1);
    const span left = between(0, N);
    const array both = make_array("both", values, device_layout(true));
    int64_t pivots[N];

    expect_status(stria_lu_factor(rig.context, columns(both.given, left), pivots, NULL), STRIA_OK);
    expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, columns(both.given, left), pivots,
                                 column(both.given, N)),
                  STRIA_OK);
    expect_solution_of(columns(values, left), column(read_back(&both), N), column(values, N));
}

/* "The stride of a dimension of length 1 is ignored, so a vector may have any positive step." */
static void a_vector_may_have_any_step(void **state)
{
    static const int64_t ignored[] = {0, 1, -5, 1000};

    (void)state;
    for (int variant = 0; variant < 4 * COUNT_OF(ignored); variant++) {
        begin_case("variant %d", variant);
        const int64_t n = 150;
        const view a = random_matrix(STRIA_DOUBLE, n, n);
        const view values = random_matrix(STRIA_DOUBLE, n, 1);
        const factored f = lapack_factor(a);
        const layout stepped = {
            .row_major = true, .on_device = variant % 2, .padding = variant % 4 < 2 ? 0 : 2};
        const array b = make_array("b", values, stepped);
        view given = b.given;

        given.col_stride = ignored[variant / 4];
        expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, f.lu, f.pivots.data, given),
                      STRIA_OK);
        expect_solution_of(a, read_back(&b), values);

        const array lone = make_array("column", values, stepped);
        int64_t pivot = 0;
        given.data = lone.given.data;
        expect_status(stria_lu_factor(rig.context, given, &pivot, NULL), STRIA_OK);
        expect_factors_of(values,
                          (factored){read_back(&lone), packed(&pivot, STRIA_INT64, 1, 1), 0});
    }
}

static void empty_matrices_need_no_memory(void **state)
{
    (void)state;
    const view none = stria_view(NULL, STRIA_DOUBLE, 0, 0, 0, 0);
    int64_t zero_pivot = -7;

    expect_status(stria_lu_factor(rig.context, none, NULL, &zero_pivot), STRIA_OK);
    assert_int_equal(zero_pivot, 0);
    expect_status(stria_lu_factor(rig.context, packed(NULL, STRIA_FLOAT, 5, 0), NULL, NULL),
                  STRIA_OK);
    expect_status(
        stria_lu_solve(rig.context, STRIA_PLAIN, none, NULL, packed(NULL, STRIA_DOUBLE, 0, 3)),
        STRIA_OK);
}

static void device_memory_that_cannot_be_used_is_named(void **state)
{
    (void)state;
    if (rig.engine->device != STRIA_DEVICE_GPU)
        skip();

    const arguments given = good_arguments();
    view misaligned = column(given.b.given, 0);
    misaligned.data = (char *)misaligned.data + 4;
    expect_refusal(lu_solve(given.a.given, &given, misaligned), &given, "b",
                   " is in GPU memory, and not aligned");

    use_options((stria_options){.size = sizeof(stria_options), .device = STRIA_DEVICE_CPU});
    expect_refusal(lu_solve(given.values, &given, given.b.given), &given, "b",
                   " is in GPU memory, but");
}

static void a_null_context_is_refused(void **state)
{
    (void)state;
    const view a = identity(STRIA_DOUBLE, 1);
    int64_t pivot = 1;

    assert_int_equal(stria_lu_factor(NULL, a, &pivot, NULL), STRIA_BAD_ARGUMENT);
    assert_int_equal(stria_lu_solve(NULL, STRIA_PLAIN, a, &pivot, duplicate(a)),
                     STRIA_BAD_ARGUMENT);
    assert_int_equal(stria_set_options(NULL, NULL), STRIA_BAD_ARGUMENT);
    assert_int_equal(stria_available_memory(NULL, STRIA_DEVICE_CPU), 0);
    assert_null(stria_gpu_name(NULL));
    assert_string_equal(stria_message(NULL), "context is NULL");
    stria_trim(NULL);
    stria_destroy(NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_views_are_refused),
        cmocka_unit_test(arguments_that_disagree_are_refused),
        cmocka_unit_test(a_copy_needs_a_like_matrix_that_lies_apart),
        cmocka_unit_test(pivots_out_of_range_are_refused),
        cmocka_unit_test(blocks_of_one_array_are_accepted),
        cmocka_unit_test(a_vector_may_have_any_step),
        cmocka_unit_test(empty_matrices_need_no_memory),
        cmocka_unit_test(device_memory_that_cannot_be_used_is_named),
        cmocka_unit_test(a_null_context_is_refused),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
