// The panel kernels, as panel.cpp chooses among them.
#pragma once

#include "runtime/state.h"

namespace gpu
{

constexpr int PANEL_THREADS = 256;
constexpr int WIDEST_PANEL = 128;
constexpr int WIDEST_TALL_PANEL = 8;
constexpr int LARGEST_CLUSTER = 16;

// The arguments of the table's factor_panel, with `a` column-major.
struct panel_job {
    view a;
    int64_t *pivots;
    int64_t offset;
    int64_t *zero_pivot;
    bool pivoting;
};

// How the register kernel is spread over the GPU.
struct panel_shape {
    int rows_per_thread; // 1, 2, 4 or, for float, 8
    int blocks;
    bool cluster; // or else a cooperative grid
};

void factor_real_in_registers(queue q, const panel_job &job, panel_shape shape);
void factor_complex_in_registers(queue q, const panel_job &job, panel_shape shape);

// For a panel that is taller than all the GPU's registers.
void factor_in_memory(queue q, const panel_job &job);

} // namespace gpu
