/* An output appears whole or not at all, and an older file survives every failure. */
#include "files.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

static double values[40000] = {1, 2};

static stria_matrix first_values(int64_t count)
{
    return stria_vector(values, count);
}

static void expect_only_the_older_file(const char *path)
{
    char text[16] = "";

    get_bytes(path, text, sizeof text - 1);
    assert_string_equal(text, "older");
    assert_int_equal(count_files(), 1);
}

static stria_writer *half_written(const char *path)
{
    stria_array array = {.size = sizeof array, .type = STRIA_DOUBLE, .axes = 1, .shape = {2}};
    stria_writer *writer = NULL;

    expect_ok(stria_writer_open(context, path, &array, &writer));
    expect_ok(stria_writer_append(writer, first_values(1)));
    return writer;
}

static void an_unfinished_file_never_appears(void **state)
{
    stria_writer *writer = half_written(put_text("x.npy", "older"));

    (void)state;
    stria_writer_destroy(writer);
    expect_only_the_older_file("x.npy");
    writer = half_written("x.npy");
    expect_failure(stria_writer_commit(writer), STRIA_BAD_ARGUMENT, "only 1 of its 2");
    expect_failure(stria_writer_append(writer, first_values(1)), STRIA_BAD_ARGUMENT, "has failed");
    stria_writer_destroy(writer);
    expect_only_the_older_file("x.npy");
}

/* A limit on the size of files fails a write as a full disk does. */
static void a_failed_write_is_reported_in_every_format(void **state)
{
    const char *const paths[] = {"x.npy",
                                 "x.mtx",
                                 "x.csv",
                                 "x.bin",
                                 STRIA_HAVE_ZLIB ? "x.csv.gz" : NULL,
                                 STRIA_HAVE_MATIO ? "x.mat" : NULL,
                                 STRIA_HAVE_HDF5 ? "x.h5" : NULL};
    static char older[1 << 16];
    static char after[sizeof older];
    struct rlimit usual;

    (void)state;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const struct rlimit tight = {i == 4 ? 50 : 50000, usual.rlim_max};

        if (!paths[i])
            continue;
        expect_ok(stria_write_matrix(context, paths[i], first_values(2)));

        const size_t size = get_bytes(paths[i], older, sizeof older);
        setrlimit(RLIMIT_FSIZE, &tight);

        const stria_status status =
            stria_write_matrix(context, paths[i], first_values(COUNT_OF(values)));
        setrlimit(RLIMIT_FSIZE, &usual);
        expect_failure(status, STRIA_IO_ERROR, "cannot write");
        assert_int_equal(get_bytes(paths[i], after, sizeof after), size);
        assert_memory_equal(after, older, size);
        assert_int_equal(count_files(), 1);
        assert_int_equal(remove(paths[i]), 0);
    }
}

static void a_file_larger_than_the_disk_is_refused_before_it_is_begun(void **state)
{
    const stria_array huge = {
        .size = sizeof huge, .type = STRIA_DOUBLE, .axes = 2, .shape = {1 << 28, 1 << 28}};
    struct statvfs disk;

    (void)state;
    if (statvfs(".", &disk) != 0 || disk.f_blocks == 0 || disk.f_bfree >> 44)
        skip();
    expect_failure(stria_check_output(context, "x.npy", &huge), STRIA_IO_ERROR, "the disk has");
}

static int cancel_at_the_end(void *data, const char *stage, double fraction)
{
    (void)data, (void)stage;
    return fraction == 1;
}

static void cancelling_keeps_the_older_file(void **state)
{
    const stria_options options = {.size = sizeof options, .progress = cancel_at_the_end};

    (void)state;
    expect_ok(stria_set_options(context, &options));
    expect_failure(stria_write_matrix(context, put_text("x.csv", "older"), first_values(2)),
                   STRIA_CANCELLED, "x.csv");
    expect_only_the_older_file("x.csv");
}

