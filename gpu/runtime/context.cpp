#include "runtime/context.h"

#include "runtime/driver.h"

namespace gpu
{

namespace
{

constexpr const char *joining = "joining options.stream";

CUcontext current_context()
{
    CUcontext current = nullptr;

    (void)driver().cuCtxGetCurrent(&current);
    return current;
}

// A thread that has no context is on the first GPU.
int current_ordinal()
{
    CUdevice device = 0;

    return driver().cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : 0;
}

void push(CUcontext context)
{
    (void)driver().cuCtxPushCurrent(context);
}

void pop()
{
    CUcontext popped = nullptr;

    (void)driver().cuCtxPopCurrent(&popped);
}

// The context of the caller's stream, asked outside the brackets. A default stream is that of the
// thread's context, unless that is on another GPU.
CUcontext owner_of_stream(const state &gpu)
{
    cudaStream_t stream = gpu.caller_stream;
    const bool is_default =
        stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
    CUcontext owner = current_context();

    if (owner == nullptr || owner == gpu.context ||
        (is_default && current_ordinal() != gpu.ordinal) ||
        driver().cuStreamGetCtx(stream, &owner) != CUDA_SUCCESS)
        return gpu.context;
    return owner;
}

// A stream can wait for an event of any context, but record only one of its own.
void follow_foreign_stream(state &gpu, CUcontext owner)
{
    const driver_functions &call = driver();
    CUevent queued = nullptr;

    push(owner);
    if (check(&gpu, call.cuEventCreate(&queued, CU_EVENT_DISABLE_TIMING), joining)) {
        if (check(&gpu, call.cuEventRecord(queued, gpu.caller_stream), joining))
            check(&gpu, call.cuStreamWaitEvent(gpu.queues[QUEUE_UPDATE].stream, queued, 0),
                  joining);
        (void)call.cuEventDestroy(queued);
    }
    pop();
}

void follow_stream(state &gpu)
{
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;

    check(&gpu, cudaStreamIsCapturing(gpu.caller_stream, &status), joining);
    gpu.was_captured |= status != cudaStreamCaptureStatusNone;
    if (check(&gpu, cudaEventRecord(gpu.handover, gpu.caller_stream), joining))
        check(&gpu, cudaStreamWaitEvent(gpu.queues[QUEUE_UPDATE].stream, gpu.handover, 0), joining);
}

} // namespace

// Like CUDA's runtime, the module never releases the context: starting it again takes long.
void start_context(state &gpu, int ordinal)
{
    gpu.ordinal = ordinal < 0 ? current_ordinal() : ordinal;
    check(&gpu, driver().cuDevicePrimaryCtxRetain(&gpu.context, gpu.ordinal), "start-up");
}

bool is_context_current(const state &gpu)
{
    return current_context() == gpu.context;
}

bool is_capturing(const state &gpu)
{
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;

    return gpu.was_captured &&
           cudaStreamIsCapturing(gpu.queues[QUEUE_UPDATE].stream, &status) == cudaSuccess &&
           status != cudaStreamCaptureStatusNone;
}

// A call may allocate and start cuBLAS even while its stream is being captured.
void enter_context(state &gpu)
{
    CUcontext owner = owner_of_stream(gpu);

    push(gpu.context);
    gpu.caller_capture_mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&gpu.caller_capture_mode);
    if (owner == gpu.context)
        follow_stream(gpu);
    else
        follow_foreign_stream(gpu, owner);
}

void leave_context(state &gpu)
{
    const bool is_recorded =
        check(&gpu, cudaEventRecord(gpu.handover, gpu.queues[QUEUE_UPDATE].stream), joining);

    (void)cudaThreadExchangeStreamCaptureMode(&gpu.caller_capture_mode);
    pop();
    if (!is_recorded)
        return;
    push(owner_of_stream(gpu));
    check(&gpu, driver().cuStreamWaitEvent(gpu.caller_stream, gpu.handover, 0), joining);
    pop();
}

on_device::on_device(const state &gpu)
{
    push(gpu.context);
    (void)cudaThreadExchangeStreamCaptureMode(&capture_mode);
}

on_device::~on_device()
{
    (void)cudaThreadExchangeStreamCaptureMode(&capture_mode);
    pop();
}

} // namespace gpu
