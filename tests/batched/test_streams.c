/* Batches in GPU memory are ordered on the caller's stream, can be captured, and may be huge. */
#include "batched/batches.h"
#include "gpu/delay.h"

#include <stdlib.h>

enum { COUNT = 3, DELAY_MILLISECONDS = 30 };

#define PART (INT64_C(1) << 19) /* doubles that hold any one array */

static void expect_cuda(cudaError_t error)
{
    expect(error == cudaSuccess, "CUDA: %s", cudaGetErrorString(error));
}

typedef struct stepper {
    int64_t n;
    test_batch a, b, x;
    array info, errors;
    cudaStream_t stream;
} stepper;

static stepper make_stepper(int64_t n)
{
    const placing where = {BY_COLUMNS, true};
    stepper s = {n,
                 make_batch("a", zeros(STRIA_DOUBLE, n, n * COUNT), COUNT, where),
                 make_batch("b", random_matrix(STRIA_DOUBLE, n, COUNT), COUNT, where),
                 make_batch("x", zeros(STRIA_DOUBLE, n, COUNT), COUNT, where),
                 make_plain("info", NULL, sizeof(int32_t[COUNT]), true),
                 make_plain("errors", NULL, sizeof(double[COUNT]), true),
                 NULL};
    stria_options options = rig.options;

    stria_trim(rig.context);
    expect_cuda(cudaDeviceSynchronize());
    expect_cuda(cudaStreamCreateWithFlags(&s.stream, cudaStreamNonBlocking));
    options.stream = s.stream;
    use_options(options);
    return s;
}

static void queue_solve(const stepper *s, bool with_diagnostics)
{
    stria_batch_report report = {.size = sizeof report,
                                 .info = s->info.given.data,
                                 .backward_error = with_diagnostics ? s->errors.given.data : NULL};

    expect_status(stria_batch_solve(rig.context, s->a.given, s->b.given, s->x.given, &report),
                  STRIA_OK);
    expect(report.failures == -1, "the call waited");
}

/* New matrices, of which the last is singular, arrive late. They are wiped right after the solve.
 */
static void run_step(const stepper *s, cudaGraphExec_t graph, bool with_diagnostics)
{
    const view a = random_matrix(STRIA_DOUBLE, s->n, s->n * COUNT);

    scale_by(column(a, a.cols - 1), 0);

    const array source = make_array("source", a, (layout){.on_device = true});
    expect_cuda(copy_late(s->a.given.data, source.given.data, a.rows * a.cols, DELAY_MILLISECONDS,
                          s->stream));
    if (graph)
        expect_cuda(cudaGraphLaunch(graph, s->stream));
    else
        queue_solve(s, with_diagnostics);
    expect_cuda(cudaMemsetAsync(s->a.given.data, 0xff, (size_t)(a.rows * a.cols) * sizeof(double),
                                s->stream));

    const view x = read_batch(&s->x);
    const int32_t *info = read_int32(&s->info);
    expect(info[0] == 0 && info[COUNT - 1] == s->n, "info is %d and %d", info[0], info[COUNT - 1]);
    expect_solution_of(item_in(a, COUNT, 0), column(x, 0), column(read_batch(&s->b), 0));
}

/* It outgrows the scratch memory that the blocked LU has had so far. */
static void solve_a_larger_system(void)
{
    const view a = random_matrix(STRIA_DOUBLE, 2500, 2500);
    const view b = random_matrix(STRIA_DOUBLE, 2500, 1);

    expect_status(stria_solve(rig.context, a, b, b, NULL), STRIA_OK);
}

/* The capture comes first, so that it has to make its own allocations, and start cuBLAS. */
static void check_stream(int64_t n, bool with_diagnostics)
{
    const stepper s = make_stepper(n);
    cudaGraph_t graph = NULL;
    cudaGraphExec_t replay = NULL;

    expect_cuda(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeGlobal));
    queue_solve(&s, with_diagnostics);
    expect_cuda(cudaStreamEndCapture(s.stream, &graph));
    expect_cuda(cudaGraphInstantiate(&replay, graph, 0));
    run_step(&s, replay, with_diagnostics);
    run_step(&s, NULL, with_diagnostics);
    if (n > 512 && !with_diagnostics)
        solve_a_larger_system();
    run_step(&s, replay, with_diagnostics);
    expect_cuda(cudaGraphExecDestroy(replay));
    expect_cuda(cudaGraphDestroy(graph));
    use_options(rig.options);
    expect_cuda(cudaStreamDestroy(s.stream));
}

