/* The checking back end notices what it should, and nothing else. */
#include "support/support.h"

static view device_matrix(int64_t n)
{
    return packed(case_device_memory(n * n * 8), STRIA_DOUBLE, n, n);
}

static void order(queue first, queue second)
{
    follow(second, first);
}

/* Opens a call and returns its second queue, which follows the main one so far. */
static queue fork_queues(queue *main_queue)
{
    *main_queue = begin_operations();

    const queue side = queue_of(main_queue->backend, QUEUE_PANEL);
    order(*main_queue, side);
    return side;
}

static void expect_fault(const char *part)
{
    expect_status(end_call(rig.context, rig.engine), STRIA_DEVICE_ERROR);
    expect_message(part);
    checker_reset(rig.checker);
}

static bool meet(span a, span b)
{
    return a.begin < b.end && b.begin < a.end;
}

static span random_span(int64_t n)
{
    const int64_t begin = random_below(n);
    return between(begin, begin + 1 + random_below(n - begin));
}

static void unordered_writes_race_exactly_when_their_blocks_meet(void **state)
{
    (void)state;
    for (int trial = 0; trial < 300; trial++) {
        begin_case("trial %d", trial);
        const view a = trial % 2 ? transposed(device_matrix(6)) : device_matrix(6);
        span spans[4];
        queue q;

        for (int i = 0; i < COUNT_OF(spans); i++)
            spans[i] = random_span(6);
        const queue side = fork_queues(&q);
        set_zero(q, block(a, spans[0], spans[1]));
        set_zero(side, block(a, spans[2], spans[3]));
        order(side, q);
        if (meet(spans[0], spans[2]) && meet(spans[1], spans[3]))
            expect_fault("races with");
        else
            end_operations();
    }
}

static void unordered_reads_do_not_race_but_a_write_after_them_does(void **state)
{
    (void)state;
    const view a = device_matrix(4);
    queue q;
    const queue side = fork_queues(&q);

    copy(q, column(a, 0), column(a, 1));
    copy(side, column(a, 0), column(a, 2));
    assert_false(failed(q));
    set_zero(side, column(a, 0));
    order(side, q);
    expect_fault("fill on queue 1 races with copy on queue 0");
}

static void a_wait_orders_only_what_was_recorded(void **state)
{
    (void)state;
    const view a = device_matrix(4);
    queue q;
    const queue side = fork_queues(&q);

    set_zero(q, column(a, 0));
    const event first_cleared = record_event(q);
    set_zero(q, column(a, 1));
    wait_for_event(side, first_cleared);
    set_zero(side, column(a, 0));
    assert_false(failed(q));
    set_zero(side, column(a, 1));
    order(side, q);
    expect_fault("races with");
}

static void a_sync_orders_all_that_is_queued_later(void **state)
{
    (void)state;
    const view a = device_matrix(4);
    queue q;
    const queue side = fork_queues(&q);

    set_zero(side, a);
    sync_queue(side);
    set_zero(q, a);
    end_operations();
}

static void a_queue_that_is_not_joined_is_noticed(void **state)
{
    (void)state;
    const view a = device_matrix(4);
    queue q;

    set_zero(fork_queues(&q), a);
    expect_fault("not joined");
}

static void work_that_does_not_follow_the_caller_is_noticed(void **state)
{
    (void)state;
    const view a = device_matrix(4);
    const queue q = begin_operations();
    const queue side = queue_of(q.backend, QUEUE_COPY_IN);

    set_zero(side, a);
    order(side, q);
    expect_fault("the caller's own work");
}

static void host_memory_and_overruns_are_refused(void **state)
{
    (void)state;
    const view a = device_matrix(4);

    copy(begin_operations(), zeros(STRIA_DOUBLE, 4, 4), a);
    expect_fault("copy was handed host memory");
    set_zero(begin_operations(), packed(a.data, STRIA_DOUBLE, 17, 1));
    expect_fault("past its allocation");
}

static void new_memory_holds_nan(void **state)
{
    (void)state;
    const view a = device_matrix(4);
    const view host = zeros(STRIA_DOUBLE, 4, 4);

    download(begin_operations(), a, host);
    end_operations();
    assert_true(isnan(creal(get(host, 0, 0))) && isnan(creal(get(host, 3, 3))));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unordered_writes_race_exactly_when_their_blocks_meet),
        cmocka_unit_test(unordered_reads_do_not_race_but_a_write_after_them_does),
        cmocka_unit_test(a_wait_orders_only_what_was_recorded),
        cmocka_unit_test(a_sync_orders_all_that_is_queued_later),
        cmocka_unit_test(a_queue_that_is_not_joined_is_noticed),
        cmocka_unit_test(work_that_does_not_follow_the_caller_is_noticed),
        cmocka_unit_test(host_memory_and_overruns_are_refused),
        cmocka_unit_test(new_memory_holds_nan),
    };
    return run_checker_suite(argc, argv, tests, COUNT_OF(tests));
}
