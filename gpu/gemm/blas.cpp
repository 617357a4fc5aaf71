#include "gemm/blas.h"

#include "operations.h"
#include "tuning.h"

namespace gpu
{

// Each queue has its own workspace: sharing one makes results vary from run to run.
cublasHandle_t blas_of(queue q)
{
    cublasHandle_t &blas = state_of(q.backend).blas;
    void *&workspace = queue_state_of(q).blas_workspace;
    const auto succeeds = [&](auto error) { return check(q.backend, error, "starting cuBLAS"); };
    const bool ready =
        (workspace != nullptr || succeeds(cudaMalloc(&workspace, tuning::blas_workspace_bytes))) &&
        (blas != nullptr || succeeds(cublasCreate(&blas))) &&
        succeeds(cublasSetStream(blas, stream_of(q))) &&
        succeeds(cublasSetWorkspace(blas, workspace, tuning::blas_workspace_bytes));

    return ready ? blas : nullptr;
}

view copy_to_scratch(queue q, scratch_id id, view a, bool conjugate)
{
    const int64_t ld = a.cols == 1 ? a.rows : round_up(a.rows, 4);
    const view local = stria_view(reserve_scratch(q, id, ld * a.cols * element_size(a)), a.type,
                                  a.rows, a.cols, 1, ld);
    copy_mode mode{};

    mode.conjugate = conjugate;
    if (local.data != nullptr)
        copy(q, a, local, &mode);
    return local;
}

} // namespace gpu
