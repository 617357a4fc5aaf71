/* A fault at every step of a job on disk: a clear error, nothing lost and nothing left behind. */
#include "base/clock.h"
#include "out_of_core/faults.h"
#include "out_of_core/jobs.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Beside the faults of system calls. */
enum { HOST_ALLOCATION = FAULT_DRIBBLE + 1, GPU_ALLOCATION, GPU_OPERATION, CANCEL };

static const struct {
    int kind;
    stria_status status;
    const char *words;
} faults[] = {
    {FAULT_READ, STRIA_IO_ERROR, "cannot read"},
    {FAULT_EARLY_END, STRIA_IO_ERROR, "it ends early"},
    {FAULT_WRITE, STRIA_IO_ERROR, "No space left on device"},
    {FAULT_FLUSH, STRIA_IO_ERROR, "cannot write f.lu"},
    {FAULT_THREAD, STRIA_OK, ""},
    {HOST_ALLOCATION, STRIA_OUT_OF_MEMORY, "out of host memory"},
    {GPU_ALLOCATION, STRIA_OUT_OF_MEMORY, "out of GPU memory"},
    {GPU_OPERATION, STRIA_DEVICE_ERROR, "as the test asked"},
    {CANCEL, STRIA_CANCELLED, "cancelled"},
};

static int64_t allocations_left, reports_left;
static const backend_ops *host_ops;

/* The checking back end takes its memory from the host's too, and counts it for itself. */
static void *allocate_unless_planned(backend *cpu, int64_t bytes)
{
    static int64_t seen;
    const bool for_checker = rig.checker && rig.checker->counts.allocations != seen;

    seen = rig.checker ? rig.checker->counts.allocations : 0;
    if (!for_checker && bytes > 0 && --allocations_left == 0)
        return NULL;
    return bytes > 0 ? host_ops->allocate(cpu, bytes) : NULL;
}

static void arm(int kind, int64_t k)
{
    static backend_ops faulty_ops;

    stria_trim(rig.context);
    plan_fault(kind < HOST_ALLOCATION ? (fault_kind)kind : FAULT_NONE, k);
    reports_left = kind == CANCEL ? k : 0;
    if (rig.checker) {
        expect(!rig.checker->fault[0], "the checking back end says: %s", rig.checker->fault);
        checker_reset(rig.checker);
        rig.checker->settings.failing_allocation = kind == GPU_ALLOCATION ? k : 0;
        rig.checker->settings.failing_operation = kind == GPU_OPERATION ? k : 0;
    }
    host_ops = rig.context->cpu->ops;
    faulty_ops = *host_ops;
    faulty_ops.allocate = allocate_unless_planned;
    rig.context->cpu->ops = &faulty_ops;
    allocate_unless_planned(NULL, 0);
    allocations_left = kind == HOST_ALLOCATION ? k : 0;
}

/* Returns whether the fault struck. */
static bool disarm(int kind, int64_t k)
{
    bool struck = end_fault();

    rig.context->cpu->ops = host_ops;
    if (kind == HOST_ALLOCATION || kind == CANCEL)
        struck = (kind == CANCEL ? reports_left : allocations_left) <= 0;
    if (rig.checker && (kind == GPU_ALLOCATION || kind == GPU_OPERATION)) {
        const checker_counts counts = rig.checker->counts;

        struck = (kind == GPU_ALLOCATION ? counts.allocations : counts.operations) >= k;
        rig.checker->settings = (checker_settings){0};
    }
    reports_left = 0;
    return struck;
}

typedef struct problem {
    view a, b;
    stria_source source;
    stria_options options;
} problem;

/* Every call gives the same one: badly scaled, so that it takes every pass over the matrix. */
static problem begin_problem(int64_t n, int64_t panel_width)
{
    problem p;

    begin_case("faults");
    p.a = dominant_matrix(STRIA_DOUBLE, n, n);
    scale_rows(p.a, 5);
    exchange_rows(p.a, 1, n - 1);
    p.b = random_matrix(p.a.type, n, 1);
    p.source = make_source(FROM_FILE, p.a);
    p.options = streaming_options(panel_width, 2);
    p.options.progress = cancel_at_zero;
    p.options.progress_data = &reports_left;
    use_options(p.options);
    remove_factors();
    return p;
}

static void expect_all_released(void)
{
    expect_nothing_left();
    stria_trim(rig.context);
    expect(rig.context->cpu->allocated == 0 && rig.engine->allocated == 0, "memory is still held");
}

/* Runs `job` with each fault at each place; it returns whether the fault struck. A job has
 * thousands of operations, and many passes that are alike, so later places are thinned out. */
