# Sets STRIA_HAVE_CUDA, and enables the language if nvcc is found.

set(STRIA_HAVE_CUDA OFF)
if(NOT STRIA_GPU)
    return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(STRIA_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin
                 PATHS /usr/local/cuda /opt/cuda)
    if(NOT STRIA_NVCC)
        message(STATUS "nvcc was not found: building without the GPU module")
        return()
    endif()
    set(CMAKE_CUDA_COMPILER "${STRIA_NVCC}")
endif()

# Machine code for Hopper. Other GPUs compile, on first use, the newest PTX that they can run.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90 CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)
set(STRIA_HAVE_CUDA ON)
