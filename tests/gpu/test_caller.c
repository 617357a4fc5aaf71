/* What belongs to the calling program: its CUDA context, and managed memory that its CPU reads. */
#include "adapters/lapack/symbols.h"
#include "base/module.h"
#include "cholesky/definite.h"
#include "gpu/delay.h"

#include <cuda.h>
#include <stdlib.h>

#define DRIVER(function) FROM_LIBRARY(open_library("libcuda.so.1"), function)

enum { DELAY_MILLISECONDS = 100 };

static CUcontext current_context(void)
{
    CUcontext current = NULL;

    assert_int_equal(DRIVER(cuCtxGetCurrent)(&current), CUDA_SUCCESS);
    return current;
}

/* Not the primary one. It becomes the thread's. */
static CUcontext create_own_context(void)
{
    CUresult (*create)(CUcontext *, unsigned, CUdevice) =
        __extension__(__typeof__(create)) dlsym(open_library("libcuda.so.1"), "cuCtxCreate_v2");
    CUcontext own = NULL;

    assert_int_equal(create(&own, 0, 0), CUDA_SUCCESS);
    return own;
}

static void expect_ok(stria_context *context, stria_status status)
{
    expect(status == STRIA_OK, "%s", stria_message(context));
}

/* Large enough to go through the staging buffers and their threads. */
static void solve_one(stria_context *context)
{
    const view a = dominant_matrix(STRIA_DOUBLE, 1500, 1500);
    const view b = random_matrix(STRIA_DOUBLE, a.rows, 1);
    const view x = duplicate(b);

    expect_ok(context, stria_solve(context, a, b, x, NULL));
    expect_solution_of(a, x, b);
}

static void solve_out_of_core(stria_context *context)
{
    stria_options options = rig.options;

    options.gpu_memory = 12 << 20;
    stria_trim(context);
    expect_ok(context, stria_set_options(context, &options));
    solve_one(context);
    expect_ok(context, stria_set_options(context, &rig.options));
}

static stria_batch batch_of(view a)
{
    return stria_batch_view(a.data, a.type, 1, a.rows, a.cols, a.rows * a.cols, 1, a.col_stride);
}

/* On GPU memory and without a report, a batch goes straight to the caller's stream if it can. */
static void solve_batch(stria_context *context)
{
    const layout plain = {.on_device = true};
    const view a_values = dominant_matrix(STRIA_DOUBLE, 8, 8);
    const view b_values = random_matrix(STRIA_DOUBLE, 8, 1);
    const array a = make_array("a", a_values, plain);
    const array b = make_array("b", b_values, plain);

    expect_ok(context, stria_batch_solve(context, batch_of(a.given), batch_of(b.given),
                                         batch_of(b.given), NULL));
    expect_solution_of(a_values, read_back(&b), b_values);
}

static void step_systems(stria_context *context)
{
    const view u = identity(STRIA_DOUBLE, 1);
    stria_model *model = NULL;
    stria_ode *ode = NULL;

    expect_ok(context, stria_model_parse(context, "state u = 1; u' = -u", &model));
    expect_ok(context, stria_ode_create(context, model, 1, NULL, &ode));
    expect_ok(context, stria_ode_advance(ode, u, no_view(), 1, NULL, NULL));
    expect_below("the error", cabs(get(u, 0, 0) - exp(-1)), 1e-5);
    stria_ode_destroy(ode);
    stria_model_destroy(model);
}

static void step_cells(stria_context *context)
{
    const stria_cells_options options = {.size = sizeof options,
                                         .shape = {4},
                                         .step = 0.25,
                                         .method = STRIA_CELLS_EULER,
                                         .unchecked = 1};
    const view u = zeros(STRIA_DOUBLE, 4, 1);
    stria_model *model = NULL;
    stria_cells *cells = NULL;

    expect_ok(context, stria_model_parse(context, "grid x = [0, 1]; state u = 1; u' = -u", &model));
    expect_ok(context, stria_cells_create(context, model, &options, &cells));
    expect_ok(context, stria_cells_advance(cells, 0.5, NULL, NULL));
    expect_ok(context, stria_cells_get(cells, STRIA_SYMBOL_STATE, 0, u));
    expect(get(u, 3, 0) == 0.5625, "two Euler steps give %g", creal(get(u, 3, 0)));
    stria_cells_destroy(cells);
    stria_model_destroy(model);
}

static void solve_by_drop_in(stria_context *context)
{
    const int n = 200;
    const view a = dominant_matrix(STRIA_DOUBLE, n, n);
    const view b = random_matrix(STRIA_DOUBLE, n, 1);
    const view x = duplicate(b);
    int info = -1;

    (void)context;
    dgesv_(&n, &(int){1}, duplicate(a).data, &n, case_memory(n * (int64_t)sizeof(int)), x.data, &n,
           &info);
    expect(info == 0, "INFO is %d", info);
    expect_solution_of(a, x, b);
}

static void check_context_stays(void)
{
    void (*const jobs[])(stria_context *) = {solve_one,    solve_out_of_core, solve_batch,
                                             step_systems, step_cells,        solve_by_drop_in,
                                             stria_destroy};
    CUcontext before = current_context();
    stria_context *context = new_context();

    for (int i = 0; i < COUNT_OF(jobs); i++) {
        begin_case("job %d", i);
        jobs[i](context);
        expect(current_context() == before, "the thread's context has changed");
    }
}

