# libstria_mpi. ScaLAPACK's CMake package is broken in Debian 12.

pkg_search_module(SCALAPACK QUIET IMPORTED_TARGET scalapack-openmpi scalapack-mpich scalapack)
if(SCALAPACK_FOUND)
    find_package(MPI QUIET COMPONENTS C GLOBAL)
endif()
if(NOT SCALAPACK_FOUND OR NOT MPI_C_FOUND)
    message(STATUS "ScaLAPACK or MPI was not found: building without stria-mpi")
    return()
endif()

add_library(stria_mpi SHARED
    distributed.c
    grid.c
    orders.c
    scalapack.c
    share.c
    solve.c)
add_library(stria::mpi ALIAS stria_mpi)
target_include_directories(stria_mpi
    PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE ..)
target_compile_definitions(stria_mpi PRIVATE STRIA_VERSION="${PROJECT_VERSION}")
target_link_libraries(stria_mpi PUBLIC stria PRIVATE stria_backend stria_arguments MPI::MPI_C PkgConfig::SCALAPACK m)
set_target_properties(stria_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
