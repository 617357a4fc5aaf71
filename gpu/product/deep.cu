// C <- C - A B on the FP64 tensor cores.
//
// A long product holds an H100 at its power limit, so its rate is set by the energy of each
// operation. cuBLAS is the faster in a burst. This kernel reads its operands less often and takes
// the widest instruction, and so keeps a higher clock.
//
// A block holds a tile of C, and a warp 64 x 32 of that in registers. The copy engine brings A and
// B, a step of 16 doubles of B's columns at a time, through a ring of stages in shared memory.
// Lengths count doubles, so a complex matrix has twice its rows.
#include "product/deep.h"

#include "barrier.cuh"
#include "operations.h"
#include "tuning.h"
#include "warp.cuh"

#include <cuda.h>
#include <dlfcn.h>

namespace gpu
{

namespace
{

constexpr int LINE = 16;             // the copy engine lays a block out in lines of 128 bytes
constexpr int BANDS = 4, GROUPS = 4; // a warp's part: bands of 16 rows by groups of 8 columns
constexpr int WARPS = 8, WARPS_DOWN = 2, THREADS = WARPS * WARP;
constexpr int TILE_ROWS = WARPS_DOWN * BANDS * LINE, TILE_COLS = WARPS / WARPS_DOWN * GROUPS * 8;
constexpr int STAGES = 6;

struct deep_job {
    CUtensorMap a, b;
    double *c;
    int64_t ld;
    int rows, cols, steps;
    int tiles_down, tiles_across;
};

template <int PARTS>
struct ring {
    static constexpr int DEPTH = LINE / PARTS; // columns of A in a step

    struct alignas(1024) stage {
        double a[TILE_ROWS / LINE][DEPTH][LINE];
        double b[TILE_COLS][LINE];
    } stages[STAGES];
    uint64_t filled[STAGES], emptied[STAGES];
};

#if __CUDA_ARCH__ >= 900

constexpr int AHEAD = STAGES - 2; // so that a stage is long free when it is refilled
constexpr int HINT_STEPS = 8;     // before the end, when C is sent for

__device__ void fetch_block(const void *to, const CUtensorMap &from, int row, int col,
                            uint32_t barrier)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
                 "l"(&from), "r"(row), "r"(col), "r"(barrier)
                 : "memory");
}

// Pair p of line i. The copy engine has put it in place p ^ (i % 8), against bank conflicts.
__device__ double2 pair_at(const double (*lines)[LINE], int i, int p)
{
    return reinterpret_cast<const double2 *>(lines[i])[p ^ (i % 8)];
}

// 16 x 8 sums += (16 x 16) (16 x 8)
__device__ void multiply_add(double (&sums)[4], const double2 (&a)[4], const double2 (&b)[2])
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
                 " {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
                 : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                 : "d"(a[0].x), "d"(a[0].y), "d"(a[1].x), "d"(a[1].y), "d"(a[2].x), "d"(a[2].y),
                   "d"(a[3].x), "d"(a[3].y), "d"(b[0].x), "d"(b[0].y), "d"(b[1].x), "d"(b[1].y));
}

// i x, with the sign flipped by an integer instruction, as the FP64 units are busy.
__device__ double2 times_i(double2 x)
{
    return {__hiloint2double(__double2hiint(x.y) ^ INT32_MIN, __double2loint(x.y)), x.x};
}

// The instruction does not mind which rows, columns and terms its slots stand for. They are chosen
// so that each load is of a pair, without conflicts: lane 4 g + t holds rows 2 g and 2 g + 1 of
// each band. If complex, those are one element, and a b = a re(b) + (i a) im(b).
template <int PARTS>
class deep_thread
{
  public:
    using memory = ring<PARTS>;

    // Blocks go down a strip of columns, whose part of B stays in the second-level cache.
    __device__ deep_thread(const deep_job &job, memory &shared) : job(job), shared(shared)
    {
        constexpr int STRIP_TILES = 8 / PARTS;
        const int strip = blockIdx.x / (STRIP_TILES * job.tiles_down) * STRIP_TILES;
        const int width = min(STRIP_TILES, job.tiles_across - strip);
        const int tile = blockIdx.x - strip * job.tiles_down;

        first_row = tile / width * TILE_ROWS;
        first_col = (strip + tile % width) * TILE_COLS;
    }

