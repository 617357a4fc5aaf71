// Multiprocessors set aside for the panels.
#pragma once

#include "runtime/state.h"

namespace gpu
{

// The table's entry.
void make_way_for_panels(queue q, view remaining, gemm_kind kind);

void destroy_partition(state &gpu);

} // namespace gpu