/* A call of CUDA's runtime would give the thread the first GPU's, whichever GPU the work is on. */
static void a_thread_without_a_context_gets_none(void **state)
{
    (void)state;
    assert_int_equal(DRIVER(cuCtxSetCurrent)(NULL), CUDA_SUCCESS);
    check_context_stays();
}

static void the_callers_own_context_stays_current(void **state)
{
    CUcontext own = create_own_context();

    (void)state;
    check_context_stays();
    assert_int_equal(DRIVER(cuCtxDestroy)(own), CUDA_SUCCESS);
}

/* Solves with a matrix that arrives late, and reads the answer on the same stream. */
static void check_own_stream(cudaStream_t stream)
{
    const int64_t n = 200;
    const view values = random_matrix(STRIA_DOUBLE, n, n + 1);
    const size_t bytes = (size_t)bytes_in(values);
    const view x = zeros(STRIA_DOUBLE, n, 1);
    stria_options options = rig.options;
    double *memory = NULL;

    assert_int_equal(cudaMalloc((void **)&memory, 3 * bytes), cudaSuccess);

    const view work = packed(memory + n * (n + 1), STRIA_DOUBLE, n, n + 1);
    const view a = columns(work, between(0, n));
    int64_t *pivots = (int64_t *)memory + 2 * n * (n + 1);
    assert_int_equal(cudaMemcpy(memory, values.data, bytes, cudaMemcpyDefault), cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    options.stream = stream;
    use_options(options);
    for (int delay = 0; delay <= DELAY_MILLISECONDS; delay += DELAY_MILLISECONDS) {
        assert_int_equal(copy_late(work.data, memory, n * (n + 1), delay, stream), cudaSuccess);
        expect_status(stria_lu_factor(rig.context, a, pivots, pivots + n), STRIA_OK);
        expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, a, pivots, column(work, n)),
                      STRIA_OK);
        assert_int_equal(cudaMemcpyAsync(x.data, column(work, n).data, (size_t)bytes_in(x),
                                         cudaMemcpyDefault, stream),
                         cudaSuccess);
        assert_int_equal(cudaStreamSynchronize(stream), cudaSuccess);
        expect_solution_of(columns(values, between(0, n)), x, column(values, n));
    }
    use_options(rig.options);
    assert_int_equal(cudaFree(memory), cudaSuccess);
}

static void its_memory_and_its_streams_work(void **state)
{
    CUcontext own = create_own_context();
    cudaStream_t stream = NULL;

    (void)state;
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    check_own_stream(stream);
    check_own_stream(NULL);
    assert_int_equal(DRIVER(cuCtxDestroy)(own), CUDA_SUCCESS);
}

static view managed_copy(view values)
{
    void *memory = NULL;

    if (cudaMallocManaged(&memory, (size_t)bytes_in(values), cudaMemAttachGlobal) != cudaSuccess)
        skip();

    const view copy = packed(memory, values.type, values.rows, values.cols);
    assign(copy, values);
    return copy;
}

static void the_cpu_takes_managed_memory_once_the_stream_has_filled_it(void **state)
{
    const view a = dominant_matrix(STRIA_DOUBLE, 50, 50);
    const view b = managed_copy(random_matrix(STRIA_DOUBLE, 50, 1));
    const view x = managed_copy(zeros(STRIA_DOUBLE, 50, 1));
    stria_options options = rig.options;

    (void)state;
    options.device = STRIA_DEVICE_CPU;
    use_options(options);
    assert_int_equal(copy_late(x.data, b.data, 50, DELAY_MILLISECONDS, NULL), cudaSuccess);
    expect_status(stria_solve(rig.context, a, x, x, NULL), STRIA_OK);
    expect_solution_of(a, x, b);
    assert_int_equal(cudaFree(b.data) | cudaFree(x.data), cudaSuccess);
}

/* The first round loads kernels, which waits. In the second a kernel holds up the default stream.
 */
static void the_drop_in_leaves_its_answer_in_managed_memory(void **state)
{
    const int n = 300;
    const int sides = 40;
    const view a_values = quick_definite_matrix(STRIA_DOUBLE, n);
    const view b_values = random_matrix(STRIA_DOUBLE, n, sides);
    const view a = managed_copy(a_values);
    const view x = managed_copy(b_values);
    int *ipiv = case_memory(n * (int64_t)sizeof(int));
    int info = -1;

    (void)state;
    dgesv_(&n, &sides, a.data, &n, ipiv, x.data, &n, &info);
    expect(info == 0, "INFO is %d", info);
    expect_solution_of(a_values, x, b_values);

    assign(a, a_values);
    dpotrf_("L", &n, a.data, &n, &info);
    for (int round = 0; round < 2 && expect(info == 0, "INFO is %d", info); round++) {
        assign(x, b_values);
        assert_int_equal(copy_late(a.data, a.data, 1, round * DELAY_MILLISECONDS, NULL),
                         cudaSuccess);
        dpotrs_("L", &n, &sides, a.data, &n, x.data, &n, &info);
        expect_solution_of(a_values, duplicate(x), b_values);
    }
    assert_int_equal(cudaFree(a.data) | cudaFree(x.data), cudaSuccess);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_without_a_context_gets_none),
        cmocka_unit_test(the_callers_own_context_stays_current),
        cmocka_unit_test(its_memory_and_its_streams_work),
        cmocka_unit_test(the_cpu_takes_managed_memory_once_the_stream_has_filled_it),
        cmocka_unit_test(the_drop_in_leaves_its_answer_in_managed_memory),
    };

    setenv("STRIA_DEVICE", "gpu", 0);
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