static void a_solve_keeps_its_place_in_a_stream_and_in_a_graph(void **state)
{
    static const int64_t sizes[] = {4, 20, 48, 130, 600};

    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(sizes) && !too_large(sizes[i / 2] * sizes[i / 2]); i++) {
        begin_case("n = %" PRId64 ", diagnostics %d", sizes[i / 2], i % 2);
        check_stream(sizes[i / 2], i % 2);
    }
}

typedef struct user {
    stria_context *context;
    cudaStream_t stream;
    double *memory; /* zeros, with room for every array of a call */
} user;

/* Its options name a stream, but it has yet to open the GPU. Its budget is `gpu_memory`. */
static user make_user(int64_t gpu_memory)
{
    user u = {.context = stria_create()};

    expect_cuda(cudaStreamCreateWithFlags(&u.stream, cudaStreamNonBlocking));
    expect_cuda(cudaMalloc((void **)&u.memory, 3 * PART * sizeof(double)));
    expect_cuda(cudaMemset(u.memory, 0, 3 * PART * sizeof(double)));
    expect_cuda(cudaDeviceSynchronize());

    const stria_options options = {
        .size = sizeof options, .stream = u.stream, .gpu_memory = gpu_memory};
    expect_status(stria_set_options(u.context, &options), STRIA_OK);
    return u;
}

static void dismiss(user u)
{
    expect_cuda(cudaStreamSynchronize(u.stream));
    stria_destroy(u.context);
    expect_cuda(cudaFree(u.memory));
    expect_cuda(cudaStreamDestroy(u.stream));
}

typedef enum call_kind { SOLVE, DETERMINANT, CONDITION, TRIDIAGONAL } call_kind;

static stria_status call_on_zeros(user u, call_kind kind, int64_t n)
{
    const stria_batch a = stria_batch_row_major(u.memory, 1, n, kind == TRIDIAGONAL ? 1 : n);
    const stria_batch x = stria_batch_row_major(u.memory + PART, 1, n, 1);
    stria_batch_report report = {.size = sizeof report,
                                 .info = (int32_t *)(u.memory + 2 * PART),
                                 .rcond = kind == CONDITION ? u.memory + 2 * PART + 1 : NULL};

    if (kind == DETERMINANT)
        return stria_batch_determinant(u.context, a, x.data, NULL, &report);
    if (kind == TRIDIAGONAL)
        return stria_batch_tridiagonal(u.context, (stria_bands){a, a, a, 0}, x, x, &report);
    return stria_batch_solve(u.context, a, x, x, &report);
}

static void the_first_call_of_a_context_can_be_captured(void **state)
{
    static const int64_t sizes[] = {
        [SOLVE] = 600, [DETERMINANT] = 100, [CONDITION] = 8, [TRIDIAGONAL] = 600};

    (void)state;
    for (call_kind kind = SOLVE; kind <= TRIDIAGONAL; kind++) {
        const user u = make_user(0);
        cudaGraph_t graph = NULL;
        cudaGraphExec_t replay = NULL;
        int32_t info = -1;

        begin_case("call %d", (int)kind);
        expect_cuda(cudaStreamBeginCapture(u.stream, cudaStreamCaptureModeGlobal));
        expect(call_on_zeros(u, kind, sizes[kind]) == STRIA_OK, "%s", stria_message(u.context));
        expect_cuda(cudaStreamEndCapture(u.stream, &graph));
        expect_cuda(cudaGraphInstantiate(&replay, graph, 0));
        expect_cuda(cudaMemsetAsync(u.memory + 2 * PART, 0xff, sizeof info, u.stream));
        expect_cuda(cudaGraphLaunch(replay, u.stream));
        expect_cuda(cudaStreamSynchronize(u.stream));
        expect_cuda(cudaMemcpy(&info, u.memory + 2 * PART, sizeof info, cudaMemcpyDeviceToHost));
        expect(info == (kind == DETERMINANT ? 0 : 1), "info is %d", info);
        expect_cuda(cudaGraphExecDestroy(replay));
        expect_cuda(cudaGraphDestroy(graph));
        dismiss(u);
    }
}

