#include "jit/library.h"

#include "backend/runtime_kernels.h"
#include "base/module.h"

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <future>
#include <memory>
#include <mutex>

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

using cancellation = std::atomic<bool>;

// NVRTC asks between its phases, if it is new enough.
void allow_cancellation(nvrtcProgram program, cancellation *is_cancelled)
{
    using callback = int(void *, void *);
    using setter = nvrtcResult(nvrtcProgram, callback *, void *);
    callback *ask = [](void *flag, void *) { return *static_cast<cancellation *>(flag) ? 1 : 0; };

    if (void *set = dlsym(nvrtc().library, "nvrtcSetFlowCallback"))
        require(reinterpret_cast<setter *>(set)(program, ask, is_cancelled));
}

std::string run_nvrtc(const std::string &source, int capability, cancellation *is_cancelled)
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
    allow_cancellation(program, is_cancelled);

    // A GPU that is newer than the compiler gets PTX, which its driver finishes.
    const int target = nearest_capability(capability);
    const std::string architecture =
        (target == capability ? "-arch=sm_" : "-arch=compute_") + std::to_string(target);
    std::vector<const char *> options = {architecture.c_str(), standard, "--disable-warnings"};
    if (CUDA_MAJOR >= 13 && source.rfind(QUICK_COMPILATION, 0) == 0)
        options.push_back("-Xptxas=--Ofast-compile=min");

    const nvrtcResult result =
        call.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());

    require(result, product_of(program, call.nvrtcGetProgramLogSize, call.nvrtcGetProgramLog));
    return target == capability ? product_of(program, call.nvrtcGetCUBINSize, call.nvrtcGetCUBIN)
                                : product_of(program, call.nvrtcGetPTXSize, call.nvrtcGetPTX);
}

// While NVRTC parses, it has handlers of its own for the signals that stop a program, and they
// exit. It then puts the program's back with signal(), which drops their flags and masks.
class signal_keeper
{
  public:
    signal_keeper()
    {
        for (auto &[number, kept] : handlers)
            (void)sigaction(number, nullptr, &kept);
    }

    // Undoes both. A handler that the program has set meanwhile stays.
    void restore() const
    {
        for (const auto &[number, kept] : handlers) {
            struct sigaction now = {};

            (void)sigaction(number, nullptr, &now);
            if ((now.sa_handler == kept.sa_handler || is_nvrtcs(now)) && !is_nvrtcs(kept))
                (void)sigaction(number, &kept, nullptr);
        }
    }

  private:
    static void *library_of(void *function)
    {
        Dl_info found{};

        return dladdr(function, &found) != 0 ? found.dli_fbase : nullptr;
    }

    [[nodiscard]] bool is_nvrtcs(const struct sigaction &action) const
    {
        return library_of(reinterpret_cast<void *>(action.sa_handler)) == compiler;
    }

    void *compiler = library_of(reinterpret_cast<void *>(nvrtc().nvrtcCompileProgram));
    std::array<std::pair<int, struct sigaction>, 3> handlers = {
        {{SIGINT, {}}, {SIGTERM, {}}, {SIGXFSZ, {}}}};
};

// A cancelled compilation runs out its phase unheeded. The program's exit waits for that, since it
// would take NVRTC's memory from under it.
void abandon(std::future<std::string> code)
{
    static std::mutex lock;
    static std::vector<std::future<std::string>> abandoned;
    const std::scoped_lock guard(lock);

    abandoned.push_back(std::move(code));
}

// NVRTC tells nothing of its progress, so this goes by the usual time for a source of that length.
double part_done(double seconds, const std::string &source)
{
    const double usual = 2 + static_cast<double>(source.size()) / 4e5;

    return seconds / std::max(usual, seconds + 1);
}

} // namespace

std::string compile(const std::string &source, int capability, const observer &observe)
{
    constexpr std::chrono::duration<double> tick(0.002);
    constexpr int ticks_per_report = 50;
    const auto is_cancelled = std::make_shared<cancellation>(false);
    const signal_keeper signals;
    std::future<std::string> code = std::async(std::launch::async, [=] {
        const auto restore = [](const signal_keeper *kept) { kept->restore(); };
        const std::unique_ptr<const signal_keeper, decltype(restore)> at_end(&signals, restore);

        return run_nvrtc(source, capability, is_cancelled.get());
    });

    for (int ticks = 1; code.wait_for(tick) != std::future_status::ready; ticks++) {
        signals.restore();
        if (observe && ticks % ticks_per_report == 0 &&
            observe(part_done(ticks * tick.count(), source))) {
            *is_cancelled = true;
            abandon(std::move(code));
            throw failure(STRIA_CANCELLED, "cancelled by the progress callback");
        }
    }
    return code.get();
}

std::string compile_cached(const std::string &source, int capability, const observer &observe)
{
    std::string key = std::to_string(capability) + " " CUDA_RELEASE " " + standard + "\n" + source;

    for (const header &each : embedded_headers())
        key += each.text;
    if (std::optional<std::string> found = cache_find(key))
        return *found;

    std::string code = compile(source, capability, observe);
    cache_store(key, code);
    return code;
}

} // namespace gpu::jit
