# Kernels compiled at run time. stria_jit needs no GPU, so the tests link it too. It opens NVRTC
# when a kernel is missing from the cache, and carries the text of the headers that kernels include.

set(root "${PROJECT_SOURCE_DIR}")
file(GLOB shared RELATIVE "${root}" CONFIGURE_DEPENDS
    "${root}/src/dynamics/common/shared/*.h" "${root}/src/dynamics/model/shared/*.h"
    "${root}/src/dynamics/ode/shared/*.h" "${root}/gpu/jit/ode/*.cuh"
    "${root}/src/dynamics/cells/shared/*.h" "${root}/gpu/jit/cells/*.cuh")
set(paths "${root}/include/stria/small_generic.h")
set(headers "small_generic.h=${paths}")
foreach(file IN LISTS shared ITEMS include/stria/outcome.h include/stria/small.h)
    string(REGEX MATCH "^[^/]+/(.+)$" name "${file}")
    list(APPEND paths "${root}/${file}")
    string(APPEND headers ",${CMAKE_MATCH_1}=${root}/${file}")
endforeach()
add_custom_command(OUTPUT embedded_headers.cpp
    COMMAND "${CMAKE_COMMAND}" -DOUTPUT=embedded_headers.cpp "-DHEADERS=${headers}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake"
    DEPENDS ${paths} Embed.cmake
    COMMENT "Embedding the headers of run-time kernels"
    VERBATIM)

add_library(stria_jit STATIC cache.cpp compiler.cpp embedded_headers.cpp)
target_include_directories(stria_jit PUBLIC .. ../../include PRIVATE ../../src)
target_include_directories(stria_jit SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(stria_jit PRIVATE
    CUDA_RELEASE="${CUDAToolkit_VERSION}"
    CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR}
    NVRTC_NAME="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}"
    NVRTC_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(stria_jit PUBLIC ${CMAKE_DL_LIBS} ${XXHASH_LIBRARY})

target_sources(stria_gpu PRIVATE kernels.cpp)
target_link_libraries(stria_gpu PRIVATE stria_jit)
