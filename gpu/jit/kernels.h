// The back end's table of kernels that are compiled at run time.
#pragma once

#include "backend/runtime_kernels.h"

namespace gpu
{

extern const runtime_kernel_ops runtime_kernels;

} // namespace gpu
