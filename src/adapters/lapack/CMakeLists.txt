# libstria_lapack: LAPACK's LU and Cholesky routines, on the public API.

find_package(Threads REQUIRED)

# On short columns AVX-512 is the slower, as a load has to wait for each of its masked stores.
list(SUBLIST STRIA_SIMD_LEVELS 0 2 levels)
list(LENGTH levels count)
stria_add_variants(stria_lapack_unblocked unblocked.c unblocked_solve.c LEVELS ${levels})

add_library(stria_lapack_objects OBJECT call.c cholesky.c invert.c lu.c symbols.c thread_state.c
            ../../backend/cpu/simd.c)
target_compile_options(stria_lapack_objects PRIVATE -USIMD_LEVELS -DSIMD_LEVELS=${count})
target_include_directories(stria_lapack_objects PUBLIC "${PROJECT_SOURCE_DIR}/src")
# OpenBLAS supplies xerbla_ to a program that has none of its own.
target_link_libraries(stria_lapack_objects PUBLIC stria PkgConfig::OPENBLAS Threads::Threads m
                      stria_lapack_unblocked ${CMAKE_DL_LIBS})

add_library(stria_lapack SHARED)
add_library(stria::lapack ALIAS stria_lapack)
target_link_libraries(stria_lapack PRIVATE stria_lapack_objects)
# A thread that ends after a dlclose still calls this library, to free its context.
target_link_options(stria_lapack PRIVATE "LINKER:-z,nodelete")
# Or else --as-needed drops it from a program that reaches it only through LAPACKE or a driver.
target_link_options(stria_lapack INTERFACE
    "LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:stria::lapack>,--pop-state")
set_target_properties(stria_lapack PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