static void try_every_fault(bool (*job)(int fault, int64_t k), int least_struck)
{
    int kinds_struck = 0;

    for (int fault = 0; fault < COUNT_OF(faults); fault++) {
        const int64_t dense = faults[fault].kind == GPU_OPERATION || rig.sanitized ? 20 : 100;
        int64_t k = 1;

        while (job(fault, k))
            k += 1 + k / dense;
        kinds_struck += k > 1;
    }
    assert_int_equal(kinds_struck, least_struck + (rig.checker ? 2 : 0));
}

static void expect_error_of(int fault, stria_status status, const char *message)
{
    expect(status == faults[fault].status && strstr(message, faults[fault].words), "%s: \"%s\"",
           stria_status_name(status), message);
}

static int64_t finished_columns(void)
{
    const bytes partial = read_file(PARTIAL);
    int64_t finished = 0;

    if (partial.count >= 48)
        memcpy(&finished, partial.data + 40, sizeof finished);
    return finished;
}

static void expect_resumes_to(const problem *p, bytes unbroken)
{
    const int64_t finished = finished_columns();
    stria_report report = {.size = sizeof report};

    expect_status(save_factors(&p->source, STRIA_RESUME, &report), STRIA_OK);
    expect(report.resumed_columns == finished, "finished columns were done again");
    expect_file_holds(FACTORS, unbroken);
    expect(!exists(PARTIAL), "the unfinished file is left");
}

static bytes unbroken_run(const problem *p)
{
    plan_fault(FAULT_NONE, 0);
    expect_status(save_factors(&p->source, 0, NULL), STRIA_OK);
    expect(early_headers() == 0, "a header was written before what it vouches for was flushed");

    const bytes contents = read_file(FACTORS);
    remove_factors();
    return contents;
}

static bool save_with_fault(int fault, int64_t k)
{
    const problem p = begin_problem(19, 3);
    const bytes unbroken = unbroken_run(&p);

    describe(", fault %d at %" PRId64, faults[fault].kind, k);
    arm(faults[fault].kind, k);
    const stria_status status = save_factors(&p.source, 0, NULL);
    if (!disarm(faults[fault].kind, k))
        return false;
    expect_error_of(fault, status, stria_message(rig.context));
    expect(exists(FACTORS) == (status == STRIA_OK), "the file does not go with the status");
    expect_all_released();
    if (status != STRIA_OK)
        expect_resumes_to(&p, unbroken);
    expect_file_holds(FACTORS, unbroken);
    return true;
}

static void a_saving_run_resumes_after_any_fault(void **state)
{
    (void)state;
    try_every_fault(save_with_fault, 6);
}

static bool resume_with_fault(int fault, int64_t k)
{
    problem p = begin_problem(13, 4);

    p.options.skip_condition = 1;
    use_options(p.options);
    const bytes unbroken = unbroken_run(&p);
    plan_fault(FAULT_FLUSH, 7);
    expect_status(save_factors(&p.source, 0, NULL), STRIA_IO_ERROR);
    assert_int_equal(finished_columns(), 8);

    describe(", fault %d at %" PRId64, faults[fault].kind, k);
    arm(faults[fault].kind, k);
    const stria_status status = save_factors(&p.source, STRIA_RESUME, NULL);
    if (!disarm(faults[fault].kind, k))
        return false;
    expect_error_of(fault, status, stria_message(rig.context));
    if (status != STRIA_OK && expect(finished_columns() >= 8, "finished columns were lost"))
        expect_resumes_to(&p, unbroken);
    return true;
}

static void a_fault_while_resuming_loses_nothing(void **state)
{
    (void)state;
    try_every_fault(resume_with_fault, 6);
}

static bool solve_with_fault(const problem *p, bool saved, int fault, int64_t k)
{
    const view x = duplicate(p->b);
    stria_factors *factors = NULL;

    describe(", fault %d at %" PRId64, faults[fault].kind, k);
    arm(faults[fault].kind, k);
    stria_status status =
        saved ? stria_factors_open(rig.context, FACTORS, &p->source, &factors, NULL)
              : stria_solve_source(rig.context, STRIA_PLAIN, &p->source, x, x, NULL);
    if (factors)
        status = stria_factors_solve(factors, STRIA_PLAIN, x, x, NULL);

    const bool struck = disarm(faults[fault].kind, k);
    if (struck)
        expect_error_of(fault, status, stria_message(rig.context));
    if (status != STRIA_OK)
        expect_equal("x", x, p->b);
    if (status != STRIA_OK && factors) /* the handle is none the worse */
        status = stria_factors_solve(factors, STRIA_PLAIN, x, x, NULL);
    if (factors || !struck)
        expect_status(status, STRIA_OK);
    if (status == STRIA_OK)
        expect_solution_of(p->a, x, p->b);
    stria_factors_destroy(factors);
    expect_all_released();
    return struck;
}

