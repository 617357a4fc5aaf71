// The int8 products of all planes on Hopper, each sum reduced to a byte before it is stored.
//
// A pair of blocks forms a tile, half of its columns each. In a block, one thread has the copy
// engine fill a ring of stages, and two groups of four warps multiply. Both blocks need all the
// tile's rows, so each fetches half of them for the two: otherwise the second-level cache could not
// keep up. A block ends within some tens of microseconds, so the panel queue never waits for long.
#include "gemm/int8/stages.h"

#include "barrier.cuh"
#include "gemm/copy_engine.cuh"
#include "gemm/tuning.h"
#include "warp.cuh"

namespace gpu::int8
{

namespace
{

constexpr int PAIR = 2, HALF = TILE / PAIR;
constexpr int GROUP = 4 * WARP, GROUPS = 2;
constexpr int THREADS = GROUPS * GROUP + WARP;
constexpr int STAGES = 4;

struct ring {
    struct alignas(1024) stage {
        int8_t a[TILE][STEP];
        int8_t b[HALF][STEP];
    } stages[STAGES];
    uint64_t filled[STAGES], emptied[STAGES];
};

struct planes_job {
    CUtensorMap a, b; // a line for each vector of each plane
    product_planes to;
    int steps;
    int tiles_a_block; // down a column
    diagonals changed;
    const verdict *guard;
    modulus moduli[COMPLEX_PLANES];
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

constexpr int GROUP_COLS = HALF / GROUPS;
constexpr int TERMS = 32;                       // that one instruction takes
constexpr int SUMS = GROUP_COLS * TILE / GROUP; // that a thread holds

// Tells the tensor cores where some lines are: in bundles of eight, laid out by the copy engine.
__device__ uint64_t descriptor_of(const int8_t *lines)
{
    constexpr uint64_t swizzled_lines = uint64_t{1} << 62, bundle_bytes = 8 * STEP;

    return (shared_address(lines) & 0x3ffff) >> 4 | uint64_t{1} << 16 | bundle_bytes >> 4 << 32 |
           swizzled_lines;
}

#define FOUR(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define ALL_SUMS                                                                                   \
    SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48), SIXTEEN(64), SIXTEEN(80), SIXTEEN(96),      \
        SIXTEEN(112)

// Starts 64 x 256 sums += B^T A^T, for a group of warps.
__device__ void start_product(int32_t (&sums)[SUMS], const int8_t *b, const int8_t *a)
{
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8"
        " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17,"
        " %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34,"
        " %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51,"
        " %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68,"
        " %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85,"
        " %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101,"
        " %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115,"
        " %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127},"
        " %128, %129, 1;"
        : ALL_SUMS
        : "l"(descriptor_of(b)), "l"(descriptor_of(a)));
}

__device__ void finish_products(int32_t (&sums)[SUMS])
{
    asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS : : "memory");
}

