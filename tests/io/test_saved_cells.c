/* Saved states and weights of coupled cells. */
#include "files.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>

enum { NX = 3, NY = 2, CELLS = NX * NY, STATES = 2, ELEMENTS = CELLS * STATES };

/* fixtures/cells_version1.npz is this model after two steps of 1/8 from t = 1, in float, with
 * k = 1, 2, ..., 6 and the seed 2^64 - 1. */
static const char heat[] = "grid x = [0, 3], y = [0, 2]\n"
                           "param k = 1, sigma = 0\n"
                           "state u = x, v = y\n"
                           "u' = k*v + laplacian(u)\n"
                           "v' = 1\n"
                           "noise v = sigma\n";

typedef struct stepper {
    stria_model *model;
    stria_cells *cells;
} stepper;

static stepper open_stepper(const char *text, stria_cells_options options)
{
    stepper s = {0};

    options.size = sizeof options;
    expect_ok(stria_model_parse(context, text, &s.model));
    expect_ok(stria_cells_create(context, s.model, &options, &s.cells));
    return s;
}

static void close_stepper(stepper s)
{
    stria_cells_destroy(s.cells);
    stria_model_destroy(s.model);
}

static void get_states(stepper s, double values[ELEMENTS])
{
    expect_ok(stria_cells_get(s.cells, STRIA_SYMBOL_STATE, 0,
                              stria_col_major(values, CELLS, STATES, CELLS)));
}

static void require_libzip(void)
{
    if (STRIA_HAVE_LIBZIP)
        return;
    expect_failure(stria_check_save_cells(context, "s.npz"), STRIA_UNSUPPORTED, "libzip");
    skip();
}

static const stria_cells_options small = {.shape = {NX, NY}, .step = 0.1};

static void a_noisy_run_goes_on_to_the_same_bits(void **state)
{
    static const double k[CELLS] = {1, 2, 3, 4, 5, 6};
    const double sigma = 0.3;

    (void)state;
    require_libzip();
    for (stria_type type = STRIA_FLOAT; type <= STRIA_DOUBLE; type++) {
        const stepper first = open_stepper(
            heat, (stria_cells_options){.shape = {NX, NY}, .step = 0.1, .type = type, .seed = 5});
        stria_cells_options options = {.size = sizeof options};
        double ends[2][ELEMENTS];

        expect_ok(stria_cells_set(first.cells, STRIA_SYMBOL_PARAMETER, 0, stria_vector(k, CELLS)));
        expect_ok(stria_cells_set(first.cells, STRIA_SYMBOL_PARAMETER, 1, stria_vector(&sigma, 1)));
        expect_ok(stria_cells_advance(first.cells, 0.3, NULL, NULL));
        expect_ok(stria_save_cells(context, first.cells, "s.npz"));
        expect_ok(stria_cells_advance(first.cells, 1, NULL, NULL));
        expect_ok(stria_read_cells_options(context, "s.npz", NULL, &options));

        const stepper second = open_stepper(heat, options);
        expect_ok(stria_load_cells(context, second.cells, "s.npz"));
        expect_ok(stria_cells_advance(second.cells, 1, NULL, NULL));
        get_states(first, ends[0]);
        get_states(second, ends[1]);
        assert_memory_equal(ends[0], ends[1], sizeof ends[0]);
        close_stepper(first);
        close_stepper(second);
    }
    expect_matrix("s.npz:param/k", "1 2; 3 4; 5 6");
    assert_int_equal(count_files(), 1);
}