static void a_replaced_file_keeps_its_link_and_permissions(void **state)
{
    struct stat status;

    (void)state;
    assert_int_equal(chmod(put_text("real.csv", "older"), 0640), 0);
    assert_int_equal(symlink("real.csv", "link.csv"), 0);
    expect_ok(stria_write_matrix(context, "link.csv", first_values(2)));
    expect_matrix("real.csv", "1; 2");
    assert_true(lstat("link.csv", &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat("real.csv", &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_int_equal(count_files(), 2);
}

static void a_pipe_is_written_to_and_not_replaced(void **state)
{
    char text[16] = "";

    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);

    const int end = open("pipe", O_RDONLY | O_NONBLOCK);
    expect_ok(stria_write_matrix(context, "pipe", first_values(2)));
    assert_int_equal(read(end, text, sizeof text - 1), 4);
    assert_string_equal(text, "1\n2\n");
    close(end);
}

static void a_bad_destination_is_found_beforehand(void **state)
{
    const stria_array batch = {.size = sizeof batch, .type = STRIA_FLOAT, .axes = 3};

    (void)state;
    expect_ok(stria_check_output(context, "x.npy", &batch));
    assert_int_equal(count_files(), 0);
    expect_failure(stria_check_output(context, "x.csv", &batch), STRIA_BAD_ARGUMENT, "3 axes");
    expect_failure(stria_check_output(context, "x.xlsx", NULL), STRIA_BAD_ARGUMENT, "use .npy");
    expect_failure(stria_check_output(context, "absent/x.npy", NULL), STRIA_BAD_ARGUMENT,
                   "No such file");
    assert_int_equal(mkdir("folder.npy", 0700), 0);
    expect_failure(stria_check_output(context, "folder.npy", NULL), STRIA_BAD_ARGUMENT,
                   "directory");
}

static void naming_a_variable_does_not_destroy_the_others(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_MATIO, FIXTURES "v5.mat", "matio");
    expect_ok(stria_write_matrix(context, "data.mat:A", first_values(1)));
    expect_ok(stria_write_matrix(context, "data.mat:A", first_values(2)));
    expect_failure(stria_write_matrix(context, "data.mat:B", first_values(1)), STRIA_BAD_ARGUMENT,
                   "\"A\" lost");
    expect_matrix("data.mat:A", "1; 2");
    expect_failure(stria_check_output(context, "new.mat:1st", NULL), STRIA_BAD_ARGUMENT, "\"1st\"");
}

static void a_container_with_other_contents_is_never_replaced(void **state)
{
    static char bytes[1 << 16];
    static const char *const cases[][2] = {
        {FIXTURES "v7.mat", "work.mat"},      {FIXTURES "struct_v5.mat", "work.mat"},
        {FIXTURES "several.h5", "res.h5"},    {FIXTURES "column_major.h5", "res.h5"},
        {FIXTURES "one.npz", "data.npz"},     {FIXTURES "csr.npz", "data.npz"},
        {FIXTURES "attribute0.h5", "res.h5"}, {FIXTURES "attribute1.h5", "res.h5"}};

    (void)state;
    if (STRIA_HAVE_MATIO + STRIA_HAVE_HDF5 + STRIA_HAVE_LIBZIP < 3)
        skip();
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) { /* whole, and cut short */
        const size_t size = get_bytes(cases[i / 2][0], bytes, sizeof bytes) - i % 2 * 9;
        const char *path = put_bytes(cases[i / 2][1], bytes, size);

        expect_failure(strstr(path, ".npz") ? stria_check_save_cells(context, path)
                                            : stria_write_matrix(context, path, first_values(1)),
                       STRIA_BAD_ARGUMENT, "the whole file would be replaced");
        assert_int_equal(get_bytes(path, bytes, sizeof bytes), size);
    }
    put_text("octave.mat", "# name: A\n# type: scalar\n1\n");
    expect_failure(stria_check_output(context, "octave.mat", NULL), STRIA_BAD_ARGUMENT, "replaced");
    put_text("ambiguous.mat", "2019 2020\n1.5 2\n");
    expect_failure(stria_check_output(context, "ambiguous.mat", NULL), STRIA_BAD_ARGUMENT,
                   "replaced");
    expect_ok(stria_write_matrix(context, put_text("own.h5", ""), first_values(1)));
    expect_ok(stria_write_matrix(context, "own.h5", first_values(2)));

    stria_writer *slow = half_written("both.h5:A");
    expect_ok(stria_write_matrix(context, "both.h5:B", first_values(2)));
    expect_ok(stria_writer_append(slow, first_values(1)));
    expect_failure(stria_writer_commit(slow), STRIA_BAD_ARGUMENT, "\"B\" lost");
    stria_writer_destroy(slow);
    expect_matrix("both.h5:B", "1; 2");
}

