// The entry `potrf` of backend/batched.h.
#pragma once

#include "backend/batched.h"

namespace gpu::batched
{

void potrf_items(queue q, const batch *a, int32_t *info);

} // namespace gpu::batched
