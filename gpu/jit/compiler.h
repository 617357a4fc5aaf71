// From source text to machine code, by NVRTC and a cache on disk. None of this needs a GPU.
#pragma once

#include "stria/status.h"

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpu::jit
{

struct failure : std::runtime_error {
    failure(stria_status status, const std::string &what) : runtime_error(what), status(status) {}
    stria_status status;
};

struct header {
    const char *name, *text;
};

// What a source may include. CMake generates the list.
const std::vector<header> &embedded_headers();

// Is told ten times a second how much of a compilation seems done, on the thread that asked for it.
// If it returns true, the compilation fails with STRIA_CANCELLED.
using observer = std::function<bool(double)>;

// Code for a GPU of this compute capability (90 for 9.0). NVRTC is loaded by the first call.
std::string compile(const std::string &source, int capability, const observer &observe = {});

// The same, from the cache if it is there, and else into it.
std::string compile_cached(const std::string &source, int capability, const observer &observe = {});

// The cache maps any text to any bytes. It is only an aid, so a failure is silent, and is a miss.
std::optional<std::string> cache_find(const std::string &key);
void cache_store(const std::string &key, const std::string &value);

} // namespace gpu::jit
