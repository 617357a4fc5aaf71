# The CPU back end, a part of stria_objects.

include(Variants.cmake)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)
find_package(Threads REQUIRED GLOBAL)

stria_add_variants(stria_cpu_kernels
    kernels/convert.c
    kernels/move.c
    kernels/narrow_product.c
    kernels/norms.c
    kernels/panel.c
    kernels/product.c
    kernels/short_panel.c
    kernels/swap.c
    kernels/table.c
    kernels/tile.c
    kernels/triangle.c
    kernels/update.c)

target_sources(stria_objects PRIVATE
    backend.c
    blas.c
    copy.c
    eliminate.c
    free_memory.c
    memory.c
    norms.c
    product.c
    queues.c
    simd.c
    team.c
    update.c)
target_link_libraries(stria_objects PUBLIC stria_cpu_kernels PkgConfig::OPENBLAS Threads::Threads)

add_subdirectory(batched)
