// Makes the GPU module take its GPU for a T4. The linker sends two of its calls through here.
#include <cuda_runtime_api.h>

#define QUOTED(name) #name
#define SYMBOL(prefix, function) __asm__(prefix QUOTED(function))

decltype(cudaGetDeviceProperties) real_properties SYMBOL("__real_", cudaGetDeviceProperties);
decltype(cudaGetDeviceProperties) mock_properties SYMBOL("__wrap_", cudaGetDeviceProperties);
decltype(cudaFuncSetAttribute) real_set_attribute SYMBOL("__real_", cudaFuncSetAttribute);
decltype(cudaFuncSetAttribute) mock_set_attribute SYMBOL("__wrap_", cudaFuncSetAttribute);

constexpr size_t shared_bytes = 64 << 10;

// NVRTC knows no version 7.6, so it makes PTX for 7.5, which any later GPU can run.
cudaError_t mock_properties(cudaDeviceProp *properties, int device)
{
    const cudaError_t error = real_properties(properties, device);

    properties->major = 7;
    properties->minor = 6;
    properties->multiProcessorCount = 40;
    properties->sharedMemPerBlockOptin = shared_bytes;
    properties->clusterLaunch = 0;
    return error;
}

// A kernel that asks for too much gets nothing, so that its launch fails as it would on a T4.
cudaError_t mock_set_attribute(const void *kernel, cudaFuncAttribute attribute, int value)
{
    cudaFuncAttributes compiled{};

    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize &&
        cudaFuncGetAttributes(&compiled, kernel) == cudaSuccess &&
        compiled.sharedSizeBytes + value > shared_bytes)
        return cudaErrorInvalidValue;
    return real_set_attribute(kernel, attribute, value);
}