static int64_t budget_left(user u)
{
    return stria_available_memory(u.context, STRIA_DEVICE_GPU);
}

static void small_items_and_reserved_memory_need_no_allocation(void **state)
{
    const int64_t budget = 64 << 20;
    const user u = make_user(budget);

    (void)state;
    for (int64_t n = 8; n <= 32; n *= 2) {
        expect_status(call_on_zeros(u, SOLVE, n), STRIA_OK);
        expect_status(call_on_zeros(u, DETERMINANT, n), STRIA_OK);
        expect_status(call_on_zeros(u, TRIDIAGONAL, 4 * n), STRIA_OK);
    }
    expect(budget_left(u) == budget, "a small call allocated");
    expect_status(stria_batch_reserve(u.context), STRIA_OK);
    for (call_kind kind = SOLVE; kind <= TRIDIAGONAL; kind++)
        expect_status(call_on_zeros(u, kind, 256), STRIA_OK);
    expect(budget_left(u) == budget / 8 * 5, "%" PRId64 " bytes are left", budget_left(u));
    dismiss(u);
}

/* Fills `count` floats with the `period` that are at their start. */
static void repeat(float *data, int64_t period, int64_t count)
{
    for (int64_t done = period; done < count; done *= 2)
        expect_cuda(cudaMemcpy(data + done, data, (size_t)least(done, count - done) * sizeof(float),
                               cudaMemcpyDeviceToDevice));
}

/* Seven systems repeat, so the bits of all answers follow from those of the first seven. */
static void check_huge(int64_t n)
{
    const int64_t period = 7;
    const int64_t count = ((INT64_C(1) << 31) / (n * n * period) + 2) * period;
    const view a = random_matrix(STRIA_FLOAT, n, n * period);
    const view b = random_matrix(STRIA_FLOAT, n, period);
    const view x = zeros(STRIA_FLOAT, n, count);
    float *matrices = NULL;

    if (cudaMalloc((void **)&matrices, (size_t)(count * n * (n + 1)) * sizeof(float)) !=
        cudaSuccess) {
        (void)cudaGetLastError();
        skip();
    }

    float *rhs = matrices + count * n * n;
    expect_cuda(cudaMemcpy(matrices, a.data, (size_t)(n * n * period) * sizeof(float),
                           cudaMemcpyHostToDevice));
    expect_cuda(
        cudaMemcpy(rhs, b.data, (size_t)(n * period) * sizeof(float), cudaMemcpyHostToDevice));
    repeat(matrices, n * n * period, n * n * count);
    repeat(rhs, n * period, n * count);
    expect_status(stria_batch_solve(rig.context, stria_batch_col_major(matrices, count, n, n),
                                    stria_batch_col_major(rhs, count, n, 1),
                                    stria_batch_col_major(rhs, count, n, 1), NULL),
                  STRIA_OK);
    expect_cuda(
        cudaMemcpy(x.data, rhs, (size_t)(n * count) * sizeof(float), cudaMemcpyDeviceToHost));
    expect_cuda(cudaFree(matrices));
    for (int64_t t = 0; t < period; t++)
        expect_solution_of(item_in(a, period, t), column(x, t), column(b, t));
    expect(memcmp(x.data, column(x, period).data, (size_t)(n * (count - period)) * sizeof(float)) ==
               0,
           "equal systems have unequal answers");
}

static void a_batch_past_2_to_the_31_elements_is_right(void **state)
{
    (void)state;
    for (int64_t n = 8; n <= 128 && !rig.small; n *= 4) {
        begin_case("n = %" PRId64, n);
        check_huge(n);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_call_of_a_context_can_be_captured),
        cmocka_unit_test(small_items_and_reserved_memory_need_no_allocation),
        cmocka_unit_test(a_solve_keeps_its_place_in_a_stream_and_in_a_graph),
        cmocka_unit_test(a_batch_past_2_to_the_31_elements_is_right),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
