// Functions of a shared library that the module opens only when it needs them.
#pragma once

#include "jit/compiler.h"

#include <dlfcn.h>

namespace gpu::jit
{

template <class Function>
Function *function_in(void *library, const char *name)
{
    void *found = dlsym(library, name);

    if (found == nullptr)
        throw failure(STRIA_UNSUPPORTED, std::string("this CUDA has no ") + name);
    return reinterpret_cast<Function *>(found);
}

} // namespace gpu::jit

// A member with the name and the type of a function of `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared.
#define IMPORT(name) decltype(&::name) name = function_in<decltype(::name)>(library, #name)