    __device__ void run()
    {
        if (threadIdx.x < STAGES) {
            open_barrier(shared_address(&shared.filled[threadIdx.x]), 1);
            open_barrier(shared_address(&shared.emptied[threadIdx.x]), WARPS);
        }
        __syncthreads();
        for (unsigned step = 0; step < AHEAD; step++)
            fetch(step);
#pragma unroll 1
        for (unsigned step = 0; step < job.steps; step++) {
            const unsigned s = step % STAGES;

            fetch(step + AHEAD);
            if (step + HINT_STEPS == job.steps)
                send_for_c();
            wait_for_round(shared_address(&shared.filled[s]), step / STAGES);
            multiply(shared.stages[s]);
            __syncwarp();
            if (lane_id() == 0)
                arrive(shared_address(&shared.emptied[s]));
        }
        subtract_sums();
    }

  private:
    // The warps take turns. Beyond the edges of A and B, the engine gives zeros.
    __device__ void fetch(unsigned step)
    {
        if (step >= job.steps || step % WARPS != warp)
            return;
        if (lane_id() == 0) {
            const unsigned s = step % STAGES;
            const uint32_t filled = shared_address(&shared.filled[s]);
            auto &to = shared.stages[s];

            if (step >= STAGES)
                wait_for_round(shared_address(&shared.emptied[s]), step / STAGES - 1);
            arrive_expecting(filled, sizeof to);
#pragma unroll
            for (int band = 0; band < TILE_ROWS / LINE; band++)
                fetch_block(to.a[band], job.a, first_row + band * LINE, step * memory::DEPTH,
                            filled);
            fetch_block(to.b, job.b, step * LINE, first_col, filled);
        }
        __syncwarp();
    }

    __device__ void send_for_c() const
    {
        const int col = first_col + threadIdx.x;
        const int pairs = min(TILE_ROWS, job.rows - first_row) / 2;

        if (threadIdx.x < TILE_COLS && col < job.cols && pairs > 0)
            asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(job.c + first_row +
                                                                            col * job.ld),
                         "r"(pairs * int{sizeof(double2)}));
    }

    // The column of the tile that the instruction takes for column `slot` of a group.
    __device__ int column_of(int group, int slot) const
    {
        return (warp / WARPS_DOWN * GROUPS + group) * 8 +
               (PARTS == 1 ? slot / 2 + slot % 2 * 4 : slot);
    }

    __device__ int band_of(int band) const
    {
        return warp % WARPS_DOWN * BANDS + band;
    }

    __device__ void multiply(const typename memory::stage &from)
    {
        double2 b[GROUPS][2];

#pragma unroll
        for (int group = 0; group < GROUPS; group++)
#pragma unroll
            for (unsigned half = 0; half < 2; half++)
                b[group][half] = pair_at(&from.b[column_of(group, 0)], column_of(0, g) % 8,
                                         PARTS == 1 ? t + 4 * half : 2 * t + half);
#pragma unroll
        for (int band = 0; band < BANDS; band++) {
            const auto *lines = from.a[band_of(band)];
            double2 a[4];

#pragma unroll
            for (unsigned half = 0; half < 2; half++) {
                if constexpr (PARTS == 1) {
                    a[2 * half] = pair_at(lines + 8 * half, 2 * t, g);
                    a[2 * half + 1] = pair_at(lines + 8 * half, 2 * t + 1, g);
                } else {
                    a[2 * half] = pair_at(lines, 2 * t + half, g);
                    a[2 * half + 1] = times_i(a[2 * half]);
                }
            }
#pragma unroll
            for (int group = 0; group < GROUPS; group++)
                multiply_add(sums[band][group], a, b[group]);
        }
    }

    // A lane has two columns of each group. All of a group is read before any of it is written, so
    // that the reads overlap.
    __device__ void subtract_sums() const
    {
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            double2 held[2][BANDS];
            const auto for_each_pair = [&](auto visit) {
#pragma unroll
                for (int e = 0; e < 2 * BANDS; e++) {
                    const int row = first_row + band_of(e % BANDS) * LINE + 2 * g;
                    const int col = first_col + column_of(group, 2 * t + e / BANDS);
                    if (row < job.rows && col < job.cols)
                        visit(e / BANDS, e % BANDS,
                              reinterpret_cast<double2 *>(job.c + row + col * job.ld));
                }
            };

            for_each_pair([&](int side, int band, double2 *c) { held[side][band] = __ldcs(c); });
            for_each_pair([&](int side, int band, double2 *c) {
                __stcs(c, {held[side][band].x - sums[band][group][side],
                           held[side][band].y - sums[band][group][2 + side]});
            });
        }
    }

    const deep_job &job;
    memory &shared;
    const unsigned warp = __shfl_sync(ALL_LANES, warp_id(), 0); // which is then known to be uniform
    const unsigned g = lane_id() / 4, t = lane_id() % 4;
    int first_row, first_col;
    double sums[BANDS][GROUPS][4] = {};
};