static void a_killed_writer_leaves_nothing_for_good(void **state)
{
    const char *const paths[] = {"x.npy", STRIA_HAVE_MATIO ? "x.mat" : "x.csv",
                                 STRIA_HAVE_HDF5 ? "x.h5" : "x.bin"};
    stria_array array = {.size = sizeof array, .type = STRIA_DOUBLE, .axes = 1, .shape = {2}};
    stria_writer *writer = NULL;
    const int nameless = open(".", O_TMPFILE | O_RDWR, 0600);

    (void)state;
    for (int i = 0; i < (int)COUNT_OF(paths); i++) {
        const pid_t child = fork();
        int status = 0;

        if (child == 0) {
            if (stria_writer_open(context, paths[i], &array, &writer) == STRIA_OK)
                (void)raise(SIGKILL);
            _exit(1);
        }
        assert_true(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
        assert_int_equal(count_files(), i + (nameless < 0));
        expect_ok(stria_write_matrix(context, paths[i], first_values(2)));
        assert_int_equal(count_files(), i + 1);
    }
    close(nameless);
}

static void axes_are_recorded_up_to_the_limit(void **state)
{
    static const float values[12] = {0};
    stria_array array = {.size = sizeof array,
                         .type = STRIA_FLOAT,
                         .axes = STRIA_MOST_AXES + 1,
                         .shape = {3, 1, 2, 2}};
    stria_writer *writer = NULL;
    char bytes[256] = "";

    (void)state;
    expect_failure(stria_writer_open(context, "a.npy", &array, &writer), STRIA_BAD_ARGUMENT,
                   "array.axes is 9");
    array.axes = 4;
    expect_ok(stria_writer_open(context, "a.npy", &array, &writer));
    expect_ok(stria_writer_append(writer, stria_row_major(values, 6, 2, 2)));
    expect_ok(stria_writer_commit(writer));
    stria_writer_destroy(writer);
    assert_int_equal(get_bytes("a.npy", bytes, sizeof bytes), 128 + sizeof values);
    assert_non_null(strstr(bytes + 10, "'shape': (3, 1, 2, 2)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(axes_are_recorded_up_to_the_limit),
        FILE_TEST(an_unfinished_file_never_appears),
        FILE_TEST(a_failed_write_is_reported_in_every_format),
        FILE_TEST(a_file_larger_than_the_disk_is_refused_before_it_is_begun),
        FILE_TEST(cancelling_keeps_the_older_file),
        FILE_TEST(a_replaced_file_keeps_its_link_and_permissions),
        FILE_TEST(a_pipe_is_written_to_and_not_replaced),
        FILE_TEST(a_bad_destination_is_found_beforehand),
        FILE_TEST(a_container_with_other_contents_is_never_replaced),
        FILE_TEST(a_killed_writer_leaves_nothing_for_good),
        FILE_TEST(naming_a_variable_does_not_destroy_the_others),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
