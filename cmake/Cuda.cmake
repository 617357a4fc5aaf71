# Sets STRIA_HAVE_CUDA, and enables the language if a recent nvcc is found. The library compares
# STRIA_GPU_ARCHITECTURES and STRIA_CUDA_VERSION with a GPU before it loads the module.

set(STRIA_HAVE_CUDA OFF)
set(STRIA_GPU_ARCHITECTURES "")
set(STRIA_CUDA_VERSION 0)
if(NOT STRIA_GPU)
    return()
endif()

set(oldest_cuda 12.0)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(STRIA_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin
                 PATHS /usr/local/cuda /opt/cuda)
    if(NOT STRIA_NVCC)
        message(STATUS "nvcc was not found: building without the GPU module")
        return()
    endif()
    # A distribution's own toolkit may be too old, and is no reason to build nothing.
    execute_process(COMMAND "${STRIA_NVCC}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
    if(banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS oldest_cuda)
        message(WARNING "${STRIA_NVCC} is of CUDA ${CMAKE_MATCH_1}: building without the GPU "
                        "module, which needs ${oldest_cuda}. CUDA_HOME can name a newer toolkit.")
        unset(STRIA_NVCC CACHE)
        return()
    endif()
    set(CMAKE_CUDA_COMPILER "${STRIA_NVCC}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/Architectures.cmake")
stria_find_gpus(STRIA_GPUS)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(nvcc "${CMAKE_CUDA_COMPILER}")
    if(NOT nvcc)
        separate_arguments(nvcc UNIX_COMMAND "$ENV{CUDACXX}")
    endif()
    stria_choose_architectures(architectures "${nvcc}" "${STRIA_GPUS}")
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)
find_package(CUDAToolkit ${oldest_cuda} REQUIRED)
set(STRIA_HAVE_CUDA ON)

# Such words as "native" are left to the driver.
math(EXPR STRIA_CUDA_VERSION "1000 * ${CUDAToolkit_VERSION_MAJOR} + 10 * ${CUDAToolkit_VERSION_MINOR}")
if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]")
    list(JOIN CMAKE_CUDA_ARCHITECTURES " " STRIA_GPU_ARCHITECTURES)
endif()
