/* Threads in a program that OpenMP has bound. It runs with OMP_PROC_BIND set. */
#include "base/cgroup.h"
#include "base/thread_pool.h"
#include "support/support.h"

#include <sched.h>

/* Each compiler has its own <omp.h>, which the linter cannot read. */
int omp_get_num_places(void);

static void *count_own_cores(void *count)
{
    cpu_set_t cores;

    *(int *)count = sched_getaffinity(0, sizeof cores, &cores) ? -1 : CPU_COUNT(&cores);
    return NULL;
}

static void the_threads_spread_over_every_place(void **state)
{
    const int places = omp_get_num_places();
    pthread_t thread;
    int cores = 0;

    (void)state;
    count_own_cores(&cores);
    assert_int_equal(cores, 1);
    assert_int_equal(stria_thread_count(rig.context), least(places, cgroup_cores("")));
    assert_true(start_thread(&thread, count_own_cores, &cores));
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(cores, places);
}

static void a_call_inside_a_parallel_region_takes_one(void **state)
{
    int total = 0;

    (void)state;
#pragma omp parallel num_threads(2) reduction(+ : total)
    {
        stria_context *context = stria_create();

        total += stria_thread_count(context);
        stria_destroy(context);
    }
    assert_int_equal(total, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_threads_spread_over_every_place),
        cmocka_unit_test(a_call_inside_a_parallel_region_takes_one),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
