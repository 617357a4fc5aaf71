# The CPU back end, a part of stria_objects.

include(Variants.cmake)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)

stria_add_variants(stria_cpu_kernels
    kernels/convert.c
    kernels/estimation.c
    kernels/move.c
    kernels/gemm_narrow.c
    kernels/gemm_skinny.c
    kernels/norms.c
    kernels/panel.c
    kernels/potrf.c
    kernels/gemm_packed.c
    kernels/short_panel.c
    kernels/laswp.c
    kernels/table.c
    kernels/gemm_tile.c
    kernels/trsm.c
    kernels/update.c)

target_sources(stria_objects PRIVATE
    backend.c
    blas.c
    copy.c
    free_memory.c
    memory.c
    norms.c
    gemm.c
    panel.c
    queues.c
    simd.c
    structure.c
    thread_queues.c
    threads.c
    trsm.c
    update.c)
target_link_libraries(stria_objects PUBLIC stria_cpu_kernels PkgConfig::OPENBLAS)

add_subdirectory(batched)
add_subdirectory(qr)
