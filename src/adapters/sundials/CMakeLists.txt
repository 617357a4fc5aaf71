# libstria_sundials: linear solvers for CVODE, IDA and ARKODE, on the public API.

if(NOT TARGET Sundials::core)
    message(STATUS "SUNDIALS was not found: building without libstria_sundials")
    return()
endif()

add_library(stria_sundials SHARED blocks.c dense.c solver.c)
add_library(stria::sundials ALIAS stria_sundials)
target_include_directories(stria_sundials
    PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE ../..)
target_link_libraries(stria_sundials PUBLIC stria PRIVATE Sundials::core)
set_target_properties(stria_sundials PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
