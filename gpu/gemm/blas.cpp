#include "gemm/blas.h"

#include "gemm/tuning.h"
#include "operations.h"

#include <cstdlib>
#include <cstring>

namespace gpu
{

namespace
{

// Each queue has its own workspace: sharing one makes results vary from run to run.
cublasHandle_t blas_in_mode(queue q, cublasMath_t mode)
{
    cublasHandle_t &blas = state_of(q.backend).blas;
    void *&workspace = queue_state_of(q).blas_workspace;
    const partition &part = state_of(q.backend).beside_panels;
    const bool is_confined = part.is_in_use && q.id == QUEUE_UPDATE;
    const auto succeeds = [&](auto error) { return check(q.backend, error, "starting cuBLAS"); };
    const bool ready =
        (workspace != nullptr || succeeds(cudaMalloc(&workspace, tuning::blas_workspace_bytes))) &&
        (blas != nullptr || succeeds(cublasCreate(&blas))) &&
        (part.multiprocessors == 0 ||
         succeeds(cublasSetSmCountTarget(blas, is_confined ? part.multiprocessors : 0))) &&
        succeeds(cublasSetMathMode(blas, mode)) && succeeds(cublasSetStream(blas, stream_of(q))) &&
        succeeds(cublasSetWorkspace(blas, workspace, tuning::blas_workspace_bytes));

    return ready ? blas : nullptr;
}

bool is_set(const char *variable)
{
    const char *value = std::getenv(variable);

    return value != nullptr && std::strcmp(value, "0") != 0;
}

// These replace cuBLAS's default arithmetic with TF32, or with an emulation on tensor cores.
bool is_overridden(stria_type type)
{
    static const bool in_single =
        is_set("NVIDIA_TF32_OVERRIDE") || is_set("CUBLAS_EMULATE_SINGLE_PRECISION");
    static const bool in_double = is_set("CUBLAS_EMULATE_DOUBLE_PRECISION");

    return is_single(type) ? in_single : in_double;
}

} // namespace

cublasHandle_t blas_of(queue q, stria_type operands)
{
    return blas_in_mode(q, is_overridden(operands) ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH);
}

cublasHandle_t blas_of(queue q)
{
    return blas_in_mode(q, CUBLAS_DEFAULT_MATH);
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
