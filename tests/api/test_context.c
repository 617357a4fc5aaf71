/* Options, sized structs, statuses, progress and the profile. */
#include "support/support.h"

static stria_options present_options(void)
{
    stria_options options = {.size = sizeof options};

    expect_status(stria_get_options(rig.context, &options), STRIA_OK);
    return options;
}

static void bad_options_are_named_and_change_nothing(void **state)
{
    static const struct {
        const char *name;
        stria_options options;
    } cases[] = {
        {"options.size", {.size = 0}},
        {"options.size", {.size = SIZE_MAX}},
        {"options.device", {sizeof(stria_options), .device = 3}},
        {"options.pivoting", {sizeof(stria_options), .pivoting = 2}},
        {"options.precision", {sizeof(stria_options), .precision = 3}},
        {"options.stripe_width", {sizeof(stria_options), .stripe_width = -1}},
        {"options.memory", {sizeof(stria_options), .memory = -1}},
        {"options.gpu_memory", {sizeof(stria_options), .gpu_memory = INT64_MIN}},
    };

    (void)state;
    use_options((stria_options){.size = sizeof(stria_options), .stripe_width = 17});
    for (int i = 0; i < COUNT_OF(cases); i++) {
        expect_status(stria_set_options(rig.context, &cases[i].options), STRIA_BAD_ARGUMENT);
        expect_message(cases[i].name);
        assert_int_equal(present_options().stripe_width, 17);
    }
    expect_status(stria_set_options(rig.context, NULL), STRIA_OK);
    assert_int_equal(present_options().stripe_width, 0);
}

static void a_shorter_struct_is_neither_read_nor_written_past_its_size(void **state)
{
    (void)state;
    const size_t size = offsetof(stria_options, stripe_width);
    stria_options older = {.size = size, .skip_condition = 1, .stripe_width = -5};

    use_options(older);
    assert_int_equal(present_options().skip_condition, 1);
    assert_int_equal(present_options().stripe_width, 0);
    expect_status(stria_get_options(rig.context, &older), STRIA_OK);
    assert_int_equal(older.size, size);
    assert_int_equal(older.stripe_width, -5);
}

static void a_longer_struct_is_accepted_unless_it_asks_for_more(void **state)
{
    struct {
        stria_options options;
        int64_t later;
    } newer = {{.size = sizeof newer, .stripe_width = 9}, 0};

    (void)state;
    expect_status(stria_set_options(rig.context, &newer.options), STRIA_OK);
    assert_int_equal(present_options().stripe_width, 9);
    newer.later = 1;
    expect_status(stria_set_options(rig.context, &newer.options), STRIA_BAD_ARGUMENT);
    expect_message("does not have");
}

/* Programs that are already built hold these numbers. */
static void released_layouts_stay_as_they_are(void **state)
{
    (void)state;
    assert_int_equal(sizeof(stria_matrix), 48);
    assert_int_equal(offsetof(stria_options, stripe_width), 32);
    assert_int_equal(offsetof(stria_options, progress_data), 72);
    assert_int_equal(offsetof(stria_profile, update), 64);
    assert_int_equal(offsetof(stria_report, backward_error), 56);
    assert_int_equal(offsetof(stria_report, fallback), 248);
}

static void statuses_have_stable_names_and_kinds(void **state)
{
    static const struct {
        const char *name;
        stria_status status;
        int exit_status;
    } statuses[] = {
        {"ok", STRIA_OK, 0},
        {"singular", STRIA_SINGULAR, 1},
        {"ill_conditioned", STRIA_ILL_CONDITIONED, 1},
        {"inaccurate", STRIA_INACCURATE, 1},
        {"non_finite", STRIA_NON_FINITE, 1},
        {"bad_argument", STRIA_BAD_ARGUMENT, 2},
        {"bad_file", STRIA_BAD_FILE, 2},
        {"unsupported", STRIA_UNSUPPORTED, 2},
        {"out_of_memory", STRIA_OUT_OF_MEMORY, 3},
        {"io_error", STRIA_IO_ERROR, 3},
        {"device_error", STRIA_DEVICE_ERROR, 3},
        {"cancelled", STRIA_CANCELLED, 3},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(statuses); i++) {
        assert_string_equal(stria_status_name(statuses[i].status), statuses[i].name);
        assert_int_equal(stria_status_kind_of(statuses[i].status), statuses[i].exit_status);
    }
}

static void a_message_may_quote_the_last_one(void **state)
{
    (void)state;
    stria_fail(rig.context, STRIA_BAD_FILE, "line %d", 3);
    assert_int_equal(
        stria_fail(rig.context, STRIA_IO_ERROR, "a.mtx: %s", stria_message(rig.context)),
        STRIA_IO_ERROR);
    assert_string_equal(stria_message(rig.context), "a.mtx: line 3");
}