/* Its blocks are large enough to be moved by threads. */
static bool solve_through_scratch(int fault, int64_t k)
{
    problem p = begin_problem(110, 20);

    p.options.skip_condition = 1;
    assert_int_equal(use_budgets(&p.options, &p.source, 1, NULL, (shares){0, 0}).tier,
                     STRIA_TIER_DISK);
    return solve_with_fault(&p, false, fault, k);
}

static void a_solve_through_scratch_files_fails_cleanly_at_any_fault(void **state)
{
    (void)state;
    try_every_fault(solve_through_scratch, 6);
}

static bool solve_from_saved(int fault, int64_t k)
{
    const problem p = begin_problem(10, 4);

    expect_status(save_factors(&p.source, 0, NULL), STRIA_OK);
    return solve_with_fault(&p, true, fault, k);
}

static void a_solve_from_saved_factors_fails_cleanly_at_any_fault(void **state)
{
    (void)state;
    try_every_fault(solve_from_saved, 4);
}

static void short_and_interrupted_transfers_change_nothing(void **state)
{
    (void)state;
    for (int direct = 0; direct < 2; direct++) {
        problem p = begin_problem(90, 13);
        const bytes unbroken = unbroken_run(&p);

        p.options.direct_io = direct;
        use_options(p.options);
        expect_resumes_to(&p, unbroken);
        plan_fault(FAULT_DRIBBLE, 1);
        expect_resumes_to(&p, unbroken);
        assert_true(end_fault());
    }
}

/* Resumes in a child, which is killed at its k-th change to a file or, if k is 0, after a delay.
 * Returns whether it was. The child has none of our threads, so it makes its own context. */
static bool run_until_killed(const problem *p, int64_t k, double delay)
{
    const pid_t child = fork();
    int status = 0;

    assert_true(child >= 0);
    if (child == 0) {
        rig.options = p->options;
        rig.context = new_context();
        plan_fault(FAULT_KILL, k);
        _exit((int)save_factors(&p->source, STRIA_RESUME, NULL));
    }
    if (k == 0) {
        (void)usleep((useconds_t)(1e6 * delay));
        (void)kill(child, SIGKILL);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    expect(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0,
           "the child ended with %#x", (unsigned)status);
    return WIFSIGNALED(status);
}

static void a_run_killed_at_any_write_resumes_to_the_same_bytes(void **state)
{
    const problem p = begin_problem(37, 5);
    const bytes unbroken = unbroken_run(&p);
    int64_t k = 1;

    (void)state;
    for (; run_until_killed(&p, k, 0); k++) {
        assert_false(exists(FACTORS));
        expect_resumes_to(&p, unbroken);
        remove_factors();
    }
    assert_true(k > 40);
}

static void a_run_killed_again_and_again_ends_with_the_same_bytes(void **state)
{
    const problem p = begin_problem(150, 16);
    const double start = seconds_now();
    const bytes unbroken = unbroken_run(&p);
    const double step = (seconds_now() - start) / 8;
    int64_t kills = 0;

    (void)state;
    for (int round = 0; round < 4; round++) {
        for (int tries = 1; !exists(FACTORS) && tries < 1000; tries++)
            kills += run_until_killed(&p, 0, step * tries * fabs(random_real()));
        expect_file_holds(FACTORS, unbroken);
        remove_factors();
    }
    assert_true(kills > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saving_run_resumes_after_any_fault),
        cmocka_unit_test(a_fault_while_resuming_loses_nothing),
        cmocka_unit_test(a_solve_through_scratch_files_fails_cleanly_at_any_fault),
        cmocka_unit_test(a_solve_from_saved_factors_fails_cleanly_at_any_fault),
        cmocka_unit_test(short_and_interrupted_transfers_change_nothing),
        cmocka_unit_test(a_run_killed_at_any_write_resumes_to_the_same_bytes),
        cmocka_unit_test(a_run_killed_again_and_again_ends_with_the_same_bytes),
    };

    /* A disk takes minutes to make and remove thousands of files, so use memory where it can. */
    if (access("/dev/shm", W_OK) == 0 && chdir("/dev/shm"))
        return EXIT_FAILURE;
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
