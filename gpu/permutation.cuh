// A run of row exchanges moves at most two rows for each. A block works out which, in shared
// memory.
#pragma once

#include <cstdint>

namespace gpu
{

// Rows count from the run's first. Move k fills row k, and move half + k the row that exchange k
// reached below the run; a move from a row to itself is skipped.
template <int THREADS>
struct permutation {
    static constexpr int BUCKETS = 2 * THREADS, NONE = -1;

    int64_t from[2 * THREADS], to[2 * THREADS];

    int64_t partner[THREADS]; // exchange k is of rows k and partner[k] >= k
    int filled_by[THREADS];   // the last earlier exchange whose partner is row k
    int bucket[BUCKETS];      // exchanges listed by their partner's hash
    int next[THREADS];

    // The row whose contents are in row k when exchange k begins.
    __device__ int origin(int k) const
    {
        while (filled_by[k] != NONE)
            k = filled_by[k];
        return k;
    }

    // Thread k takes exchange k, as `interchanges` has it. One that leaves the rows is ignored.
    __device__ void plan(const int64_t *pivots, int count, int64_t offset, int64_t rows, int half)
    {
        const int k = threadIdx.x;
        const int64_t given = k < count ? pivots[k] - 1 - offset : k;
        const int64_t p = given > k && given < rows ? given : k;

        partner[k] = p;
        filled_by[k] = bucket[k] = bucket[k + THREADS] = NONE;
        __syncthreads();
        if (p != k) {
            if (p < count)
                atomicMax(&filled_by[p], k);
            next[k] = atomicExch(&bucket[p % BUCKETS], k);
        }
        __syncthreads();

        int before = NONE; // the last exchange before k with the same partner
        bool is_last = true;
        for (int j = p != k ? bucket[p % BUCKETS] : NONE; j != NONE; j = next[j]) {
            if (partner[j] == p && j < k)
                before = max(before, j);
            is_last &= partner[j] != p || j <= k;
        }
        if (k < half) {
            to[k] = k;
            from[k] = k >= count ? k : p == k ? origin(k) : before != NONE ? origin(before) : p;
            to[half + k] = p;
            from[half + k] = p != k && p >= count && is_last ? origin(k) : p;
        }
        __syncthreads();
    }
};

} // namespace gpu
