// The module's entry point: the table, and the entries for memory, ordering and timing.
#include "batched/batched.h"
#include "jit/kernels.h"
#include "operations.h"
#include "tuning.h"

#include <cstdio>
#include <cstring>
#include <new>

namespace gpu
{

namespace
{

constexpr int oldest_capability = 75;

// Makes the back end's GPU current for a scope that may lie outside any call. The scope may
// allocate even while a stream is being captured.
class on_device
{
  public:
    explicit on_device(backend *self) : wanted(state_of(self).ordinal), previous(wanted)
    {
        (void)cudaGetDevice(&previous);
        (void)cudaSetDevice(wanted);
        (void)cudaThreadExchangeStreamCaptureMode(&capture_mode);
    }
    ~on_device()
    {
        (void)cudaThreadExchangeStreamCaptureMode(&capture_mode);
        if (previous != wanted)
            (void)cudaSetDevice(previous);
    }
    on_device(const on_device &) = delete;
    on_device &operator=(const on_device &) = delete;

  private:
    int wanted, previous;
    cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeRelaxed;
};

void *allocate(backend *self, int64_t bytes)
{
    const on_device scope(self);
    void *memory = nullptr;

    if (cudaMalloc(&memory, bytes) == cudaSuccess)
        return memory;
    (void)cudaGetLastError();
    return nullptr;
}

void release(backend *self, void *memory)
{
    const on_device scope(self);
    (void)cudaFree(memory);
}

int64_t free_bytes(backend *self)
{
    const on_device scope(self);
    size_t unused = 0;
    size_t total = 0;

    return cudaMemGetInfo(&unused, &total) == cudaSuccess ? static_cast<int64_t>(unused) : 0;
}

bool owns(backend *self, const void *pointer)
{
    cudaPointerAttributes where{};

    if (cudaPointerGetAttributes(&where, pointer) != cudaSuccess) {
        (void)cudaGetLastError();
        return false;
    }
    return where.type == cudaMemoryTypeManaged ||
           (where.type == cudaMemoryTypeDevice && where.device == state_of(self).ordinal);
}

void trim(backend *self)
{
    const on_device scope(self);
    release_scratch(state_of(self));
    release_relays(state_of(self));
    batched::release_shares(state_of(self));
}

// Whatever is queued on `later` from now on follows what `earlier` has so far.
void hand_over(state &gpu, cudaStream_t earlier, cudaStream_t later)
{
    if (check(&gpu, cudaEventRecord(gpu.handover, earlier), "joining options.stream"))
        check(&gpu, cudaStreamWaitEvent(later, gpu.handover, 0), "joining options.stream");
}

// A call may allocate and start cuBLAS even while its stream is being captured.
void allow_capture(state &gpu)
{
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;

    gpu.caller_capture_mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&gpu.caller_capture_mode);
    check(&gpu, cudaStreamIsCapturing(gpu.caller_stream, &status), "joining options.stream");
    gpu.was_captured |= status != cudaStreamCaptureStatusNone;
}

void begin(backend *self, const stria_options *options)
{
    state &gpu = state_of(self);

    gpu.caller_stream = static_cast<cudaStream_t>(options->stream);
    gpu.portable = options->portable_kernels != 0;
    gpu.caller_ordinal = gpu.ordinal;
    (void)cudaGetDevice(&gpu.caller_ordinal);
    check(self, cudaSetDevice(gpu.ordinal), "selecting the device");
    allow_capture(gpu);
    hand_over(gpu, gpu.caller_stream, gpu.lanes[QUEUE_UPDATE].stream);
}

void end(backend *self)
{
    state &gpu = state_of(self);

    hand_over(gpu, gpu.lanes[QUEUE_UPDATE].stream, gpu.caller_stream);
    (void)cudaThreadExchangeStreamCaptureMode(&gpu.caller_capture_mode);
    if (gpu.caller_ordinal != gpu.ordinal)
        (void)cudaSetDevice(gpu.caller_ordinal);
}

void record(queue q, event_id event)
{
    check(q.backend, cudaEventRecord(state_of(q.backend).events[event], stream_of(q)), "a record");
}

void wait(queue q, event_id event)
{
    check(q.backend, cudaStreamWaitEvent(stream_of(q), state_of(q.backend).events[event], 0),
          "a wait");
}

void sync(queue q)
{
    check(q.backend, cudaStreamSynchronize(stream_of(q)), "queued work");
}

void stamp(queue q, int64_t index)
{
    std::vector<cudaEvent_t> &stamps = state_of(q.backend).stamps;

    try {
        stamps.resize(greatest(index + 1, static_cast<int64_t>(stamps.size())));
    } catch (const std::bad_alloc &) {
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "no memory for the profile");
        return;
    }
    if (stamps[index] != nullptr || check(q.backend, cudaEventCreate(&stamps[index]), "profiling"))
        check(q.backend, cudaEventRecord(stamps[index], stream_of(q)), "profiling");
}

