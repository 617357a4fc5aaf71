// Chooses the panel kernel by the panel's height. Its cost is latency: one pivot search across the
// whole GPU for each column. For doubles on an H100, that search goes through:
//
//   up to 16,384 rows    a cluster of up to 16 blocks, which store into each other's shared memory
//   up to 135,168        a cooperative grid and a mailbox in global memory; any GPU can do that
//   more                 two barriers a column, with the panel left in global memory
//
// The panel queue has priority. With so few launches, it needs no multiprocessors set aside for it.
#include "panel/panel.h"

#include "operations.h"
#include "tuning.h"

#include <optional>

namespace gpu
{

namespace
{

// In a cluster a column costs least with few rows a thread. A grid has the rest of the GPU to draw
// on, but takes those multiprocessors from the update, so it packs them full.
std::optional<panel_shape> shape_for(const state &gpu, view a)
{
    const int most_rows = a.type == STRIA_FLOAT ? 8 : 4;
    const bool cluster = !gpu.portable && gpu.cluster_blocks > 0;
    const int64_t few_blocks = cluster ? gpu.cluster_blocks : LARGEST_CLUSTER;

    for (int rows = 1; rows <= most_rows; rows *= 2) {
        const int64_t blocks = pieces(a.rows, int64_t{rows} * PANEL_THREADS);
        if (blocks <= few_blocks && blocks <= gpu.multiprocessors)
            return panel_shape{rows, static_cast<int>(blocks), cluster};
        if (rows == most_rows && blocks <= gpu.multiprocessors)
            return panel_shape{rows, static_cast<int>(blocks), false};
    }
    return std::nullopt;
}

void factor_column_major(queue q, const panel_job &job)
{
    const std::optional<panel_shape> shape = shape_for(state_of(q.backend), job.a);

    if (!shape)
        factor_in_memory(q, job);
    else if (is_complex(job.a.type))
        factor_complex_in_registers(q, job, *shape);
    else
        factor_real_in_registers(q, job, *shape);
}

} // namespace

void getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot)
{
    panel_job job = {a, static_cast<int64_t *>(chosen.pivots.data), chosen.offset,
                     static_cast<int64_t *>(zero_pivot.data), pivoting};
    const copy_mode plain{};

    if (is_column_major(a)) {
        factor_column_major(q, job);
        return;
    }

    // A thread holds a row, so only a column-major panel is read and written in whole lines.
    void *workspace = reserve_scratch(q, SCRATCH_PANEL, a.rows * a.cols * element_size(a));
    if (workspace == nullptr)
        return;
    job.a = packed(workspace, a.type, a.rows, a.cols);
    copy(q, a, job.a, &plain);
    factor_column_major(q, job);
    copy(q, job.a, a, &plain);
}

int64_t panel_width(backend *self, view panel)
{
    const std::optional<panel_shape> shape = shape_for(state_of(self), panel);

    return shape ? tuning::panel_width(panel, shape->rows_per_thread) : WIDEST_TALL_PANEL;
}

} // namespace gpu
