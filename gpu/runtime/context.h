// CUDA's contexts. Stria works in its GPU's primary context, and leaves the thread with the context
// that it had, or with none. A call of CUDA's runtime outside these brackets would use the
// caller's, or start one on the first GPU.
#pragma once

#include "runtime/state.h"

namespace gpu
{

// Sets the ordinal, to that of the thread's context if `ordinal` is negative, and starts the GPU's
// primary context. If it fails the back end, nothing else here may be called.
void start_context(state &gpu, int ordinal);

bool is_context_current(const state &gpu);

// Whether the present call is going into a graph.
bool is_capturing(const state &gpu);

// Bracket a call. The main queue follows the caller's stream, which at the end follows it.
void enter_context(state &gpu);
void leave_context(state &gpu);

// Makes the context current for a scope that may lie outside any call, or on another thread. The
// scope may allocate even while a stream is being captured.
class on_device
{
  public:
    explicit on_device(const state &gpu);
    ~on_device();
    on_device(const on_device &) = delete;
    on_device &operator=(const on_device &) = delete;

  private:
    cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeRelaxed;
};

// Whether the driver can load the module's kernels, which it would otherwise try only at a launch.
cudaError_t load_first_kernel();

} // namespace gpu
