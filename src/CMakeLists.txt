# libstria. Tests link its objects directly, to reach the back-end interface.

add_library(stria_objects OBJECT
    backend/buffer.c
    backend/fail.c
    backend/profiler.c
    backend/queue.c
    core/arguments.c
    core/context.c
    core/gpu_loader.c
    core/options.c
    core/placement.c
    core/status.c)
target_include_directories(stria_objects PUBLIC . ../include)
target_compile_definitions(stria_objects PRIVATE STRIA_VERSION="${PROJECT_VERSION}")
target_link_libraries(stria_objects PUBLIC m ${CMAKE_DL_LIBS})

add_subdirectory(backend/cpu)
add_subdirectory(batched)
add_subdirectory(lu)
add_subdirectory(slabs)
add_subdirectory(solve)
add_subdirectory(model)
add_subdirectory(stepper)
add_subdirectory(cells)

add_library(stria SHARED)
add_library(stria::stria ALIAS stria)
target_link_libraries(stria PRIVATE stria_objects)
target_include_directories(stria PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
set_target_properties(stria PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
