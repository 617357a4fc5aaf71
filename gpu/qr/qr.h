// The entries of the back-end table for QR and least squares. table.h specifies them.
#pragma once

#include "runtime/state.h"

namespace gpu
{

constexpr int GEQRF_WIDTH = 32;

void geqrf_panel(queue q, view a, view t);
void keep_triangle(queue q, triangle t);
void nrm2(queue q, view a, view norms);

} // namespace gpu
