/* The CPU back end's pool, with more threads than a small machine has cores. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/queue.h"
#include "base/clock.h"
#include "core/context.h"
#include "factor/trsm.h"
#include "support/support.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 7, MOST_INDICES = 1000, ORDER = 530 };

static queue use_threads(int threads)
{
    rig.options.threads = threads;
    use_options(rig.options);
    rig.engine->ops->begin(rig.engine, &rig.options);
    return (queue){rig.engine, QUEUE_UPDATE};
}

typedef struct tally {
    int64_t count, grain;
    atomic_int *visits;
    atomic_int *busy; /* for each thread number */
} tally;

/* A range that breaks thread_pool.h's promises goes uncounted. */
static void count_visits(const void *job, span range, int thread)
{
    const tally *t = job;

    if (thread < 0 || thread >= THREADS || range.begin % t->grain)
        return;
    if (t->busy[thread]++ == 0)
        for (int64_t i = range.begin; i < range.end; i++)
            t->visits[i]++;
    t->busy[thread]--;
}

static void count_on_both_queues(const void *job, span range, int thread)
{
    for (int64_t lane = range.begin; lane < range.end; lane++) {
        const queue q = {rig.engine, lane ? QUEUE_UPDATE : QUEUE_PANEL};
        const tally *t = (const tally *)job + lane;

        cpu_of(rig.engine)->runners[q.id] = thread;
        parallel_for(q, 2 + (int)(t->count % (THREADS - 1)), t->count, t->grain, count_visits, t);
        cpu_of(rig.engine)->runners[q.id] = 0;
    }
}

static void jobs_side_by_side_visit_each_index_once(void **state)
{
    (void)state;
    begin_case("tallies");
    use_threads(THREADS);
    for (int trial = 0; trial < 3000; trial++) {
        atomic_int visits[2][MOST_INDICES] = {0};
        atomic_int busy[THREADS] = {0};
        tally tallies[2];

        for (int lane = 0; lane < 2; lane++)
            tallies[lane] =
                (tally){1 + random_below(MOST_INDICES), 1 + random_below(40), visits[lane], busy};
        parallel_pair(rig.engine, count_on_both_queues, tallies);
        for (int lane = 0; lane < 2; lane++)
            for (int i = 0; i < MOST_INDICES; i++)
                assert_int_equal(visits[lane][i], i < tallies[lane].count);
    }
}

static void an_idle_loop_is_finished_whatever_runs_meanwhile(void **state)
{
    const queue q = use_threads(THREADS);

    (void)state;
    for (int trial = 0; trial < 1000; trial++) {
        atomic_int visits[2][MOST_INDICES] = {0};
        atomic_int busy[THREADS] = {0};
        const tally idle = {1 + random_below(MOST_INDICES), 1, visits[0], busy};
        const tally other = {1 + random_below(MOST_INDICES), 1, visits[1], busy};

        start_idle_loop(rig.engine, idle.count, count_visits, &idle);
        parallel_for(q, THREADS, other.count, 1, count_visits, &other);
        finish_idle_loop(rig.engine);
        for (int i = 0; i < MOST_INDICES; i++) {
            assert_int_equal(visits[0][i], i < idle.count);
            assert_int_equal(visits[1][i], i < other.count);
        }
    }
}

enum { MOST_BLOCKS = 40 };

typedef struct steps_taken {
    int64_t blocks;
    atomic_int counts[MOST_BLOCKS];
    atomic_int faults;
} steps_taken;

static void count_step(const void *job, int64_t block, int64_t step, int thread)
{
    steps_taken *taken = *(steps_taken *const *)job;

    taken->faults += thread < 0 || thread >= THREADS || taken->counts[block] != step ||
                     (step < block && taken->counts[step] != step + 1);
    taken->counts[block]++;
}

static void count_last_visit(const void *job, int64_t block, int thread)
{
    steps_taken *taken = *(steps_taken *const *)job;

    (void)thread;
    taken->faults +=
        taken->counts[block] != block + 1 ||
        (block + 1 < taken->blocks && taken->counts[taken->blocks - 1] < taken->blocks);
    taken->counts[block]++;
}

