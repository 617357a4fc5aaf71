# libstria_gpu.so, the CUDA back end. libstria opens it on demand.

add_library(stria_gpu MODULE
    backend.cpp
    batched/block_plan.cpp
    batched/postprocess.cu
    batched/potrf.cu
    batched/retry.cu
    batched/shares.cpp
    batched/side_by_side.cu
    batched/solve_complex_double.cu
    batched/solve_complex_float.cu
    batched/solve_double.cu
    batched/solve_float.cu
    batched/table.cu
    batched/tridiagonal.cu
    copy.cu
    estimation.cu
    gesv_small.cu
    measure.cu
    norms.cu
    panel/panel.cpp
    panel/potrf.cu
    panel/registers_complex.cu
    panel/registers_real.cu
    panel/tall.cu
    gemm/blas.cpp
    gemm/dgemm_sm90.cu
    gemm/gemm.cpp
    gemm/herk.cpp
    gemm/herk_fp16x3.cu
    gemm/int8/blocking.cpp
    gemm/int8/int8_gemm.cpp
    gemm/int8/moduli.cpp
    gemm/int8/multiply_sm90.cu
    gemm/int8/refused.cu
    gemm/int8/residues.cu
    gemm/int8/scaling.cu
    gemm/sgemm_fp16x3.cu
    runtime/context.cpp
    runtime/first_kernel.cu
    runtime/partition.cpp
    runtime/scratch.cpp
    laswp.cu
    runtime/transfer.cpp
    structure.cu
    trsm/trsm.cu)
# Its instructions are Hopper's alone, and the driver prefers such code to the plain one.
set_source_files_properties(gemm/int8/multiply_sm90.cu PROPERTIES
    COMPILE_OPTIONS "--generate-code=arch=compute_90a,code=sm_90a")
target_include_directories(stria_gpu PRIVATE . ../src ../include)
target_compile_definitions(stria_gpu PRIVATE STRIA_VERSION="${PROJECT_VERSION}")
target_link_libraries(stria_gpu PRIVATE stria_backend CUDA::cublas CUDA::cudart_static)
target_link_options(stria_gpu PRIVATE "LINKER:--exclude-libs,ALL" "LINKER:--no-undefined")
# `./dev demo` sets this, so as not to compile for minutes what cannot run. `all` still has the module.
if(STRIA_GPUS OR NOT STRIA_FOR_DEMO)
    add_dependencies(stria stria_gpu)
endif()
add_subdirectory(jit)
add_subdirectory(qr)
if(STRIA_MOCK_T4)
    include(../tests/machines/MockT4.cmake)
endif()
