/* A GPU that drives a display ends any launch after a few seconds. */
#include "backend/runtime_kernels.h"
#include "backend/table.h"
#include "base/clock.h"
#include "ode/stepping.h"

static const runtime_kernel_ops *real_kernels;
static bool has_watchdog;
static int launches;
static double longest_launch;

static runtime_kernel *build(backend *self, const kernel_request *request, kernel_traits *traits)
{
    runtime_kernel *kernel = real_kernels->build(self, request, traits);

    traits->has_watchdog = has_watchdog;
    return kernel;
}

static void launch(queue q, runtime_kernel *kernel, int64_t blocks, const void *argument)
{
    const double start = seconds_now();

    real_kernels->launch(q, kernel, blocks, argument);
    sync_queue(q);
    longest_launch = fmax(longest_launch, seconds_now() - start);
    launches++;
}

/* Returns the last value of an oscillator after that many steps. */
static double integrate(bool watchdog, double steps)
{
    const backend_ops *real = rig.engine->ops;
    backend_ops table = *real;
    runtime_kernel_ops kernels = *real->runtime_kernels;
    trial *t = begin_trial("state u = 1, v = 0; u' = v; v' = -sin(u)", STRIA_DOUBLE, 100,
                           (stria_ode_options){.method = STRIA_ODE_DOPRI5, .step = 0.01});

    real_kernels = real->runtime_kernels;
    kernels.build = build;
    kernels.launch = launch;
    table.runtime_kernels = &kernels;
    has_watchdog = watchdog;
    longest_launch = launches = 0;
    rig.engine->ops = &table;
    expect_status(advance_to(t, 0.01 * steps, NULL), STRIA_OK);
    rig.engine->ops = real;

    const double last = value_at(t->states, 99, 0);
    end_trial();
    return last;
}

static void a_long_integration_takes_short_launches(void **state)
{
    const double whole = integrate(false, 2e6);
    const double seconds = longest_launch;

    (void)state;
    expect(launches == 1, "%d launches without a watchdog", launches);
    expect(integrate(true, 2e6) == whole, "the launches change the result");
    expect_below("the longest launch in seconds", longest_launch, fmin(seconds / 2, 1));
}

static void a_short_integration_takes_one(void **state)
{
    (void)state;
    integrate(true, 200);
    expect(launches == 1, "%d launches", launches);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_integration_takes_short_launches),
        cmocka_unit_test(a_short_integration_takes_one),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