/* Now and then the pool is asleep, and the caller has to stand in for it. */
static void a_wavefront_takes_each_step_once_and_in_order(void **state)
{
    const queue q = use_threads(THREADS);

    (void)state;
    for (int trial = 0; trial < 300; trial++) {
        steps_taken taken = {.blocks = 1 + random_below(MOST_BLOCKS)};
        steps_taken *job = &taken;

        if (trial % 50 == 0)
            usleep(20000);
        parallel_wavefront(q, 1 + trial % THREADS, taken.blocks, count_step, count_last_visit,
                           &job);
        assert_int_equal(taken.faults, 0);
        for (int64_t j = 0; j < taken.blocks; j++)
            assert_int_equal(taken.counts[j], j + 2);
    }
}

/* Each half ends only once the other has begun. */
static void meet(const void *job, span range, int thread)
{
    atomic_int *arrived = *(atomic_int *const *)job;
    const double deadline = seconds_now() + 30;

    (void)range, (void)thread;
    ++arrived[0];
    while (arrived[0] < 2 && seconds_now() < deadline)
        usleep(100);
    arrived[1] += arrived[0] == 2;
}

static void a_sleeping_pool_wakes_to_run_the_queues_side_by_side(void **state)
{
    (void)state;
    use_threads(THREADS);
    for (int trial = 0; trial < 2; trial++) {
        atomic_int counts[2] = {0};
        atomic_int *job = counts;

        usleep(200000);
        parallel_pair(rig.engine, meet, &job);
        assert_int_equal(counts[1], 2);
    }
}

/* The factors, with the solution of one right-hand side as an extra column. */
static view solved(view system, bool row_major)
{
    const view result = row_major ? transposed(duplicate(transposed(system))) : duplicate(system);
    const view a = columns(result, between(0, ORDER));
    int64_t pivots[ORDER];

    expect_status(stria_lu_factor(rig.context, a, pivots, NULL), STRIA_OK);
    expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, a, pivots, column(result, ORDER)),
                  STRIA_OK);
    return result;
}

static void the_bits_do_not_depend_on_the_number_of_threads(void **state)
{
    (void)state;
    if (cpu_of(rig.engine)->level == SIMD_PORTABLE)
        skip(); /* OpenBLAS's products make no such promise. */
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int row_major = 0; row_major < 2; row_major++) {
            begin_case("type %d, row-major %d", (int)type, row_major);
            const view system = random_matrix(type, ORDER, ORDER + 1);

            use_threads(1);
            const view alone = solved(system, row_major);
            expect_solution_of(columns(system, between(0, ORDER)), column(alone, ORDER),
                               column(system, ORDER));
            use_threads(THREADS);
            expect_equal("factors and answer", solved(system, row_major), alone);
        }
}

/* There are fewer blocks of A than threads, and then more. */
static void a_product_has_the_same_bits_however_its_blocks_are_shared(void **state)
{
    enum { DEPTH = 200, COLUMNS = 203 };

    (void)state;
    if (cpu_of(rig.engine)->level == SIMD_PORTABLE)
        skip();
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("type %d", (int)type);
        const view a = random_matrix(type, 1301, DEPTH);
        const view b = random_matrix(type, DEPTH, COLUMNS);
        const view c = random_matrix(type, a.rows, COLUMNS);
        const view alone = duplicate(c);

        subtract_product(use_threads(1), a, b, alone, GEMM_NATIVE);
        for (int threads = 2; threads <= THREADS; threads += THREADS - 2) {
            const view shared = duplicate(c);

            subtract_product(use_threads(threads), a, b, shared, GEMM_NATIVE);
            expect_equal("products", shared, alone);
        }
    }
}

/* One more than a whole number of tiles, so that some thread is left with a single column. */
static void a_right_side_has_the_same_bits_however_the_sides_are_shared(void **state)
{
    enum { ROWS = 128, SIDES = 8 * 48 + 1 };

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("type %d", (int)type);
        const triangle t = {random_matrix(type, ROWS, ROWS), .unit = true};
        const view alone = random_matrix(type, ROWS, SIDES);
        const view shared = duplicate(alone);

        trsm_block(use_threads(1), t, alone);
        trsm_block(use_threads(THREADS), t, shared);
        expect_equal("answers", shared, alone);
    }
}

