/* The operations that move elements: memory, transfers, copies, fills and row interchanges. */
#include "backend/shapes.h"

static void memory_is_owned_until_released(void **state)
{
    (void)state;
    const backend_ops *ops = rig.engine->ops;
    char *memory = ops->allocate(rig.engine, 1000);

    assert_non_null(memory);
    assert_true(ops->free_bytes(rig.engine) > 0);
    if (rig.engine->device == STRIA_DEVICE_GPU) {
        assert_true(ops->owns(rig.engine, memory));
        assert_true(ops->owns(rig.engine, memory + 999));
        assert_false(ops->owns(rig.engine, &memory));
        assert_false(ops->owns(rig.engine, case_memory(1000)));
    }
    ops->release(rig.engine, memory);
}

/* The host's allocator may promise anything, and a memory checker takes the refusal as an error. */
static void a_refused_allocation_leaves_no_error(void **state)
{
    (void)state;
    if (rig.engine->device != STRIA_DEVICE_GPU || rig.small)
        skip();

    const array a = make_array("a", zeros(STRIA_DOUBLE, 5, 5), device_layout(false));
    const queue q = begin_operations();
    expect(!rig.engine->ops->allocate(rig.engine, INT64_C(1) << 50), "a pebibyte was granted");
    set_identity(q, a.given);
    end_operations();
    expect_holds(&a, identity(STRIA_DOUBLE, 5));
}

static void check_transfer(shape_case c)
{
    const view values = random_matrix(c.type, c.rows, c.cols);
    const view blank = zeros(c.type, c.rows, c.cols);
    const array from = make_array("from", values, host_layout(c.row_major));
    const array held = make_array("held", blank, device_layout(c.row_major));
    const array to = make_array("to", blank, host_layout(c.row_major));

    const queue q = begin_operations();
    upload(q, from.given, held.given);
    assign(from.host, blank); /* the host's side is finished with */
    download(q, held.given, to.given);
    expect_equal("to, before the call ends", to.host, values);
    end_operations();
    expect_holds(&held, values);
    expect_holds(&to, values);
}

static void transfers_keep_every_element(void **state)
{
    (void)state;
    sweep_shapes("transfer", check_transfer);
}

static void large_transfers_keep_every_element(void **state)
{
    static const int64_t shapes[][2] = {{3001, 3003}, {5000003, 2}};

    (void)state;
    for (int s = 0; s < COUNT_OF(shapes) && !too_large(shapes[s][0] * shapes[s][1]); s++) {
        begin_case("transfer %" PRId64 " x %" PRId64, shapes[s][0], shapes[s][1]);
        check_transfer((shape_case){STRIA_DOUBLE, shapes[s][0], shapes[s][1], false});
    }
}

static view copied(view from, view to, copy_mode mode)
{
    const view result = duplicate(to);

    for (int64_t j = 0; j < to.cols; j++)
        for (int64_t i = 0; i < to.rows; i++) {
            scalar x = mode.conjugate ? conj(get(from, i, j)) : get(from, i, j);

            if (mode.row_scale.data)
                x *= creal(get(mode.row_scale, i, 0));
            if (mode.col_scale.data)
                x *= creal(get(mode.col_scale, j, 0));
            put(result, i, j, mode.add ? get(to, i, j) + x : x);
        }
    return result;
}

/* Powers of two, so that a fused multiply-add rounds as two operations do. */
static array make_scales(const char *name, int64_t count)
{
    const view scales = zeros(STRIA_DOUBLE, count, 1);

    for (int64_t i = 0; i < count; i++)
        put(scales, i, 0, ldexp(1, (int)random_below(41) - 20));
    return make_array(name, scales, (layout){.on_device = true});
}

/* The bits of `flags`: conjugate, add, scale the rows, scale the columns. */
static void check_copy_between(const array *from, const array *to, unsigned flags)
{
    copy_mode on_host = {.conjugate = flags & 1U, .add = flags & 2U};
    copy_mode mode = on_host;

    describe(", to %s%s%s", type_name(to->host.type), mode.conjugate ? ", conjugate" : "",
             mode.add ? ", add" : "");
    if (flags & 4U) {
        const array scales = make_scales("row_scale", to->host.rows);
        on_host.row_scale = scales.host;
        mode.row_scale = scales.given;
    }
    if (flags & 8U) {
        const array scales = make_scales("col_scale", to->host.cols);
        on_host.col_scale = scales.host;
        mode.col_scale = scales.given;
    }

    const view wanted = copied(from->host, to->host, on_host);
    copy_as(begin_operations(), from->given, to->given, mode);
    end_operations();
    expect_holds(to, wanted);
}

static void check_copy(shape_case c, stria_type to_type, bool to_row_major, unsigned flags)
{
    const view values = random_matrix(c.type, c.rows, c.cols);
    const view old = random_matrix(to_type, c.rows, c.cols);

    if (!(flags & 2U))
        scale_by(old, NAN);
    const array from = make_array("from", values, device_layout(c.row_major));
    const array to = make_array("to", old, device_layout(to_row_major));
    check_copy_between(&from, &to, flags);
    expect_holds(&from, values);
}

