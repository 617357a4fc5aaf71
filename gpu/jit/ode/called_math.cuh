// The functions that rate laws are full of, as calls. Each has dozens of instructions, and inlined
// in thousands of places they would be most of the time that compiling takes.
#pragma once

#define CALLED(function)                                                                           \
    template <class... T>                                                                          \
    __device__ __noinline__ auto function(T... x)                                                  \
    {                                                                                              \
        return ::function(x...);                                                                   \
    }

// In the generated code, these hide CUDA's.
namespace generated
{
CALLED(exp)
CALLED(log)
CALLED(log10)
CALLED(pow)
} // namespace generated
