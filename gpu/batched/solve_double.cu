#include "batched/blocks.cuh"
#include "batched/lanes.cuh"
#include "batched/threads.cuh"

namespace gpu::batched
{

template void solve_by_threads<double>(const launch &);
template void solve_by_lanes<double>(const launch &);
template void solve_by_blocks<double>(const launch &);

} // namespace gpu::batched
