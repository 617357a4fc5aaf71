// The module's entry point: the table, and the entries for memory, ordering and timing.
#include "backend/table.h"
#include "batched/batched.h"
#include "gemm/int8/int8_gemm.h"
#include "gemm/tuning.h"
#include "jit/kernels.h"
#include "operations.h"
#include "qr/qr.h"
#include "runtime/context.h"
#include "runtime/partition.h"
#include "tuning.h"

#include <cstdio>
#include <cstring>
#include <new>

namespace gpu
{

namespace
{

constexpr int oldest_capability = 75;

void *allocate(backend *self, int64_t bytes)
{
    const on_device scope(state_of(self));
    return allocate_device_memory(state_of(self), bytes);
}

void release(backend *self, void *memory)
{
    const on_device scope(state_of(self));
    (void)cudaFree(memory);
}

void *mapped_memory(backend *self, int slot)
{
    void *&all = state_of(self).mapped;

    if (all == nullptr &&
        cudaMallocHost(&all, size_t{MAPPED_SLOTS} * MAPPED_BYTES) != cudaSuccess) {
        (void)cudaGetLastError();
        return all = nullptr;
    }
    return static_cast<char *>(all) + ptrdiff_t{slot} * MAPPED_BYTES;
}

int64_t free_bytes(backend *self)
{
    const on_device scope(state_of(self));
    size_t unused = 0;
    size_t total = 0;

    return cudaMemGetInfo(&unused, &total) == cudaSuccess
               ? static_cast<int64_t>(unused) + self->expendable
               : 0;
}

bool owns(backend *self, const void *pointer)
{
    const on_device scope(state_of(self));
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
    const on_device scope(state_of(self));
    release_scratch(state_of(self));
    release_staging_buffers(state_of(self));
    batched::release_shares(state_of(self));
}

void begin(backend *self, const stria_options *options)
{
    state &gpu = state_of(self);

    gpu.caller_stream = static_cast<cudaStream_t>(options->stream);
    gpu.portable = options->portable_kernels != 0;
    gpu.products = options->products;
    enter_context(gpu);
}

void end(backend *self)
{
    leave_context(state_of(self));
}

cudaEvent_t &cuda_event(backend *self, event e)
{
    auto &events = state_of(self).queues[e.queue].events;

    return events[e.serial % events.size()];
}

event record(queue q)
{
    const event e = {q.id, ++queue_state_of(q).records};
    cudaEvent_t &made = cuda_event(q.backend, e);

    if (made != nullptr ||
        check(q.backend, cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "a record"))
        check(q.backend, cudaEventRecord(made, stream_of(q)), "a record");
    return e;
}

void wait(queue q, event e)
{
    check(q.backend, cudaStreamWaitEvent(stream_of(q), cuda_event(q.backend, e), 0), "a wait");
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

int64_t stripe_width(backend *self, view remaining, gemm_kind kind)
{
    const int64_t usual = tuning::stripe_width(remaining, kind);
    const bool is_narrowest = state_of(self).beside_panels.is_in_use && kind != GEMM_FP16X3 &&
                              tuning::size_of(remaining) < tuning::narrowest_stripes_below;
    const int64_t native = is_narrowest ? tuning::narrowest_stripe : usual;

    return kind == GEMM_INT8 ? greatest(int8_stripe_width(state_of(self), remaining), native)
                             : native;
}

void destroy_event(cudaEvent_t event)
{
    if (event != nullptr)
        (void)cudaEventDestroy(event);
}

void destroy(backend *self)
{
    state &gpu = state_of(self);
    const on_device scope(state_of(self));

    trim(self);
    (void)cudaFreeHost(gpu.mapped);
    if (gpu.blas != nullptr)
        (void)cublasDestroy(gpu.blas);
    for (const queue_state &each : gpu.queues) {
        (void)cudaFree(each.blas_workspace);
        for (cudaEvent_t event : each.events)
            destroy_event(event);
        if (each.stream != nullptr)
            (void)cudaStreamDestroy(each.stream);
    }
    for (cudaEvent_t event : gpu.stamps)
        destroy_event(event);
    destroy_partition(gpu);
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
    table.mapped_memory = mapped_memory;
    table.gesv_small = gesv_small;
    table.begin = begin;
    table.end = end;
    table.record = record;
    table.wait = wait;
    table.sync = sync;
    table.make_way_for_panels = make_way_for_panels;
    table.stamp = stamp;
    table.stamp_seconds = stamp_seconds;
    table.transfer = transfer;
    table.copy = copy;
    table.transpose = transpose;
    table.fill = fill;
    table.getrf_panel = getrf_panel;
    table.potrf_panel = potrf_panel;
    table.laswp = laswp;
    table.trsm = trsm;
    table.laswp_trsm = laswp_trsm;
    table.gemm = gemm;
    table.herk = herk;
    table.geqrf_panel = geqrf_panel;
    table.geqrf_width = GEQRF_WIDTH;
    table.keep_triangle = keep_triangle;
    table.nrm2 = nrm2;
    table.mirror_lower = mirror_lower;
    table.sum_structure = sum_structure;
    table.column_norms = column_norms;
    table.measure = measure;
    table.fill_random = fill_random;
    table.norm_gradient = norm_gradient;
    table.stripe_width = stripe_width;
    table.panel_width = panel_width;
    table.potrf_width = potrf_width;
    table.trsm_width = trsm_width;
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
    check(&gpu,
          cudaDeviceGetAttribute(&gpu.fp32_per_fp64, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                 gpu.ordinal),
          "start-up");
    if (gpu.capability < oldest_capability)
        backend_fail(&gpu, STRIA_DEVICE_ERROR, "%s has compute capability %d.%d; 7.5 is needed",
                     gpu.name, properties.major, properties.minor);
    else if (check(&gpu, load_first_kernel(), "loading Stria's kernels") &&
             properties.clusterLaunch != 0)
        gpu.cluster_blocks = largest_cluster();
}

void create_queues(state &gpu)
{
    int lowest = 0;
    int highest = 0;

    check(&gpu, cudaDeviceGetStreamPriorityRange(&lowest, &highest), "start-up");
    for (int id = 0; id < QUEUE_COUNT; id++)
        check(&gpu,
              cudaStreamCreateWithPriority(&gpu.queues[id].stream, cudaStreamNonBlocking,
                                           id == QUEUE_UPDATE ? lowest : highest),
              "start-up");
    check(&gpu, cudaEventCreateWithFlags(&gpu.handover, cudaEventDisableTiming), "start-up");
}

void start(state &gpu, const char *version, int ordinal)
{
    gpu.ops = &table;
    gpu.device = STRIA_DEVICE_GPU;
    gpu.row_major_from = tuning::row_major_from;
    if (std::strcmp(version, STRIA_VERSION) != 0)
        backend_fail(&gpu, STRIA_DEVICE_ERROR, "the GPU module is version %s, the library %s",
                     STRIA_VERSION, version);
    else
        start_context(gpu, ordinal);
    if (gpu.status != STRIA_OK)
        return;

    const on_device scope(gpu);
    describe_device(gpu);
    create_queues(gpu);
    if (gpu.status == STRIA_OK)
        gpu.int8_from = int8_rows(gpu);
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
    if (created->context != nullptr)
        gpu::destroy(created);
    else
        delete created;
    return nullptr;
}
