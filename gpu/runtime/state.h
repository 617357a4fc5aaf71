// The CUDA back end's state, and the error checks that every operation shares.
#pragma once

#include "backend/backend.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <array>
#include <vector>

struct CUctx_st;
struct CUgreenCtx_st;

namespace gpu
{

// Device memory that an operation keeps for itself. It only grows.
struct scratch {
    void *data = nullptr;
    int64_t bytes = 0;
};

enum scratch_id {
    SCRATCH_MAILBOX,
    SCRATCH_COUNTER,
    SCRATCH_UPPER,
    SCRATCH_PANEL,
    SCRATCH_OPERANDS,
    SCRATCH_COUNT
};

// What one queue owns. Queues run side by side, so they share none of it.
struct queue_state {
    cudaStream_t stream = nullptr;
    void *blas_workspace = nullptr;
    std::array<scratch, SCRATCH_COUNT> scratches;
    std::array<cudaEvent_t, 64> events{}; // used in turn, and made when first needed
    int64_t records = 0;
};

// Pinned memory through which pageable memory is moved, and the event that frees it.
struct staging_buffer {
    void *data = nullptr;
    cudaEvent_t idle = nullptr;
};

// The main queue's other stream, which has only some of the multiprocessors.
struct partition {
    CUgreenCtx_st *context = nullptr;
    cudaStream_t other_stream = nullptr; // whichever of the two is not in use
    int multiprocessors = 0;
    bool was_tried = false, is_in_use = false;
};

struct state : backend {
    int ordinal = 0;
    CUctx_st *context = nullptr; // its primary one
    int capability = 0;          // 90 for 9.0
    int multiprocessors = 0;
    int shared_bytes = 0;   // that a block may have
    int cluster_blocks = 0; // the largest cluster that the panel kernel can have, or 0

    std::array<queue_state, QUEUE_COUNT> queues;
    partition beside_panels;
    cublasHandle_t blas = nullptr;  // made by the first product
    cudaEvent_t handover = nullptr; // between the caller's stream and the main queue
    std::vector<cudaEvent_t> stamps;
    std::vector<staging_buffer> staging_buffers;
    void *mapped = nullptr;                  // pinned, for small results
    std::vector<scratch> outgrown;           // scratch memory that a graph may point to
    bool was_captured = false;               // a call was, since the last trim
    std::array<scratch, 40> batch_scratches; // each at least twice the last
    scratch int8_scratch;                    // which the queues divide

    // The present call.
    cudaStream_t caller_stream = nullptr;
    cudaStreamCaptureMode caller_capture_mode = cudaStreamCaptureModeGlobal;
    bool portable = false;
    stria_products products = STRIA_PRODUCTS_AUTO;
};

inline state &state_of(backend *self)
{
    return *static_cast<state *>(self);
}

inline queue_state &queue_state_of(queue q)
{
    return state_of(q.backend).queues[q.id];
}

inline cudaStream_t stream_of(queue q)
{
    return queue_state_of(q).stream;
}

// Whether a CUDA call succeeded. If not, the back end fails with a message about `what`.
inline bool check(backend *self, cudaError_t error, const char *what)
{
    if (error == cudaSuccess)
        return true;
    (void)cudaGetLastError(); // or the next launch would report it again
    backend_fail(self,
                 error == cudaErrorMemoryAllocation ? STRIA_OUT_OF_MEMORY : STRIA_DEVICE_ERROR,
                 "GPU error in %s: %s", what, cudaGetErrorString(error));
    return false;
}

inline bool check(backend *self, cublasStatus_t error, const char *what)
{
    if (error == CUBLAS_STATUS_SUCCESS)
        return true;
    backend_fail(self,
                 error == CUBLAS_STATUS_ALLOC_FAILED ? STRIA_OUT_OF_MEMORY : STRIA_DEVICE_ERROR,
                 "cuBLAS error in %s: %s", what, cublasGetStatusString(error));
    return false;
}

inline void check_launch(queue q, const char *kernel)
{
    check(q.backend, cudaGetLastError(), kernel);
}

// At least `bytes` of the queue's scratch memory, counted against the budget, or null on failure.
void *reserve_scratch(queue q, scratch_id id, int64_t bytes);

// The same, set to zero.
void *zeroed_scratch(queue q, scratch_id id, int64_t bytes);

// A counter that is zero, and that each kernel must leave so. Clearing it would cost a launch.
unsigned *block_counter(queue q);

// Device memory, for which the expendable scratch memory makes way in the budget or on the card.
// Null, and no error, if there is no room.
void *allocate_device_memory(state &gpu, int64_t bytes);

// Grows that scratch memory to the int8 allowance, which is lowered to as much as can be had.
void grow_expendable(state &gpu);

void release_scratch(state &gpu);

} // namespace gpu