static stria_status factor_random(int64_t n)
{
    const view values = random_matrix(STRIA_DOUBLE, n, n);
    const array a = make_array("a", values, device_layout(false));

    return stria_lu_factor(rig.context, a.given, zeros(STRIA_INT64, n, 1).data, NULL);
}

static void asking_for_a_missing_gpu_is_an_error(void **state)
{
    (void)state;
    if (stria_gpu_name(rig.context))
        skip();
    expect_message("no GPU: ");
    assert_int_equal(stria_available_memory(rig.context, STRIA_DEVICE_GPU), 0);
    use_options((stria_options){.size = sizeof(stria_options), .device = STRIA_DEVICE_GPU});
    expect_status(factor_random(3), STRIA_DEVICE_ERROR);
    expect_message("no GPU: ");
    use_options((stria_options){.size = sizeof(stria_options)});
    expect_status(factor_random(3), STRIA_OK);
}

static void available_memory_respects_the_budget(void **state)
{
    (void)state;
    stria_options options = rig.options;

    assert_true(stria_available_memory(rig.context, options.device) > 1000);
    options.memory = options.gpu_memory = 1000;
    use_options(options);
    assert_int_equal(stria_available_memory(rig.context, options.device), 1000);
}

typedef struct watcher {
    int calls, cancel_at;
    double fraction;
} watcher;

static int watch(void *data, const char *stage, double fraction)
{
    watcher *w = data;

    expect(strcmp(stage, "factor") == 0 && fraction >= w->fraction && fraction <= 1,
           "%s goes from %g to %g", stage, w->fraction, fraction);
    w->fraction = fraction;
    return ++w->calls == w->cancel_at;
}

static stria_status factor_watched(watcher *w)
{
    stria_options options = rig.options;

    options.stripe_width = 10;
    options.progress = watch;
    options.progress_data = w;
    use_options(options);
    return factor_random(60);
}

static void progress_grows_to_one(void **state)
{
    watcher w = {0};

    (void)state;
    expect_status(factor_watched(&w), STRIA_OK);
    assert_int_equal(w.calls, 6);
    assert_true(w.fraction == 1);
}

static void the_callback_can_cancel_at_any_step(void **state)
{
    (void)state;
    for (int step = 1; step <= 6; step++) {
        watcher w = {.cancel_at = step};

        begin_case("cancelled at step %d", step);
        expect_status(factor_watched(&w), STRIA_CANCELLED);
        assert_int_equal(w.calls, step);
        use_options(rig.options);
        expect_status(factor_random(30), STRIA_OK);
    }
}

static double total_of(stria_queue_profile q)
{
    return q.panels + q.swaps + q.triangles + q.products + q.other + q.idle;
}

static void the_profile_accounts_for_the_whole_call(void **state)
{
    stria_profile profile = {.size = sizeof profile};
    stria_options options = rig.options;

    (void)state;
    expect_status(stria_get_profile(rig.context, &profile), STRIA_BAD_ARGUMENT);
    expect_message("options.profile");
    options.profile = 1;
    options.stripe_width = 32;
    use_options(options);
    expect_status(factor_random(130), STRIA_OK);
    expect_status(stria_get_profile(rig.context, &profile), STRIA_OK);

    assert_true(profile.look_ahead.panels > 0 && profile.update.products > 0);
    expect_below("the look-ahead's sum", fabs(total_of(profile.look_ahead) - profile.seconds),
                 1e-9);
    expect_below("the update's sum", fabs(total_of(profile.update) - profile.seconds), 1e-9);
    expect_below("time counted twice", -fmin(profile.look_ahead.idle, profile.update.idle), 1e-5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_named_and_change_nothing),
        cmocka_unit_test(a_shorter_struct_is_neither_read_nor_written_past_its_size),
        cmocka_unit_test(a_longer_struct_is_accepted_unless_it_asks_for_more),
        cmocka_unit_test(released_layouts_stay_as_they_are),
        cmocka_unit_test(statuses_have_stable_names_and_kinds),
        cmocka_unit_test(a_message_may_quote_the_last_one),
        cmocka_unit_test(asking_for_a_missing_gpu_is_an_error),
        cmocka_unit_test(available_memory_respects_the_budget),
        cmocka_unit_test(progress_grows_to_one),
        cmocka_unit_test(the_callback_can_cancel_at_any_step),
        cmocka_unit_test(the_profile_accounts_for_the_whole_call),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
