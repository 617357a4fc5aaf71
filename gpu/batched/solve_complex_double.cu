#include "batched/blocks.cuh"
#include "batched/lanes.cuh"
#include "batched/threads.cuh"

namespace gpu::batched
{

template void solve_by_threads<complex<double>>(const launch &);
template void solve_by_lanes<complex<double>>(const launch &);
template void solve_by_blocks<complex<double>>(const launch &);

} // namespace gpu::batched
