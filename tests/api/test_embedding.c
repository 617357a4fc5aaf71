/* Life inside another program: threads, small stacks, huge strides and tight memory. */
#include "support/support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { THREADS = 8, SMALL_STACK = 512 << 10 };

/* One thread's work, in memory of its own. */
typedef struct task {
    view lu, pivots, x;
    stria_status status;
} task;

static task make_task(view a, view b)
{
    return (task){duplicate(a), zeros(STRIA_INT64, a.rows, 1), duplicate(b), STRIA_CANCELLED};
}

static void *run_task(void *data)
{
    task *t = data;
    stria_context *context = new_context();

    t->status = stria_lu_factor(context, t->lu, t->pivots.data, NULL);
    if (t->status == STRIA_OK)
        t->status = stria_lu_solve(context, STRIA_PLAIN, t->lu, t->pivots.data, t->x);
    stria_destroy(context);
    return NULL;
}

static void check_threads(int count, stria_type type, int64_t n)
{
    begin_case("%d threads, %s n %" PRId64, count, type_name(type), n);
    const view a = random_matrix(type, n, n);
    const view b = random_matrix(type, n, 3);
    task alone = make_task(a, b);
    task tasks[THREADS];
    pthread_t threads[THREADS];
    pthread_attr_t attributes;

    run_task(&alone);
    expect_solution_of(a, alone.x, b);
    for (int i = 0; i < count; i++)
        tasks[i] = make_task(a, b);

    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, SMALL_STACK), 0);
    for (int i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], &attributes, run_task, &tasks[i]), 0);
    for (int i = 0; i < count; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    pthread_attr_destroy(&attributes);

    for (int i = 0; i < count; i++) {
        expect_status(tasks[i].status, STRIA_OK);
        expect_equal("factors", tasks[i].lu, alone.lu);
        expect_equal("x", tasks[i].x, alone.x);
    }
}

static void eight_threads_get_the_bits_that_one_does(void **state)
{
    (void)state;
    check_threads(THREADS, STRIA_DOUBLE, rig.small ? 40 : 520);
}

static void a_small_stack_is_enough(void **state)
{
    (void)state;
    check_threads(1, STRIA_COMPLEX_DOUBLE, rig.small ? 40 : 700);
}

static void check_huge_stride(stria_type type, bool row_major)
{
    const int64_t ld = (INT64_C(1) << 30) + 8;
    const size_t bytes = (size_t)(2 * ld + 8) * stria_type_size(type);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory == MAP_FAILED)
        skip();

    const view lines = stria_view(memory, type, 6, 3, 1, ld);
    const view first = rows(lines, between(0, 3));
    const view second = rows(lines, between(3, 6));
    const view a = row_major ? transposed(first) : first;
    const view b = row_major ? transposed(second) : second;
    const view a_values = random_matrix(type, 3, 3);
    const view b_values = random_matrix(type, 3, 3);
    const view pivots = zeros(STRIA_INT64, 3, 1);

    assign(a, a_values);
    assign(b, b_values);
    expect_status(stria_lu_factor(rig.context, a, pivots.data, NULL), STRIA_OK);
    expect_factors_of(a_values, (factored){a, pivots, 0});
    expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, a, pivots.data, b), STRIA_OK);
    expect_solution_of(a_values, b, b_values);
    munmap(memory, bytes);
}

static void offsets_past_two_to_the_31_work(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int variant = 0; variant < 4; variant++) {
            stria_options options = rig.options;

            begin_case("%s with a huge stride, variant %d", type_name(type), variant);
            options.stripe_width = variant / 2;
            use_options(options);
            check_huge_stride(type, variant % 2);
        }
}

static int64_t peak_resident_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    int64_t kibibytes = 0;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, key, sizeof key - 1) == 0)
            kibibytes = strtoll(line + sizeof key - 1, NULL, 10);
    if (status)
        (void)fclose(status);
    return 1024 * kibibytes;
}

/* This runs first, while the matrix is what sets the process's peak. */
static void a_row_major_matrix_is_not_copied(void **state)
{
    const int64_t n = 3000;

    (void)state;
    if (rig.engine->device != STRIA_DEVICE_CPU || too_large(n * n) || !peak_resident_bytes())
        skip();

    const view a = transposed(random_matrix(STRIA_DOUBLE, n, n));
    const int64_t before = peak_resident_bytes();
    expect_status(stria_lu_factor(rig.context, a, zeros(STRIA_INT64, n, 1).data, NULL), STRIA_OK);
    expect_below("the growth in memory, as a share of the matrix,",
                 (double)(peak_resident_bytes() - before) / (double)(8 * n * n), 0.5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_major_matrix_is_not_copied),
        cmocka_unit_test(eight_threads_get_the_bits_that_one_does),
        cmocka_unit_test(a_small_stack_is_enough),
        cmocka_unit_test(offsets_past_two_to_the_31_work),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
