#include "batched/block_plan.h"

namespace gpu::batched
{

namespace
{

constexpr int warp_size = 32;

// Every supported GPU gives a block this much shared memory.
constexpr int portable_shared_bytes = 64 << 10;

int shared_limit(const state &gpu)
{
    return (gpu.portable ? portable_shared_bytes : gpu.shared_bytes) - static_shared_bytes;
}

} // namespace

block_plan plan_block(const state &gpu, int64_t element_bytes, int n)
{
    const int bytes = static_cast<int>(element_bytes);
    const int width = panel_columns(bytes);
    block_plan plan{};

    plan.threads = static_cast<int>(pieces(n, warp_size)) * warp_size;
    plan.known_at = plan.threads * (width * bytes + 16);
    plan.origins_at = plan.known_at + width * rhs_at_once(bytes) * bytes;
    plan.tile_at = plan.origins_at + plan.threads * static_cast<int>(sizeof(int));

    const int with_tile = plan.tile_at + n * n * bytes;
    plan.tile_shared = with_tile * tuning::fewest_shared_tiles <= shared_limit(gpu);
    plan.shared_bytes = plan.tile_shared ? with_tile : plan.tile_at;
    // Rows in global memory start on 128-byte lines.
    plan.pitch = plan.tile_shared ? n : static_cast<int>(pieces(n, 128 / bytes)) * (128 / bytes);
    return plan;
}

int largest_for_blocks(const state &gpu, stria_type type)
{
    const auto bytes = static_cast<int64_t>(stria_type_size(type));
    int n = tuning::most_block_threads;

    while (plan_block(gpu, bytes, n).shared_bytes > shared_limit(gpu))
        n -= warp_size;
    return n;
}

bool blocks_need_scratch(const state &gpu, stria_type type, int n)
{
    return !plan_block(gpu, static_cast<int64_t>(stria_type_size(type)), n).tile_shared;
}

} // namespace gpu::batched
