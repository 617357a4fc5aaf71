# libstria. Tests link its objects directly, to reach the back-end interface.

add_subdirectory(base)

# Two layers with no state of their own, which the libraries beside libstria link too.
add_library(stria_backend STATIC backend/buffer.c backend/fail.c backend/profiler.c backend/queue.c
    backend/tiles.c)
add_library(stria_arguments STATIC core/arguments.c)
target_link_libraries(stria_backend PUBLIC stria_base)
target_link_libraries(stria_arguments PUBLIC stria_base)

add_library(stria_objects OBJECT
    backend/lower_transfer.c
    core/context.c
    core/crossovers.c
    core/gpu_card.c
    core/gpu_loader.c
    core/options.c
    core/placement.c
    core/products.c
    core/status.c)
target_include_directories(stria_objects PUBLIC . ../include)
target_compile_definitions(stria_objects PRIVATE STRIA_VERSION="${PROJECT_VERSION}")
target_link_libraries(stria_objects PUBLIC stria_backend stria_arguments m ${CMAKE_DL_LIBS})
set_property(SOURCE core/gpu_loader.c PROPERTY COMPILE_DEFINITIONS
    STRIA_GPU_ARCHITECTURES="${STRIA_GPU_ARCHITECTURES}" STRIA_CUDA_VERSION=${STRIA_CUDA_VERSION})

add_subdirectory(backend/cpu)
add_subdirectory(batched)
add_subdirectory(factor)
add_subdirectory(out_of_core)
add_subdirectory(solve)
add_subdirectory(dynamics/model)
add_subdirectory(dynamics/common)
add_subdirectory(dynamics/ode)
add_subdirectory(dynamics/cells)

add_library(stria SHARED)
add_library(stria::stria ALIAS stria)
target_link_libraries(stria PRIVATE stria_objects)
target_include_directories(stria PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
set_target_properties(stria PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
