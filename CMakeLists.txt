cmake_minimum_required(VERSION 3.24)
project(stria VERSION 0.1.0 DESCRIPTION "Dense linear systems on CUDA and OpenBLAS" LANGUAGES C CXX)

option(STRIA_GPU "Build the CUDA back end where nvcc is found" ON)
option(STRIA_EVERY_GPU "Build machine code for every supported GPU, as a release does" OFF)
option(STRIA_TESTS "Build the tests, the benchmark and the examples" ${PROJECT_IS_TOP_LEVEL})
option(STRIA_ADAPTERS "Build the adapters whose libraries are found" ON)
option(STRIA_PYTHON "Build the Python package where Python.h is found" ${PROJECT_IS_TOP_LEVEL})
option(STRIA_WERROR "Treat compiler warnings as errors" OFF)
option(STRIA_SANITIZE "Build host code with ASan and UBSan" OFF)
set(STRIA_SIMD avx512 CACHE STRING "The widest CPU kernels to build: portable, avx2 or avx512")

include(cmake/Settings.cmake)
include(cmake/Cuda.cmake)
include(cmake/Compilers.cmake)
include(cmake/Sundials.cmake)

# Each part builds itself. The order is that of their dependencies.
set(parts src gpu src/io src/cli)
if(STRIA_ADAPTERS)
    list(APPEND parts src/adapters/lapack src/adapters/sundials src/distributed src/cli/mpi)
endif()
if(STRIA_PYTHON)
    list(APPEND parts src/python)
endif()
if(STRIA_TESTS)
    enable_testing()
    list(APPEND parts examples bench tests)
endif()
if(NOT STRIA_HAVE_CUDA)
    list(REMOVE_ITEM parts gpu)
endif()
foreach(part IN LISTS parts)
    add_subdirectory(${part})
endforeach()

# Unless the loops of the dense kernels are unrolled, their sums lie in memory and every use of one
# is checked. The level that most tests run on then takes four times as long.
if(STRIA_SANITIZE)
    list(GET STRIA_SIMD_LEVELS -1 widest)
    foreach(type s d c z)
        target_compile_options(stria_cpu_kernels_${type}_${widest} PRIVATE -O3)
    endforeach()
endif()

# The targets that have C++ in them.
foreach(target stria_io stria_gpu)
    if(TARGET ${target})
        target_link_options(${target} PRIVATE
            "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
    endif()
endforeach()

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
    include(cmake/Package.cmake)
endif()
