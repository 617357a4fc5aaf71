// What only CUDA's driver can do. The module does not link it, so its functions are looked up.
#pragma once

#include "runtime/state.h"

#include <cuda.h>
#include <dlfcn.h>

namespace gpu
{

// A member with the name and the type of a function. The name may be a macro for a later version.
#define FROM_DRIVER(name) FROM_DRIVER_AS_IS(name)
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define FROM_DRIVER_AS_IS(name)                                                                    \
    decltype(&::name) name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name))
// NOLINTEND(bugprone-macro-parentheses)

// The library has opened the driver before the module, and every driver since CUDA 10 has these.
struct driver_functions {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    FROM_DRIVER(cuCtxGetCurrent);
    FROM_DRIVER(cuCtxGetDevice);
    FROM_DRIVER(cuCtxPopCurrent);
    FROM_DRIVER(cuCtxPushCurrent);
    FROM_DRIVER(cuDeviceGetAttribute);
    FROM_DRIVER(cuDevicePrimaryCtxRetain);
    FROM_DRIVER(cuEventCreate);
    FROM_DRIVER(cuEventDestroy);
    FROM_DRIVER(cuEventRecord);
    FROM_DRIVER(cuFuncGetAttribute);
    FROM_DRIVER(cuFuncSetAttribute);
    FROM_DRIVER(cuGetErrorString);
    FROM_DRIVER(cuLaunchKernel);
    FROM_DRIVER(cuModuleGetFunction);
    FROM_DRIVER(cuModuleLoadData);
    FROM_DRIVER(cuModuleUnload);
    FROM_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor);
    FROM_DRIVER(cuStreamGetCtx);
    FROM_DRIVER(cuStreamWaitEvent);
};

inline const driver_functions &driver()
{
    static const driver_functions functions;
    return functions;
}

inline bool check(backend *self, CUresult result, const char *what)
{
    const char *text = nullptr;

    if (result == CUDA_SUCCESS)
        return true;
    (void)driver().cuGetErrorString(result, &text);
    backend_fail(self,
                 result == CUDA_ERROR_OUT_OF_MEMORY ? STRIA_OUT_OF_MEMORY : STRIA_DEVICE_ERROR,
                 "GPU error in %s: %s", what, text != nullptr ? text : "unknown");
    return false;
}

} // namespace gpu