static void version_1_is_read_for_ever(void **state)
{
    static const double wanted[ELEMENTS] = {0.9296875, 1.5234375, 1.9921875, 2.9921875,
                                            3.0546875, 4.4609375, 0.75,      1.75,
                                            0.75,      1.75,      0.75,      1.75};
    stria_cells_options options = {.size = sizeof options};
    double values[ELEMENTS];
    double time = 0;
    int64_t steps = 0;

    (void)state;
    require_libzip();
    expect_ok(stria_read_cells_options(context, FIXTURES "cells_version1.npz", NULL, &options));
    assert_true(options.shape[0] == NX && options.shape[1] == NY && options.shape[2] == 0);
    assert_true(options.step == 0.125 && options.start == 1 && options.seed == UINT64_MAX);
    assert_true(options.type == STRIA_FLOAT && options.method == STRIA_CELLS_EULER);

    const stepper s = open_stepper(heat, options);
    expect_ok(stria_load_cells(context, s.cells, FIXTURES "cells_version1.npz"));
    expect_ok(stria_cells_get_clock(s.cells, &time, &steps));
    get_states(s, values);
    assert_true(time == 1.25 && steps == 2);
    assert_memory_equal(values, wanted, sizeof values);
    assert_true(stria_cells_varies(s.cells, 0) && !stria_cells_varies(s.cells, 1));
    close_stepper(s);
}

/* The fixture is this model at t = 0.5, with adaptive steps. */
static void version_2_is_read_for_ever(void **state)
{
    stria_cells_options options = {.size = sizeof options};
    double values[ELEMENTS];
    double anchor[ELEMENTS];
    double time = 0;
    double step = 0;

    (void)state;
    require_libzip();
    expect_ok(stria_read_cells_options(context, FIXTURES "cells_version2.npz", NULL, &options));
    assert_true(options.step == 0 && options.method == STRIA_CELLS_IMEX_ADI);

    const stepper s = open_stepper(
        "grid x = [0, 3], y = [0, 2]; state u = 1, v = 0; u' = laplacian(u) - u; v' = 2", options);
    expect_ok(stria_load_cells(context, s.cells, FIXTURES "cells_version2.npz"));
    expect_ok(stria_cells_get_anchor(s.cells, &time, &step, 0,
                                     stria_col_major(anchor, CELLS, STATES, CELLS)));
    get_states(s, values);
    assert_true(time < 0.5 && time + step > 0.5);
    for (int i = 0; i < CELLS; i++) {
        assert_true(fabs(values[i] - exp(-0.5)) < 1e-6 && fabs(values[CELLS + i] - 1) < 1e-12);
        assert_true(fabs(anchor[i] - exp(-time)) < 1e-6 &&
                    fabs(anchor[CELLS + i] - 2 * time) < 1e-12);
    }
    close_stepper(s);
}

static void expect_load(const char *text, stria_cells_options options, const char *complaint)
{
    const stepper s = open_stepper(text, options);
    const stria_status status = stria_load_cells(context, s.cells, FIXTURES "cells_version1.npz");

    if (complaint)
        expect_failure(status, STRIA_BAD_FILE, complaint);
    else
        expect_ok(status);
    close_stepper(s);
}

static void only_the_same_model_and_grid_will_do(void **state)
{
    char text[2 * sizeof heat];

    (void)state;
    require_libzip();
    (void)snprintf(text, sizeof text, "# A remark\r\n\n  %s # and another", heat);
    expect_load(text, small, NULL);
    expect_load(heat, (stria_cells_options){.shape = {NY, NX}, .step = 0.1},
                "it has 3 x 2 cells, and this run has 2 x 3");
    (void)snprintf(text, sizeof text, "%speriodic x", heat);
    expect_load(text, small, "another model");
    (void)snprintf(text, sizeof text, "%s", heat);
    *strchr(text, '+') = '-';
    expect_load(text, small, "another model, which has \"u' = k*v + laplacian(u)\"");
    (void)snprintf(text, sizeof text, "%s", heat);
    memcpy(strstr(text, "noise v"), "noisev = sigma", sizeof "noisev = sigma");
    expect_load(text, small, "another model, which has \"noise v = sigma\"");
    expect_load("\xEF\xBB\xBFgrid\tx=[0,3],\ry=[0,2];param k=1,sigma=0;state u=x,v=y;;"
                "u'=k*v+\n\nlaplacian( u );v'=1#\nnoise  v=sigma",
                small, NULL);
}

