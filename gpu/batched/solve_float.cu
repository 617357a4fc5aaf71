#include "batched/blocks.cuh"
#include "batched/lanes.cuh"
#include "batched/threads.cuh"

namespace gpu::batched
{

template void solve_by_threads<float>(const launch &);
template void solve_by_lanes<float>(const launch &);
template void solve_by_blocks<float>(const launch &);

} // namespace gpu::batched