#endif

template <int PARTS>
__global__ void __launch_bounds__(THREADS, 1) multiply_tiles(const __grid_constant__ deep_job job)
{
#if __CUDA_ARCH__ >= 900
    extern __shared__ __align__(1024) uint4 memory[];

    deep_thread<PARTS>(job, *reinterpret_cast<ring<PARTS> *>(memory)).run();
#endif
}

// Describes a matrix to the copy engine, which will take blocks of a line by `block_cols`.
bool describe(CUtensorMap *map, view a, unsigned block_cols)
{
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    static const auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
        dlsym(driver, "cuTensorMapEncodeTiled"));
    const cuuint64_t sizes[] = {a.rows * element_size(a) / sizeof(double),
                                static_cast<cuuint64_t>(a.cols)};
    const cuuint64_t column_bytes = leading_dimension(a) * element_size(a);
    const cuuint32_t block[] = {LINE, block_cols};
    const cuuint32_t steps[] = {1, 1};

    return encode != nullptr &&
           encode(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 2, a.data, sizes, &column_bytes, block,
                  steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

template <int PARTS>
bool launch(queue q, view a, view b, view c)
{
    using memory = ring<PARTS>;
    const auto kernel = multiply_tiles<PARTS>;
    deep_job job{};

    if (!describe(&job.a, a, memory::DEPTH) || !describe(&job.b, b, TILE_COLS))
        return false;
    job.c = static_cast<double *>(c.data);
    job.ld = PARTS * leading_dimension(c);
    job.rows = PARTS * c.rows;
    job.cols = c.cols;
    job.steps = pieces(a.cols, memory::DEPTH);
    job.tiles_down = pieces(job.rows, TILE_ROWS);
    job.tiles_across = pieces(job.cols, TILE_COLS);

    // A failure here shows as a failure of the launch.
    (void)cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(memory));
    kernel<<<job.tiles_down * job.tiles_across, THREADS, sizeof(memory), stream_of(q)>>>(job);
    check_launch(q, "a product");
    return true;
}

// Only code that was compiled for Hopper has clusters. Later GPUs have not been measured.
bool pays(const state &gpu, view a, view c)
{
    const int64_t parts = is_complex(c.type) ? 2 : 1;

    return gpu.capability == 90 && gpu.cluster_blocks > 0 && !gpu.portable &&
           a.cols >= parts * tuning::deep_depth &&
           parts * c.rows * c.cols >= tuning::deep_entries && least(c.rows, c.cols) >= TILE_COLS &&
           parts * greatest(greatest(c.rows, c.cols), a.cols) <= INT32_MAX / 2;
}

} // namespace

bool multiply_deep(queue q, view a, view b, view c)
{
    const bool is_real = !is_complex(c.type);
    const span paired = between(0, c.rows - (is_real ? c.rows % 2 : 0));
    const span odd = between(paired.end, c.rows);

    if (!pays(state_of(q.backend), a, c) ||
        !(is_real ? launch<1> : launch<2>)(q, rows(a, paired), b, rows(c, paired)))
        return false;
    if (length(odd) > 0)
        subtract_product(q, rows(a, odd), b, rows(c, odd), PRODUCT_EXACT);
    return true;
}

} // namespace gpu
