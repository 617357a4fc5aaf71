#include "batched/blocks.cuh"
#include "batched/lanes.cuh"
#include "batched/threads.cuh"

namespace gpu::batched
{

template void solve_by_threads<complex<float>>(const launch &);
template void solve_by_lanes<complex<float>>(const launch &);
template void solve_by_blocks<complex<float>>(const launch &);

} // namespace gpu::batched
