// Loading and launching compiled kernels. Before CUDA 12.8 only the driver can, and the module does
// not link it, so its functions are looked up.
#include "jit/kernels.h"

#include "jit/library.h"
#include "runtime/state.h"

#include <cuda.h>

#include <memory>

struct runtime_kernel {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    int threads = 0, shared_bytes = 0;
};

namespace gpu
{

namespace
{

using jit::failure;
using jit::function_in;

// What every GPU gives a block without being asked.
constexpr int portable_shared_bytes = 48 << 10;

struct driver_functions {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    IMPORT(cuFuncGetAttribute);
    IMPORT(cuFuncSetAttribute);
    IMPORT(cuGetErrorString);
    IMPORT(cuLaunchKernel);
    IMPORT(cuModuleGetFunction);
    IMPORT(cuModuleLoadData);
    IMPORT(cuModuleUnload);
    IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
};

// It may throw the first time, which is in build().
const driver_functions &driver()
{
    static const driver_functions functions;
    return functions;
}

bool check(backend *self, CUresult result, const char *what)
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

int shared_limit(backend *self)
{
    return state_of(self).portable ? portable_shared_bytes : state_of(self).shared_bytes;
}

bool load(backend *self, const std::string &code, const char *entry, runtime_kernel &kernel,
          kernel_traits &traits)
{
    const driver_functions &call = driver();
    const auto works = [self](CUresult result) {
        return check(self, result, "loading the model's kernel");
    };
    int blocks = 0;

    const bool loaded =
        works(call.cuModuleLoadData(&kernel.module, code.data())) &&
        works(call.cuModuleGetFunction(&kernel.function, kernel.module, entry)) &&
        works(call.cuFuncSetAttribute(kernel.function,
                                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      kernel.shared_bytes)) &&
        works(call.cuFuncGetAttribute(&traits.registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                                      kernel.function)) &&
        works(call.cuFuncGetAttribute(&traits.local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                      kernel.function)) &&
        works(call.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, kernel.function, kernel.threads, kernel.shared_bytes));
    traits.resident_blocks = greatest(blocks, 1) * state_of(self).multiprocessors;
    if (!loaded && kernel.module != nullptr)
        (void)call.cuModuleUnload(kernel.module);
    return loaded;
}

runtime_kernel *build(backend *self, const kernel_request *request, kernel_traits *traits)
{
    const int capability = state_of(self).capability;

    try {
        auto kernel = std::make_unique<runtime_kernel>();
        kernel->threads = request->threads;
        kernel->shared_bytes = request->shared_bytes;
        if (self->status == STRIA_OK && load(self, jit::compile_cached(request->source, capability),
                                             request->entry, *kernel, *traits))
            return kernel.release();
    } catch (const failure &error) {
        backend_fail(self, error.status, "%s", error.what());
    } catch (const std::exception &) {
        backend_fail(self, STRIA_OUT_OF_MEMORY, "out of host memory for the model's kernel");
    }
    return nullptr;
}

void launch(queue q, runtime_kernel *kernel, int64_t blocks, const void *argument)
{
    void *arguments[] = {const_cast<void *>(argument)};

    check(q.backend,
          driver().cuLaunchKernel(kernel->function, static_cast<unsigned>(blocks), 1, 1,
                                  kernel->threads, 1, 1, kernel->shared_bytes, stream_of(q),
                                  arguments, nullptr),
          "the model's kernel");
}

void release(backend *self, runtime_kernel *kernel)
{
    int previous = state_of(self).ordinal;

    (void)cudaGetDevice(&previous);
    (void)cudaSetDevice(state_of(self).ordinal);
    (void)driver().cuModuleUnload(kernel->module);
    (void)cudaSetDevice(previous);
    delete kernel;
}

} // namespace

const runtime_kernel_ops runtime_kernels = {shared_limit, build, launch, release};

} // namespace gpu
