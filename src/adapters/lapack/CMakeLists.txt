# libstria_lapack: LAPACK's LU and Cholesky routines, on the public API.

find_package(Threads REQUIRED)

add_library(stria_lapack_objects OBJECT call.c cholesky.c lu.c symbols.c
            thread_state.c)
target_include_directories(stria_lapack_objects PUBLIC "${PROJECT_SOURCE_DIR}/src")
# OpenBLAS supplies xerbla_ to a program that has none of its own.
target_link_libraries(stria_lapack_objects PUBLIC stria PkgConfig::OPENBLAS Threads::Threads m
                      ${CMAKE_DL_LIBS})

add_library(stria_lapack SHARED)
add_library(stria::lapack ALIAS stria_lapack)
target_link_libraries(stria_lapack PRIVATE stria_lapack_objects)
# A thread that ends after a dlclose still calls this library, to free its context.
target_link_options(stria_lapack PRIVATE "LINKER:-z,nodelete")
set_target_properties(stria_lapack PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
