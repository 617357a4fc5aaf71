/* Work is ordered on the caller's stream, and takes every kind of memory that CUDA hands out. */
#include "gpu/delay.h"
#include "support/support.h"

enum { DELAY_MILLISECONDS = 100 };

static void expect_cuda(cudaError_t error)
{
    expect(error == cudaSuccess, "CUDA: %s", cudaGetErrorString(error));
}

/* [A | b] travels from `source` through `work`, where it is solved, and x goes on to `sink`. */
typedef struct pipeline {
    view values;
    array source, work, sink, pivots;
    view a, b;
    cudaStream_t stream;
} pipeline;

static pipeline make_pipeline(cudaStream_t stream)
{
    const int64_t n = rig.small ? 40 : 400;
    const layout plain = {.on_device = true};
    pipeline p = {.values = random_matrix(STRIA_DOUBLE, n, n + 1), .stream = stream};
    stria_options options = rig.options;

    p.source = make_array("source", p.values, plain);
    p.work = make_array("work", identity(STRIA_DOUBLE, n + 1), plain);
    p.sink = make_array("sink", zeros(STRIA_DOUBLE, n, 1), plain);
    p.pivots = make_integers("pivots", n + 1, true);
    p.a = packed(p.work.given.data, STRIA_DOUBLE, n, n);
    p.b = column(packed(p.a.data, STRIA_DOUBLE, n, n + 1), n);
    expect_cuda(cudaDeviceSynchronize());
    options.stream = stream;
    use_options(options);
    return p;
}

static void solve_in_place(const pipeline *p)
{
    int64_t *pivots = p->pivots.given.data;

    expect_status(stria_lu_factor(rig.context, p->a, pivots, pivots + p->a.rows), STRIA_OK);
    expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, p->a, pivots, p->b), STRIA_OK);
}

static void solve_checked(const pipeline *p)
{
    expect_status(stria_solve(rig.context, p->a, p->b, p->b, NULL), STRIA_OK);
}

/* Returns whether the stream was still busy when the solve returned. Afterwards the matrix is wiped
 * at once, which would spoil any of the solve's work that the stream did not wait for. */
static bool run_pipeline(const pipeline *p, void (*solve)(const pipeline *p), int delay)
{
    const int64_t n = p->a.rows;

    expect_cuda(copy_late(p->a.data, p->source.given.data, n * (n + 1), delay, p->stream));
    solve(p);

    const bool busy = cudaStreamQuery(p->stream) == cudaErrorNotReady;
    (void)cudaGetLastError();
    expect_cuda(copy_late(p->sink.given.data, p->b.data, n, 0, p->stream));
    expect_cuda(
        cudaMemsetAsync(p->a.data, 0xff, (size_t)(n * (n + 1)) * sizeof(double), p->stream));
    expect_cuda(cudaStreamSynchronize(p->stream));
    expect_solution_of(columns(p->values, between(0, n)), read_back(&p->sink),
                       column(p->values, n));
    expect_cuda(cudaMemsetAsync(p->sink.given.data, 0, (size_t)n * sizeof(double), p->stream));
    return busy;
}

/* The first run allocates and loads kernels, either of which may wait for the producer. */
static void check_stream(cudaStream_t stream)
{
    const pipeline p = make_pipeline(stream);

    run_pipeline(&p, solve_in_place, 0);
    const bool busy = run_pipeline(&p, solve_in_place, DELAY_MILLISECONDS);
    expect(busy || rig.small, "the calls on GPU memory waited for the producer");
    run_pipeline(&p, solve_checked, 0);
    run_pipeline(&p, solve_checked, DELAY_MILLISECONDS);
    expect_cuda(cudaStreamSynchronize(stream));
    use_options(rig.options);
}

static void a_solve_runs_between_its_producer_and_its_consumer(void **state)
{
    (void)state;
    for (int turn = 0; turn < 2; turn++) {
        cudaStream_t stream = NULL;

        begin_case("non-blocking stream %d", turn);
        expect_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check_stream(stream);
        expect_cuda(cudaStreamDestroy(stream));
    }
    begin_case("the default stream");
    check_stream(NULL);
}

static void pinned_and_managed_memory_work(void **state)
{
    const int64_t n = rig.small ? 20 : 300;
    const size_t bytes = (size_t)(n * (n + 1)) * sizeof(double);

    (void)state;
    for (int managed = 0; managed < 2; managed++) {
        begin_case("%s memory", managed ? "managed" : "pinned");
        const view values = random_matrix(STRIA_DOUBLE, n, n + 1);
        int64_t *pivots = zeros(STRIA_INT64, n, 1).data;
        const span left = between(0, n);
        void *memory = NULL;

        if ((managed ? cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal)
                     : cudaMallocHost(&memory, bytes)) != cudaSuccess)
            skip();

        const view both = packed(memory, STRIA_DOUBLE, n, n + 1);
        assign(both, values);
        expect_status(stria_lu_factor(rig.context, columns(both, left), pivots, NULL), STRIA_OK);
        expect_status(
            stria_lu_solve(rig.context, STRIA_PLAIN, columns(both, left), pivots, column(both, n)),
            STRIA_OK);
        expect_solution_of(columns(values, left), column(both, n), column(values, n));
        expect_cuda(managed ? cudaFree(memory) : cudaFreeHost(memory));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_solve_runs_between_its_producer_and_its_consumer),
        cmocka_unit_test(pinned_and_managed_memory_work),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