/* A zip archive has bytes that mean nothing here, such as its dates. */
static void damage_is_refused_or_harmless_and_changes_nothing(void **state)
{
    enum { STRIDE = 3 };
    static unsigned char bytes[1 << 13];
    const size_t size = get_bytes(FIXTURES "cells_version1.npz", bytes, sizeof bytes);
    double saved[ELEMENTS];
    double values[ELEMENTS];
    size_t refusals = 0;

    (void)state;
    require_libzip();

    const stepper s = open_stepper(heat, small);
    expect_ok(stria_load_cells(context, s.cells, FIXTURES "cells_version1.npz"));
    get_states(s, saved);
    for (size_t at = 0; at < size; at += STRIDE) {
        bytes[at] ^= 1U << at % 8;
        const stria_status status = stria_load_cells(context, s.cells, put_bytes("d", bytes, size));
        bytes[at] ^= 1U << at % 8;

        assert_true(status == STRIA_OK || stria_status_kind_of(status) == STRIA_KIND_INPUT);
        refusals += status != STRIA_OK;
        get_states(s, values);
        assert_memory_equal(values, saved, sizeof saved);
    }
    assert_true(refusals > size / STRIDE * 3 / 4);
    for (size_t length = 0; length < size; length += 97)
        assert_int_equal(stria_load_cells(context, s.cells, put_bytes("d", bytes, length)),
                         STRIA_BAD_FILE);
    expect_failure(stria_load_cells(context, s.cells, FIXTURES "one.npz"), STRIA_BAD_FILE,
                   "\"stria_cells_version\" is missing");
    close_stepper(s);
}

static void a_full_disk_leaves_the_older_state(void **state)
{
    struct rlimit limit;
    static char older[1 << 17];
    static char after[sizeof older];

    (void)state;
    require_libzip();

    const stepper s = open_stepper(heat, small);
    expect_ok(stria_save_cells(context, s.cells, "s.npz"));

    const size_t size = get_bytes("s.npz", older, sizeof older);
    (void)signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2000, limit.rlim_max});
    const stria_status status = stria_save_cells(context, s.cells, "s.npz");
    setrlimit(RLIMIT_FSIZE, &limit);

    expect_failure(status, STRIA_IO_ERROR, "cannot write");
    assert_int_equal(get_bytes("s.npz", after, sizeof after), size);
    assert_memory_equal(after, older, size);
    assert_int_equal(count_files(), 1);
    close_stepper(s);
}

/* One step leaves W (1, 10, 100). The checksums follow docs/cells-file.md, and saved states hold
 * them.
 */
static void weights_lead_from_columns_to_rows(void **state)
{
    static const struct {
        const char *text;
        double wanted[3];
        uint64_t checksum;
    } cases[] = {{"0,2,3\n4,0,5\n0,1,0\n", {320, 504, 10}, 0x49b4896c788b9771},
                 {"0,0,3\n0,0,0\n0,1,0\n", {300, 0, 10}, 0xddf5d58dc9649e9e},
                 {"%%MatrixMarket matrix coordinate real general\n3 3 2\n3 1 7\n1 2 2\n",
                  {20, 0, 7},
                  0xd661ee56f6f0ec55}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const stepper s = open_stepper("network; state u = 10^cell; next(u) = sum(weight*u[j])",
                                       (stria_cells_options){.shape = {3}, .step = 1});
        stria_reader *reader = NULL;
        double u[3];

        expect_ok(stria_reader_open(context, put_text("w", cases[i].text), NULL, &reader));
        expect_ok(stria_reader_connect(reader, s.cells));
        assert_int_equal(stria_cells_checksum_edges(s.cells), cases[i].checksum);
        expect_ok(stria_cells_advance(s.cells, 1, NULL, NULL));
        expect_ok(stria_cells_get(s.cells, STRIA_SYMBOL_STATE, 0, stria_vector(u, 3)));
        for (int k = 0; k < 3; k++)
            assert_true(fabs(u[k] - cases[i].wanted[k]) < 1e-12);
        stria_reader_destroy(reader);
        close_stepper(s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_noisy_run_goes_on_to_the_same_bits),
        FILE_TEST(version_1_is_read_for_ever),
        FILE_TEST(version_2_is_read_for_ever),
        FILE_TEST(only_the_same_model_and_grid_will_do),
        FILE_TEST(damage_is_refused_or_harmless_and_changes_nothing),
        FILE_TEST(a_full_disk_leaves_the_older_state),
        FILE_TEST(weights_lead_from_columns_to_rows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
