# libstria_gpu.so, the CUDA back end. libstria opens it on demand.

add_library(stria_gpu MODULE
    ../src/backend/fail.c
    backend.cpp
    batched/block_plan.cpp
    batched/chores.cu
    batched/shares.cpp
    batched/solve_complex_double.cu
    batched/solve_complex_float.cu
    batched/solve_double.cu
    batched/solve_float.cu
    batched/table.cu
    batched/tridiagonal.cu
    copy.cu
    norms.cu
    panel/panel.cpp
    panel/registers_complex.cu
    panel/registers_real.cu
    panel/tall.cu
    product/deep.cu
    product/product.cpp
    product/split.cu
    scratch.cpp
    swap.cu
    transfer.cpp
    triangle/triangle.cu)
target_include_directories(stria_gpu PRIVATE . ../src ../include)
target_compile_definitions(stria_gpu PRIVATE STRIA_VERSION="${PROJECT_VERSION}")
target_link_libraries(stria_gpu PRIVATE CUDA::cublas CUDA::cudart_static)
target_link_options(stria_gpu PRIVATE "LINKER:--exclude-libs,ALL" "LINKER:--no-undefined")
add_dependencies(stria stria_gpu)
add_subdirectory(jit)