__device__ void wait_for_pair()
{
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

class tile_thread
{
  public:
    __device__ tile_thread(const planes_job &job, ring &shared) : job(job), shared(shared) {}

    __device__ void run()
    {
        if (threadIdx.x < STAGES) {
            open_barrier(shared_address(&shared.filled[threadIdx.x]), 1);
            open_barrier(shared_address(&shared.emptied[threadIdx.x]), PAIR * GROUPS);
        }
        __syncthreads();
        wait_for_pair();
        if (group < GROUPS)
            for_each_tile([&](int row) { multiply(row); });
        else if (lane_id() == 0)
            for_each_tile([&](int row) { fetch(row); });
        __syncwarp();
        wait_for_pair(); // the other block still arrives at this one's barriers
    }

  private:
    template <class Visit>
    __device__ void for_each_tile(Visit visit)
    {
        const int first = blockIdx.y * job.tiles_a_block * TILE;
        const int end = min(first + job.tiles_a_block * TILE, static_cast<int>(job.to.rows));

#pragma unroll 1
        for (int row = first; row < end; row += TILE)
            if (job.changed.meets(row, blockIdx.x / PAIR * TILE, TILE, TILE))
                visit(row);
    }

    __device__ void fetch(int row)
    {
        const int half = blockIdx.x % PAIR * HALF;

#pragma unroll 1
        for (int step = 0; step < job.steps; step++, turn++) {
            const uint32_t filled = shared_address(&shared.filled[turn % STAGES]);
            ring::stage &to = shared.stages[turn % STAGES];

            if (turn >= STAGES)
                wait_for_round(shared_address(&shared.emptied[turn % STAGES]), turn / STAGES - 1);
            arrive_expecting(filled, sizeof to);
            fetch_block(to.b, job.b, step * LINE, blockIdx.z * job.to.cols + blockIdx.x * HALF,
                        filled);
            fetch_block_for_pair(to.a[half], job.a, step * LINE,
                                 blockIdx.z * job.to.rows + row + half, filled);
        }
    }

    // Tells both blocks that this group is done with the stage before the present one.
    __device__ void release_last_stage() const
    {
        if (threadIdx.x % GROUP < PAIR)
            arrive_in_block(shared_address(&shared.emptied[(turn - 1) % STAGES]),
                            threadIdx.x % GROUP);
    }

    __device__ void multiply(int row)
    {
        int32_t sums[SUMS] = {};

#pragma unroll 1
        for (int step = 0; step < job.steps; step++, turn++) {
            const ring::stage &from = shared.stages[turn % STAGES];

            wait_for_round(shared_address(&shared.filled[turn % STAGES]), turn / STAGES);
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
            for (int t = 0; t < STEP; t += TERMS)
                start_product(sums, &from.b[group * GROUP_COLS][t], &from.a[0][t]);
            asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::
                             : "memory");
            if (step > 0)
                release_last_stage();
        }
        finish_products(sums);
        release_last_stage();
        store(sums, row);
    }

    // Lane 4 g + t holds two columns, g and g + 8 of its warp's 16. Of every eight rows it holds
    // 2 t and 2 t + 1, so four sums in a row are two for each column.
    __device__ void store(const int32_t (&sums)[SUMS], int row) const
    {
        const modulus p = job.moduli[blockIdx.z];
        const int64_t col =
            blockIdx.z * job.to.cols + blockIdx.x * HALF + warp_id() * 16 + lane_id() / 4;

#pragma unroll
        for (int which = 0; which < 2; which++) {
            auto *to = reinterpret_cast<uint4 *>(static_cast<int8_t *>(job.to.data) +
                                                 (col + 8 * which) * job.to.rows + row);
            const auto word = [&](int w) {
                const int32_t *x = &sums[8 * w + 2 * which];

                return pack_bytes(p.reduce(x[0]), p.reduce(x[1]), p.reduce(x[4]), p.reduce(x[5]));
            };

#pragma unroll
            for (int w = 0; w < SUMS / 8; w += 4)
                __stcs(to + w + lane_id() % 4, {word(w), word(w + 1), word(w + 2), word(w + 3)});
        }
    }

    const planes_job &job;
    ring &shared;
    const int group = __shfl_sync(ALL_LANES, threadIdx.x / GROUP, 0); // then known to be uniform
    unsigned turn = 0;                                                // counts the stages
};

#endif

__global__ void __launch_bounds__(THREADS, 1)
    multiply_planes([[maybe_unused]] const __grid_constant__ planes_job job)
{
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    extern __shared__ __align__(1024) uint4 memory[];

    if (job.guard->has_passed)
        tile_thread(job, *reinterpret_cast<ring *>(memory)).run();
#else
    __trap();
#endif
}

view lines_of(residue_planes x, int planes)
{
    return packed(x.data, STRIA_INT64, x.terms / sizeof(int64_t), planes * x.vectors);
}

} // namespace

void multiply_planes_sm90(queue q, residue_planes a, residue_planes b, product_planes to,
                          diagonals changed, const basis &moduli, const verdict *guard)
{
    planes_job job{};
    cudaLaunchAttribute pairs{};
    cudaLaunchConfig_t shape{};

    if (!describe(&job.a, lines_of(a, moduli.count), HALF) ||
        !describe(&job.b, lines_of(b, moduli.count), HALF)) {
        backend_fail(q.backend, STRIA_DEVICE_ERROR, "the GPU's copy engine refused an operand");
        return;
    }
    job.to = to;
    job.steps = a.terms / STEP;
    job.tiles_a_block = pieces(tuning::int8_terms_a_block, a.terms);
    job.changed = changed;
    job.guard = guard;
    for (int l = 0; l < moduli.count; l++)
        job.moduli[l] = moduli.planes[l].p;

    pairs.id = cudaLaunchAttributeClusterDimension;
    pairs.val.clusterDim = {PAIR, 1, 1};
    shape = {dim3(to.cols / HALF, pieces(to.rows / TILE, job.tiles_a_block), moduli.count),
             THREADS,
             sizeof(ring),
             stream_of(q),
             &pairs,
             1};

    // A failure here shows as a failure of the launch.
    (void)cudaFuncSetAttribute(multiply_planes, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               sizeof(ring));
    check(q.backend, cudaLaunchKernelEx(&shape, multiply_planes, job), "an int8 product");
}

} // namespace gpu::int8
