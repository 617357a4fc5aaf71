// Loading and launching compiled kernels. Before CUDA 12.8 only the driver can.
#include "jit/kernels.h"

#include "jit/compiler.h"
#include "runtime/context.h"
#include "runtime/driver.h"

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

// What every GPU gives a block without being asked.
constexpr int portable_shared_bytes = 48 << 10;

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
    int has_watchdog = 0;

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
            &blocks, kernel.function, kernel.threads, kernel.shared_bytes)) &&
        works(call.cuDeviceGetAttribute(&has_watchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
                                        state_of(self).ordinal));
    traits.has_watchdog = has_watchdog != 0;
    traits.resident_blocks = greatest(blocks, 1) * state_of(self).multiprocessors;
    if (!loaded && kernel.module != nullptr)
        (void)call.cuModuleUnload(kernel.module);
    return loaded;
}

jit::observer observer_of(const stria_options *options)
{
    if (options == nullptr || options->progress == nullptr)
        return {};
    return [options](double fraction) {
        return options->progress(options->progress_data, "compiling", fraction) != 0;
    };
}

runtime_kernel *build(backend *self, const kernel_request *request, kernel_traits *traits)
{
    const int capability = state_of(self).capability;

    try {
        auto kernel = std::make_unique<runtime_kernel>();
        kernel->threads = request->threads;
        kernel->shared_bytes = request->shared_bytes;
        if (self->status == STRIA_OK &&
            load(self,
                 jit::compile_cached(request->source, capability, observer_of(request->options)),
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
    const on_device scope(state_of(self));

    (void)driver().cuModuleUnload(kernel->module);
    delete kernel;
}

} // namespace

const runtime_kernel_ops runtime_kernels = {shared_limit, build, launch, release};

} // namespace gpu