static void a_few_right_sides_have_the_same_bits_however_the_rows_are_shared(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int variant = 0; variant < 4; variant++) {
            begin_case("type %d, variant %d", (int)type, variant);
            const view a = random_matrix(type, ORDER, ORDER);
            const triangle t = {variant & 1 ? transposed(a) : a, .upper = variant & 2};
            const view alone = random_matrix(type, ORDER, 9);
            const view shared = duplicate(alone);

            for (int64_t k = 0; k < ORDER; k++)
                put(a, k, k, ORDER);
            solve_triangle(use_threads(1), t, alone, GEMM_NATIVE);
            solve_triangle(use_threads(THREADS), t, shared, GEMM_NATIVE);
            expect_equal("answers", shared, alone);
        }
}

static void a_profile_leaves_the_bits_of_a_wavefront_alone(void **state)
{
    const view system = random_matrix(STRIA_DOUBLE, ORDER, ORDER + 1);
    const view a = duplicate(columns(system, between(0, ORDER)));
    stria_profile profile = {.size = sizeof profile};
    int64_t pivots[ORDER];

    (void)state;
    use_threads(THREADS);

    const view plain = solved(system, false);
    stria_options options = rig.options;
    options.profile = true;
    use_options(options);
    expect_status(stria_lu_factor(rig.context, a, pivots, NULL), STRIA_OK);
    expect_status(stria_get_profile(rig.context, &profile), STRIA_OK);
    expect_equal("factors", a, columns(plain, between(0, ORDER)));
    assert_true(profile.seconds > 0);
    expect_below("time counted twice", -fmin(profile.look_ahead.idle, profile.update.idle), 1e-5);
}

/* A profile times the three steps of an update, which keeps them apart. */
static void an_update_in_one_pass_has_the_bits_of_its_three_steps(void **state)
{
    (void)state;
    use_threads(2);
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("type %d", (int)type);
        const view system = random_matrix(type, ORDER, ORDER + 1);
        stria_options options = rig.options;

        options.stripe_width = 50 + type;
        use_options(options);
        const view in_one_pass = solved(system, false);
        options.profile = true;
        use_options(options);
        expect_equal("factors and answer", in_one_pass, solved(system, false));
    }
}

static void a_context_works_on_both_sides_of_a_fork(void **state)
{
    int status = -1;

    (void)state;
    if (cpu_of(rig.engine)->level == SIMD_PORTABLE)
        skip(); /* An OpenBLAS that is built on OpenMP does not survive it. */
    begin_case("fork");
    use_threads(THREADS);

    const view system = random_matrix(STRIA_DOUBLE, ORDER, ORDER + 1);
    const view before = solved(system, false);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        const bool same = expect_equal("the child's", solved(system, false), before);
        stria_destroy(rig.context);
        _exit(!same);
    }
    expect_equal("the parent's", solved(system, false), before);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_side_by_side_visit_each_index_once),
        cmocka_unit_test(an_idle_loop_is_finished_whatever_runs_meanwhile),
        cmocka_unit_test(a_product_has_the_same_bits_however_its_blocks_are_shared),
        cmocka_unit_test(a_wavefront_takes_each_step_once_and_in_order),
        cmocka_unit_test(a_sleeping_pool_wakes_to_run_the_queues_side_by_side),
        cmocka_unit_test(the_bits_do_not_depend_on_the_number_of_threads),
        cmocka_unit_test(a_right_side_has_the_same_bits_however_the_sides_are_shared),
        cmocka_unit_test(a_few_right_sides_have_the_same_bits_however_the_rows_are_shared),
        cmocka_unit_test(a_profile_leaves_the_bits_of_a_wavefront_alone),
        cmocka_unit_test(an_update_in_one_pass_has_the_bits_of_its_three_steps),
        cmocka_unit_test(a_context_works_on_both_sides_of_a_fork),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