static void check_plain_copies(shape_case c)
{
    check_copy(c, c.type, false, 0);
    check_copy(c, c.type, true, 0);
}

static void copies_keep_or_change_the_order(void **state)
{
    (void)state;
    sweep_shapes("copy", check_plain_copies);
}

static void copies_convert_scale_conjugate_and_add(void **state)
{
    (void)state;
    for (stria_type from = FIRST_TYPE; from <= LAST_TYPE; from++)
        for (stria_type to = FIRST_TYPE; to <= LAST_TYPE; to++)
            for (unsigned flags = 0; flags < 16; flags += rig.small ? 5 : 1) {
                begin_case("copy %s 67 x 35, types %d %d, flags %u", type_name(from), from, to,
                           flags);
                const shape_case c = {from, 67, 35, random_below(2)};
                check_copy(c, to, random_below(2), flags);
            }
}

static void check_copy_in_place(shape_case c)
{
    const array a =
        make_array("a", random_matrix(c.type, c.rows, c.cols), device_layout(c.row_major));
    check_copy_between(&a, &a, 1U | (unsigned)random_below(16));
}

static void copies_work_in_place(void **state)
{
    (void)state;
    sweep_shapes("copy in place", check_copy_in_place);
}

static void copies_scale_before_they_narrow(void **state)
{
    (void)state;
    const layout plain = {.on_device = true};
    const array from =
        make_array("from", from_rows(STRIA_DOUBLE, 1, 1, (double[]){0x3p900}), plain);
    const array scale =
        make_array("scale", from_rows(STRIA_DOUBLE, 1, 1, (double[]){0x1p-900}), plain);
    const array to = make_array("to", zeros(STRIA_FLOAT, 1, 1), plain);

    copy_as(begin_operations(), from.given, to.given, (copy_mode){.row_scale = scale.given});
    end_operations();
    expect_holds(&to, from_rows(STRIA_FLOAT, 1, 1, (double[]){3}));
}

static void check_diagonal_copy(shape_case c)
{
    const view values = random_matrix(c.type, c.rows, c.cols);
    const array a = make_array("a", values, device_layout(c.row_major));
    const array to = make_array("to", zeros(STRIA_COMPLEX_DOUBLE, least(c.rows, c.cols), 1),
                                device_layout(false));

    copy(begin_operations(), diagonal(a.given), to.given);
    end_operations();
    expect_holds(&to, diagonal(values));
}

static void copies_gather_a_diagonal(void **state)
{
    (void)state;
    sweep_shapes("copy of a diagonal", check_diagonal_copy);
}

static void square_matrices_are_transposed_in_place(void **state)
{
    static const int64_t sizes[] = {1, 2, 31, 32, 33, 64, 65, 129, 513};

    (void)state;
    if (!rig.engine->row_major_from)
        skip();
    for (int s = 0; s < COUNT_OF(sizes) && !too_large(sizes[s] * sizes[s]); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            begin_case("transpose %s n %" PRId64, type_name(type), sizes[s]);
            const view values = random_matrix(type, sizes[s], sizes[s]);
            const array a = make_array("a", values, device_layout(false));

            transpose_in_place(begin_operations(), a.given);
            end_operations();
            expect_holds(&a, transposed(values));
        }
}

static void check_fill(shape_case c)
{
    const view wanted = zeros(c.type, c.rows, c.cols);
    const view old = random_matrix(c.type, c.rows, c.cols);

    scale_by(old, NAN);
    const array a = make_array("a", old, device_layout(c.row_major));
    set_zero(begin_operations(), a.given);
    end_operations();
    expect_holds(&a, wanted);

    set_identity(begin_operations(), a.given);
    end_operations();
    for (int64_t i = 0; i < least(c.rows, c.cols); i++)
        put(wanted, i, i, 1);
    expect_holds(&a, wanted);
}

static void fills_set_integers(void **state)
{
    (void)state;
    for (int value = 0; value < 2; value++) {
        const array a = make_integers("integers", 33, true);
        const view wanted = zeros(STRIA_INT64, 33, 1);

        (value ? set_identity : set_zero)(begin_operations(), a.given);
        end_operations();
        put(wanted, 0, 0, value);
        expect_holds(&a, wanted);
    }
}

static void fills_set_the_diagonal_and_clear_the_rest(void **state)
{
    (void)state;
    sweep_shapes("fill", check_fill);
}

typedef enum pivot_pattern {
    PATTERN_RANDOM,
    PATTERN_NONE,     /* each row with itself */
    PATTERN_REPEATED, /* each row with the last */
    PATTERN_CHAINED,  /* each row with the next, which carries the first row down */
    PATTERN_CROWDED,  /* with a row close by, or one of the last three */
    PATTERN_COUNT
} pivot_pattern;

