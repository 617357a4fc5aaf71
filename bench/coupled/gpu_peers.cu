#include "coupled/gpu_peers.h"
#include "coupled/waves.h"

#include <cublas_v2.h>

namespace
{

constexpr int block_size = 128;
constexpr int area = WAVES * WAVES;

// A thread works out one cell's stiffness and right-hand side. The block then writes its cells'
// matrices and sides as two runs without gaps.
__global__ void assemble(waves_peer peer)
{
    __shared__ double stiffness[block_size];
    __shared__ double sides[block_size * WAVES];
    const int64_t first = int64_t{blockIdx.x} * block_size;
    const int count = min(block_size, peer.count - static_cast<int>(first));

    if (threadIdx.x < count) {
        const int64_t cell = peer.cells[first + threadIdx.x];

        stiffness[threadIdx.x] = wave_stiffness(&peer.run, cell);
        wave_right_side(&peer.run, cell, sides + threadIdx.x * WAVES);
    }
    __syncthreads();
    for (int e = threadIdx.x; e < count * area; e += block_size)
        peer.matrices[first * area + e] =
            wave_matrix(peer.run.step, stiffness[e / area], e % WAVES, e / WAVES % WAVES);
    for (int e = threadIdx.x; e < count * WAVES; e += block_size)
        peer.sides[first * WAVES + e] = sides[e];
}

// A thread holds one row of an inverse.
__global__ void multiply(waves_peer peer)
{
    const int64_t row = int64_t{blockIdx.x} * block_size + threadIdx.x;
    const int64_t item = row / WAVES;
    double sum = 0;

    if (item >= peer.count)
        return;
    for (int l = 0; l < WAVES; l++)
        sum += peer.inverses[item * area + l * WAVES + row % WAVES] * peer.sides[item * WAVES + l];
    peer.answers[row] = sum;
}

// A thread holds one cell.
__global__ void finish(waves_peer peer, const double *__restrict__ answers)
{
    const int64_t item = int64_t{blockIdx.x} * block_size + threadIdx.x;

    if (item < peer.count)
        wave_finish(&peer.run, peer.cells[item], answers + item * WAVES,
                    static_cast<double *>(peer.run.states));
}

bool solve(cublasHandle_t blas, const waves_peer &peer, unsigned blocks)
{
    const int64_t count = peer.count;
    int *statuses = peer.integers + count * WAVES;
    int status = 0;

    if (!peer.inverts)
        return !cublasDgetrfBatched(blas, WAVES, peer.pointers, WAVES, peer.integers, statuses,
                                    peer.count) &&
               !cublasDgetrsBatched(blas, CUBLAS_OP_N, WAVES, 1, peer.pointers, WAVES,
                                    peer.integers, peer.pointers + 2 * count, WAVES, &status,
                                    peer.count);
    if (cublasDmatinvBatched(blas, WAVES, peer.pointers, WAVES, peer.pointers + count, WAVES,
                             statuses, peer.count))
        return false;
    multiply<<<blocks * WAVES, block_size>>>(peer);
    return true;
}

int attribute(cudaDeviceAttr which)
{
    int device = 0;
    int value = 0;

    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&value, which, device);
    return value;
}

} // namespace

bool step_waves_peer(const waves_peer *peer)
{
    static cublasHandle_t blas;
    const unsigned blocks = (peer->count + block_size - 1) / block_size;

    if (!blas && cublasCreate(&blas))
        return false;
    assemble<<<blocks, block_size>>>(*peer);
    if (!solve(blas, *peer, blocks))
        return false;
    finish<<<blocks, block_size>>>(*peer, peer->inverts ? peer->answers : peer->sides);
    return cudaGetLastError() == cudaSuccess;
}

double gpu_peak_flops(void)
{
    const int capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                           attribute(cudaDevAttrComputeCapabilityMinor);
    const int lanes = capability <= 80 ? 64 : 128;

    return 2e3 * lanes * attribute(cudaDevAttrMultiProcessorCount) *
           attribute(cudaDevAttrClockRate);
}
