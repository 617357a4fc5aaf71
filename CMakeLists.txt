cmake_minimum_required(VERSION 3.24)
project(stria VERSION 0.1.0 DESCRIPTION "Dense linear systems on CUDA and OpenBLAS" LANGUAGES C CXX)

option(STRIA_GPU "Build the CUDA back end where nvcc is found" ON)
option(STRIA_TESTS "Build the tests, the benchmark and the examples" ${PROJECT_IS_TOP_LEVEL})
option(STRIA_WERROR "Treat compiler warnings as errors" OFF)
option(STRIA_SANITIZE "Build host code with ASan and UBSan" OFF)

include(cmake/Settings.cmake)
include(cmake/Cuda.cmake)

# Each part builds itself. The order is that of their dependencies.
set(parts src gpu src/io src/cli src/adapters/lapack)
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
