#include "jit/library.h"

#include "base/module.h"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>

namespace gpu::jit
{

namespace
{

// NVRTC opens this library by name alone, which fails unless its folder is on the system's path.
void open_builtins_beside(void *library)
{
    std::array<char, PATH_MAX> folder{};
    int major = 0;
    int minor = 0;

    if (dlinfo(library, RTLD_DI_ORIGIN, folder.data()) == 0 &&
        function_in<decltype(nvrtcVersion)>(library, "nvrtcVersion")(&major, &minor) ==
            NVRTC_SUCCESS) {
        const std::string path = std::string(folder.data()) + "/libnvrtc-builtins.so." +
                                 std::to_string(major) + "." + std::to_string(minor);
        (void)open_library(path.c_str());
    }
}

void *open_nvrtc()
{
    for (const char *path : {NVRTC_NAME, NVRTC_FOLDER "/" NVRTC_NAME})
        if (void *library = open_library(path)) {
            open_builtins_beside(library);
            return library;
        }
    throw failure(STRIA_UNSUPPORTED,
                  "a model needs CUDA's run-time compiler on the GPU, but " NVRTC_NAME
                  " is not installed");
}

struct nvrtc_functions {
    void *library = open_nvrtc();
    IMPORT(nvrtcCreateProgram);
    IMPORT(nvrtcCompileProgram);
    IMPORT(nvrtcDestroyProgram);
    IMPORT(nvrtcGetCUBIN);
    IMPORT(nvrtcGetCUBINSize);
    IMPORT(nvrtcGetErrorString);
    IMPORT(nvrtcGetNumSupportedArchs);
    IMPORT(nvrtcGetPTX);
    IMPORT(nvrtcGetPTXSize);
    IMPORT(nvrtcGetProgramLog);
    IMPORT(nvrtcGetProgramLogSize);
    IMPORT(nvrtcGetSupportedArchs);
};

const nvrtc_functions &nvrtc()
{
    static const nvrtc_functions functions;
    return functions;
}

// An NVRTC without its builtins is as good as none, and leaves the model to the CPU.
stria_status status_of(nvrtcResult result)
{
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return STRIA_UNSUPPORTED;
    return result == NVRTC_ERROR_OUT_OF_MEMORY ? STRIA_OUT_OF_MEMORY : STRIA_DEVICE_ERROR;
}

void require(nvrtcResult result, const std::string &log = "")
{
    if (result != NVRTC_SUCCESS)
        throw failure(status_of(result), std::string("cannot compile the model's kernel: ") +
                                             nvrtc().nvrtcGetErrorString(result) + "\n" + log);
}

// The newest capability, up to the GPU's own, that this NVRTC knows.
int nearest_capability(int capability)
{
    int count = 0;
    int nearest = 0;

    require(nvrtc().nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    require(nvrtc().nvrtcGetSupportedArchs(known.data()));
    for (const int each : known)
        nearest = each <= capability ? std::max(nearest, each) : nearest;
    return nearest;
}

template <class Size, class Get>
std::string product_of(nvrtcProgram program, Size size, Get get)
{
    size_t bytes = 0;

    require(size(program, &bytes));
    std::string product(bytes, '\0');
    require(get(program, product.data()));
    return product;
}

// C++20 has C's designated initializers, which the shared tables use.
constexpr const char *standard = "--std=c++20";

} // namespace

std::string compile(const std::string &source, int capability)
{
    const nvrtc_functions &call = nvrtc();
    std::vector<const char *> names;
    std::vector<const char *> texts;
    nvrtcProgram program = nullptr;

    for (const header &each : embedded_headers()) {
        names.push_back(each.name);
        texts.push_back(each.text);
    }
    require(call.nvrtcCreateProgram(&program, source.c_str(), "model.cu",
                                    static_cast<int>(names.size()), texts.data(), names.data()));
    const std::unique_ptr<nvrtcProgram, decltype(call.nvrtcDestroyProgram)> owner(
        &program, call.nvrtcDestroyProgram);

    // A GPU that is newer than the compiler gets PTX, which its driver finishes.
    const int target = nearest_capability(capability);
    const std::string architecture =
        (target == capability ? "-arch=sm_" : "-arch=compute_") + std::to_string(target);
    const char *options[] = {architecture.c_str(), standard, "--disable-warnings"};
    const nvrtcResult result = call.nvrtcCompileProgram(program, std::size(options), options);

    require(result, product_of(program, call.nvrtcGetProgramLogSize, call.nvrtcGetProgramLog));
    return target == capability ? product_of(program, call.nvrtcGetCUBINSize, call.nvrtcGetCUBIN)
                                : product_of(program, call.nvrtcGetPTXSize, call.nvrtcGetPTX);
}

std::string compile_cached(const std::string &source, int capability)
{
    std::string key = std::to_string(capability) + " " CUDA_RELEASE " " + standard + "\n" + source;

    for (const header &each : embedded_headers())
        key += each.text;
    if (std::optional<std::string> found = cache_find(key))
        return *found;

    std::string code = compile(source, capability);
    cache_store(key, code);
    return code;
}

} // namespace gpu::jit