static int64_t partner_of(int64_t k, int64_t height, pivot_pattern pattern)
{
    switch (pattern) {
    case PATTERN_RANDOM:
        return k + random_below(height - k);
    case PATTERN_REPEATED:
        return height - 1;
    case PATTERN_CHAINED:
        return least(k + 1, height - 1);
    case PATTERN_CROWDED:
        return random_below(2) ? least(k + random_below(5), height - 1)
                               : greatest(k, height - 1 - random_below(3));
    default:
        return k;
    }
}

static void check_swaps(shape_case c, int64_t count, pivot_pattern pattern)
{
    const int64_t offset = random_below(2) * random_below(5000);
    const view values = random_matrix(c.type, c.rows, c.cols);
    const view wanted = duplicate(values);
    const view partners = zeros(STRIA_INT64, count, 1);

    describe(", %" PRId64 " exchanges, offset %" PRId64, count, offset);
    for (int64_t k = 0; k < count; k++) {
        const int64_t partner = partner_of(k, c.rows, pattern);

        exchange_rows(wanted, k, partner);
        put(partners, k, 0, (double)(partner + 1 + offset));
    }

    const array a = make_array("a", values, device_layout(c.row_major));
    const array pivots = make_array("pivots", partners, (layout){.on_device = true});
    swap_rows(begin_operations(), a.given, (interchanges){pivots.given, offset}, SWAP_FORWARD);
    end_operations();
    if (!expect_equal("a, swapped forward", read_back(&a), wanted))
        return;
    swap_rows(begin_operations(), a.given, (interchanges){pivots.given, offset}, SWAP_BACKWARD);
    end_operations();
    expect_equal("a, swapped back", read_back(&a), values);
    expect_holds(&pivots, partners);
}

static void check_random_swaps(shape_case c)
{
    check_swaps(c, 1 + random_below(least(c.rows, 3000)), PATTERN_RANDOM);
}

static void swaps_exchange_rows_in_order_and_undo(void **state)
{
    (void)state;
    sweep_shapes("swap_rows", check_random_swaps);
}

static void swaps_follow_repeated_and_chained_pivots(void **state)
{
    /* rows, columns, exchanges */
    static const int64_t sizes[][3] = {{5, 3, 5},        {32, 33, 32},    {90, 70, 33},
                                       {300, 1, 129},    {700, 37, 512},  {1024, 2, 1024},
                                       {1100, 17, 1025}, {2500, 1, 2500}, {9000, 3, 4100}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (int variant = 0; variant < 2 * PATTERN_COUNT; variant++) {
            const shape_case c = {FIRST_TYPE + (s + variant / 2) % 4, sizes[s][0], sizes[s][1],
                                  variant % 2};

            if (too_large(4 * c.rows * c.cols))
                continue;
            begin_case("swap_rows %s %" PRId64 " x %" PRId64 " pattern %d", type_name(c.type),
                       c.rows, c.cols, variant / 2);
            check_swaps(c, sizes[s][2], variant / 2);
        }
}

/* Each queue in turn doubles the matrix, so a lost or early update changes the result. */
static void events_order_work_across_queues(void **state)
{
    (void)state;
    const int64_t n = rig.small ? 40 : 700;
    const view values = random_matrix(STRIA_DOUBLE, n, n);
    const array a = make_array("a", values, device_layout(false));
    const queue first = begin_operations();

    for (int turn = 0; turn < 3 * QUEUE_COUNT; turn++) {
        const queue q = queue_of(first.backend, turn % QUEUE_COUNT);

        copy_as(q, a.given, a.given, (copy_mode){.add = true});
        wait_for_event(queue_of(first.backend, (turn + 1) % QUEUE_COUNT), record_event(q));
    }
    sync_queue(first);
    end_operations();
    scale_by(values, ldexp(1, 3 * QUEUE_COUNT));
    expect_holds(&a, values);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_owned_until_released),
        cmocka_unit_test(a_refused_allocation_leaves_no_error),
        cmocka_unit_test(transfers_keep_every_element),
        cmocka_unit_test(large_transfers_keep_every_element),
        cmocka_unit_test(copies_keep_or_change_the_order),
        cmocka_unit_test(copies_convert_scale_conjugate_and_add),
        cmocka_unit_test(copies_work_in_place),
        cmocka_unit_test(copies_scale_before_they_narrow),
        cmocka_unit_test(copies_gather_a_diagonal),
        cmocka_unit_test(square_matrices_are_transposed_in_place),
        cmocka_unit_test(fills_set_the_diagonal_and_clear_the_rest),
        cmocka_unit_test(fills_set_integers),
        cmocka_unit_test(swaps_exchange_rows_in_order_and_undo),
        cmocka_unit_test(swaps_follow_repeated_and_chained_pivots),
        cmocka_unit_test(events_order_work_across_queues),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