double stamp_seconds(backend *self, int64_t index)
{
    const std::vector<cudaEvent_t> &stamps = state_of(self).stamps;
    float milliseconds = 0;

    if (check(self, cudaEventSynchronize(stamps[index]), "queued work"))
        check(self, cudaEventElapsedTime(&milliseconds, stamps[0], stamps[index]), "profiling");
    return milliseconds / 1e3;
}

int64_t stripe_width(backend * /*self*/, view remaining, product_kind kind)
{
    return tuning::stripe_width(remaining, kind);
}

void destroy_event(cudaEvent_t event)
{
    if (event != nullptr)
        (void)cudaEventDestroy(event);
}

void destroy(backend *self)
{
    state &gpu = state_of(self);
    const on_device scope(self);

    trim(self);
    if (gpu.blas != nullptr)
        (void)cublasDestroy(gpu.blas);
    for (const lane &each : gpu.lanes) {
        (void)cudaFree(each.blas_workspace);
        if (each.stream != nullptr)
            (void)cudaStreamDestroy(each.stream);
    }
    for (cudaEvent_t event : gpu.events)
        destroy_event(event);
    for (cudaEvent_t event : gpu.stamps)
        destroy_event(event);
    destroy_event(gpu.handover);
    delete &gpu;
}

constexpr backend_ops make_table()
{
    backend_ops table{};

    table.batched = &batched::table;
    table.destroy = destroy;
    table.allocate = allocate;
    table.release = release;
    table.free_bytes = free_bytes;
    table.owns = owns;
    table.trim = trim;
    table.begin = begin;
    table.end = end;
    table.record = record;
    table.wait = wait;
    table.sync = sync;
    table.stamp = stamp;
    table.stamp_seconds = stamp_seconds;
    table.transfer = transfer;
    table.copy = copy;
    table.transpose = transpose;
    table.fill = fill;
    table.factor_panel = factor_panel;
    table.swap_rows = swap_rows;
    table.solve_triangle = solve_triangle;
    table.subtract_product = subtract_product;
    table.column_norms = column_norms;
    table.stripe_width = stripe_width;
    table.panel_width = panel_width;
    table.triangle_width = triangle_width;
    table.runtime_kernels = &runtime_kernels;
    return table;
}

constexpr backend_ops table = make_table();

void describe_device(state &gpu)
{
    cudaDeviceProp properties{};

    if (!check(&gpu, cudaGetDeviceProperties(&properties, gpu.ordinal), "start-up"))
        return;
    (void)std::snprintf(gpu.name, sizeof gpu.name, "%s", properties.name);
    gpu.multiprocessors = properties.multiProcessorCount;
    gpu.shared_bytes = static_cast<int>(properties.sharedMemPerBlockOptin);
    gpu.capability = 10 * properties.major + properties.minor;
    if (gpu.capability < oldest_capability)
        backend_fail(&gpu, STRIA_DEVICE_ERROR, "%s has compute capability %d.%d; 7.5 is needed",
                     gpu.name, properties.major, properties.minor);
    else if (properties.clusterLaunch != 0)
        gpu.cluster_blocks = largest_cluster();
}

void create_queues(state &gpu)
{
    int lowest = 0;
    int highest = 0;

    check(&gpu, cudaDeviceGetStreamPriorityRange(&lowest, &highest), "start-up");
    for (int id = 0; id < QUEUE_COUNT; id++)
        check(&gpu,
              cudaStreamCreateWithPriority(&gpu.lanes[id].stream, cudaStreamNonBlocking,
                                           id == QUEUE_UPDATE ? lowest : highest),
              "start-up");
    for (cudaEvent_t &event : gpu.events)
        check(&gpu, cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "start-up");
    check(&gpu, cudaEventCreateWithFlags(&gpu.handover, cudaEventDisableTiming), "start-up");
}

void start(state &gpu, const char *version, int ordinal)
{
    gpu.ops = &table;
    gpu.device = STRIA_DEVICE_GPU;
    gpu.row_major_from = tuning::row_major_from;
    gpu.ordinal = ordinal;
    if (std::strcmp(version, STRIA_VERSION) != 0)
        backend_fail(&gpu, STRIA_DEVICE_ERROR, "the GPU module is version %s, the library %s",
                     STRIA_VERSION, version);
    else if (ordinal < 0)
        check(&gpu, cudaGetDevice(&gpu.ordinal), "start-up");
    if (gpu.status != STRIA_OK)
        return;

    const on_device scope(&gpu);
    describe_device(gpu);
    create_queues(gpu);
}

} // namespace

} // namespace gpu

backend *stria_gpu_backend_create(const char *version, int ordinal, char why[MESSAGE_SIZE])
{
    auto *created = new (std::nothrow) gpu::state();

    if (created == nullptr) {
        (void)std::snprintf(why, MESSAGE_SIZE, "out of host memory");
        return nullptr;
    }
    gpu::start(*created, version, ordinal);
    if (created->status == STRIA_OK)
        return created;
    (void)std::snprintf(why, MESSAGE_SIZE, "%s", created->message);
    gpu::destroy(created);
    return nullptr;
}
