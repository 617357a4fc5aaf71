/* How many threads a call takes, and the limits of control groups, on mock files. */
#include "base/cgroup.h"
#include "base/thread_pool.h"
#include "support/support.h"

#include <cblas.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The default of a new context, under those variables alone. */
static int count_with(const char *own, const char *blas, const char *openmp)
{
    const char *const names[] = {"STRIA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"};
    const char *const values[] = {own, blas, openmp};

    for (int i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(values[i] ? setenv(names[i], values[i], 1) : unsetenv(names[i]), 0);

    stria_context *context = stria_create();
    const int count = stria_thread_count(context);
    stria_destroy(context);
    return count;
}

static void the_variables_count_in_their_order(void **state)
{
    const int cores = usable_cores();

    (void)state;
    assert_int_equal(count_with("5", "1", "1"), 5);
    assert_int_equal(count_with(NULL, "1", "2"), 1);
    assert_int_equal(count_with(NULL, "2", "1"), least(cores, 2));
    assert_int_equal(count_with(NULL, NULL, "1,4"), 1);
    assert_int_equal(count_with(NULL, NULL, "1000"), least(cores, 1000));
    assert_int_equal(count_with("many", "", "-3"), cores);
    assert_int_equal(count_with(NULL, NULL, NULL), cores);
}

static void the_option_comes_first_and_is_checked(void **state)
{
    stria_options options = {.size = sizeof options, .threads = 3};

    (void)state;
    assert_int_equal(count_with("5", NULL, NULL), 5);

    stria_context *context = stria_create();
    assert_int_equal(stria_set_options(context, &options), STRIA_OK);
    assert_int_equal(stria_thread_count(context), 3);
    options.threads = 1025;
    assert_int_equal(stria_set_options(context, &options), STRIA_BAD_ARGUMENT);
    assert_string_equal(stria_message(context), "options.threads cannot be 1025");
    stria_destroy(context);
}

static void a_program_that_sets_openblas_sets_the_default(void **state)
{
    const int before = openblas_get_num_threads();

    (void)state;
    if (before == 1)
        skip();
    openblas_set_num_threads(1);
    assert_int_equal(count_with(NULL, NULL, NULL), 1);
    openblas_set_num_threads(before);
    assert_int_equal(count_with(NULL, NULL, NULL), usable_cores());
}

static void the_default_keeps_within_the_affinity(void **state)
{
    cpu_set_t all;
    cpu_set_t one;

    (void)state;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(count_with(NULL, NULL, "8"), 1);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

static void save(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }

    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_true(fprintf(file, "%s\n", text) > 0);
    assert_int_equal(fclose(file), 0);
}

static void the_tightest_group_of_version_2_counts(void **state)
{
    const char *root = "cgroup2";

    (void)state;
    save(root, "proc/self/cgroup", "0::/job/step");
    save(root, "sys/fs/cgroup/job/cpu.max", "max 100000");
    save(root, "sys/fs/cgroup/job/step/cpu.max", "max 100000");
    save(root, "sys/fs/cgroup/job/memory.max", "max");
    save(root, "sys/fs/cgroup/job/memory.high", "max");
    assert_int_equal(cgroup_cores(root), INT64_MAX);
    assert_int_equal(cgroup_free_bytes(root), INT64_MAX);

    save(root, "sys/fs/cgroup/job/step/cpu.max", "400000 50000");
    assert_int_equal(cgroup_cores(root), 8);
    save(root, "sys/fs/cgroup/job/cpu.max", "150000 100000");
    assert_int_equal(cgroup_cores(root), 2);

    save(root, "sys/fs/cgroup/job/memory.max", "9000");
    save(root, "sys/fs/cgroup/job/memory.current", "1000");
    save(root, "sys/fs/cgroup/job/memory.stat", "anon 700\ninactive_file 200\nactive_file 100");
    assert_int_equal(cgroup_free_bytes(root), 8300);
    save(root, "sys/fs/cgroup/job/memory.high", "5000");
    assert_int_equal(cgroup_free_bytes(root), 4300);
}

/* The container is told the host's name for its group, and sees that group as the top. */
static void a_container_of_version_1_finds_its_limits(void **state)
{
    const char *root = "cgroup1";

    (void)state;
    save(root, "proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1\n3:memory:/docker/1\n0::/");
    save(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    save(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
    assert_int_equal(cgroup_cores(root), INT64_MAX);
    save(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
    assert_int_equal(cgroup_cores(root), 1);

    save(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9000");
    save(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "1000");
    assert_int_equal(cgroup_free_bytes(root), 8000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_variables_count_in_their_order),
        cmocka_unit_test(the_option_comes_first_and_is_checked),
        cmocka_unit_test(a_program_that_sets_openblas_sets_the_default),
        cmocka_unit_test(the_default_keeps_within_the_affinity),
        cmocka_unit_test(the_tightest_group_of_version_2_counts),
        cmocka_unit_test(a_container_of_version_1_finds_its_limits),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
