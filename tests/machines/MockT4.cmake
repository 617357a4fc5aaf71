# STRIA_MOCK_T4: the GPU module from its compute_75 code alone, assembled for the GPUs that the build
# would serve, and with a T4's limits.

set(architectures "")
foreach(each IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(each MATCHES "^([0-9]+)(-real)?$")
        list(APPEND architectures "--generate-code=arch=compute_75,code=sm_${CMAKE_MATCH_1}")
    endif()
endforeach()
set_target_properties(stria_gpu PROPERTIES CUDA_ARCHITECTURES OFF)
target_compile_options(stria_gpu PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${architectures}>")
target_sources(stria_gpu PRIVATE "${CMAKE_CURRENT_LIST_DIR}/mock_t4.cpp")

# CUDA 12 gives the first function a version.
target_link_options(stria_gpu PRIVATE "LINKER:--wrap=cudaGetDeviceProperties"
    "LINKER:--wrap=cudaGetDeviceProperties_v2,--wrap=cudaFuncSetAttribute")
