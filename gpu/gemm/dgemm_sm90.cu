// C <- C - A B on the FP64 tensor cores, for all of C (GEMM) or one triangle (SYRK).
//
// A long product holds an H100 at its power limit, so its rate is set by the energy of each
// operation. cuBLAS is the faster in a burst. This kernel reads its operands less often and takes
// the widest instruction, and so keeps a higher clock.
//
// A block holds a tile of C, and a warp an eighth of that in registers. The copy engine brings A
// and B, a step of 16 doubles of B's columns at a time, through a ring of stages in shared memory.
// Lengths count doubles, so a complex matrix has twice its rows.
#include "gemm/dgemm_sm90.h"

#include "barrier.cuh"
#include "gemm/blas.h"
#include "gemm/copy_engine.cuh"
#include "gemm/tuning.h"
#include "operations.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int WARPS = 8, THREADS = WARPS * WARP;
constexpr int STAGES = 6;

// What a kernel is compiled for. A SYRK changes only one triangle of C, which need not be aligned.
template <int PARTS_, int TILE_, bool A_BY_ROWS_, bool B_BY_ROWS_, bool IS_SYRK_>
struct product_form {
    static constexpr int PARTS = PARTS_, TILE = TILE_;
    static constexpr bool A_BY_ROWS = A_BY_ROWS_, B_BY_ROWS = B_BY_ROWS_;
    static constexpr bool IS_SYRK = IS_SYRK_, IS_UPPER = IS_SYRK && A_BY_ROWS;
    static constexpr int DEPTH = LINE / PARTS; // columns of A in a step
    static constexpr int STRIP_TILES = 1024 / TILE / PARTS;
};

template <int PARTS>
using gemm_form = product_form<PARTS, 128, false, false, false>;

using by_vectors_form = product_form<1, 128, true, false, false>;

// The lower triangle, from a column-major A; or the upper, from a row-major one.
template <int TILE, bool UPPER>
using syrk_form = product_form<1, TILE, UPPER, !UPPER, true>;

struct deep_job {
    CUtensorMap a, b;
    double *c;
    int64_t ld;
    int rows, cols, steps;
    int tiles_down, tiles_across; // of C^T, for an upper triangle
    bool is_aligned;              // C
    diagonals changed;            // by vectors
    int row_shift;                // there, from a row of doubles to one of entries
    const int *unless;
};

// Lines that run along a side of C come in bands of DEPTH. Those that run along the inner dimension
// are one for each row, or column, of the tile.
template <class Form>
struct ring {
    struct alignas(1024) stage {
        double a[Form::TILE / Form::PARTS][LINE];
        double b[Form::TILE][LINE];
    } stages[STAGES];
    uint64_t filled[STAGES], emptied[STAGES];
};

// Blocks go down a strip of columns, whose part of B stays in the second-level cache. In a SYRK a
// strip starts at the diagonal.
template <class Form>
__host__ __device__ int tiles_in_strip(const deep_job &job, int strip)
{
    const int left = job.tiles_across - strip;

    return (left < Form::STRIP_TILES ? left : Form::STRIP_TILES) *
           (job.tiles_down - (Form::IS_SYRK ? strip : 0));
}

#if __CUDA_ARCH__ >= 900

constexpr int WARPS_DOWN = 2;
constexpr int AHEAD = STAGES - 2; // so that a stage is long free when it is refilled
constexpr int HINT_STEPS = 8;     // before the end, when C is sent for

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
template <class Form>
class deep_thread
{
  public:
    using memory = ring<Form>;
    static constexpr int PARTS = Form::PARTS, TILE = Form::TILE;

    // A warp's part: bands of 16 rows by groups of 8 columns.
    static constexpr int BANDS = TILE / WARPS_DOWN / LINE, GROUPS = TILE / (WARPS / WARPS_DOWN) / 8;

    __device__ deep_thread(const deep_job &job, memory &shared) : job(job), shared(shared)
    {
        int strip = 0;
        int tile = blockIdx.x;

        for (; tile >= tiles_in_strip<Form>(job, strip); strip += Form::STRIP_TILES)
            tile -= tiles_in_strip<Form>(job, strip);

        const int width = min(Form::STRIP_TILES, job.tiles_across - strip);
        const int down = (tile / width + (Form::IS_SYRK ? strip : 0)) * TILE;
        const int across = (strip + tile % width) * TILE;
        first_row = Form::IS_UPPER ? across : down;
        first_col = Form::IS_UPPER ? down : across;
    }

    __device__ void run()
    {
        if (!is_changed(first_row + TILE - 1, first_col) &&
            !is_changed(first_row, first_col + TILE - 1))
            return;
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

            // An arrival does not wait for reads that are under way, and another block's traffic
            // can hold those up until the stage is refilled. The last step's are done, as it used
            // them.
            if (step > 0 && lane_id() == 0)
                arrive(shared_address(&shared.emptied[(step - 1) % STAGES]));
            fetch(step + AHEAD);
            if (step + HINT_STEPS == job.steps)
                send_for_c();
            wait_for_round(shared_address(&shared.filled[s]), step / STAGES);
            multiply(shared.stages[s]);
            __syncwarp();
        }
        if (!Form::A_BY_ROWS && (!Form::IS_SYRK || is_plain_tile()))
            subtract_pairs();
        else
            subtract_entries();
    }

  private:
    __device__ bool is_changed(int row, int col) const
    {
        if constexpr (Form::IS_SYRK)
            return Form::IS_UPPER ? row <= col : row >= col;
        else
            return !Form::A_BY_ROWS || job.changed.meets(row >> job.row_shift, col);
    }

    // Whether all of the tile is changed, and may be moved in pairs.
    __device__ bool is_plain_tile() const
    {
        return job.is_aligned && first_row != first_col && first_row + TILE <= job.rows;
    }

    template <bool IN_BANDS>
    static __device__ void fetch_operand(const double (*to)[LINE], const CUtensorMap &from,
                                         int first, unsigned step, uint32_t filled)
    {
        if constexpr (IN_BANDS) {
#pragma unroll
            for (int band = 0; band < TILE / LINE; band++)
                fetch_block(to[band * Form::DEPTH], from, first + band * LINE, step * Form::DEPTH,
                            filled);
        } else {
            fetch_block(to, from, step * LINE, first, filled);
        }
    }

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
            fetch_operand<!Form::A_BY_ROWS>(to.a, job.a, first_row, step, filled);
            fetch_operand<Form::B_BY_ROWS>(to.b, job.b, first_col, step, filled);
        }
        __syncwarp();
    }

    __device__ void send_for_c() const
    {
        const int col = first_col + threadIdx.x;
        const int pairs = min(TILE, job.rows - first_row) / 2;

        if (threadIdx.x < TILE && col < job.cols && pairs > 0 &&
            (Form::IS_SYRK || Form::A_BY_ROWS ? is_plain_tile() : true))
            asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(job.c + first_row +
                                                                            col * job.ld),
                         "r"(pairs * int{sizeof(double2)}));
    }

    // Of eight lines along the inner dimension, the one that a slot takes.
    static __device__ int line_of(int slot)
    {
        return PARTS == 1 ? slot / 2 + slot % 2 * 4 : slot;
    }

    // The column of the tile that the instruction takes for column `slot` of a group.
    __device__ int column_of(int group, int slot) const
    {
        return warp / WARPS_DOWN * GROUPS * 8 + (Form::B_BY_ROWS
                                                     ? group / 2 * LINE + 2 * slot + group % 2
                                                     : group * 8 + line_of(slot));
    }

    __device__ int band_of(int band) const
    {
        return warp % WARPS_DOWN * BANDS + band;
    }

    // The first or the second of this lane's rows in a band.
    __device__ int row_of(int band, int which) const
    {
        return band_of(band) * LINE + (Form::A_BY_ROWS ? 8 * which + line_of(g) : 2 * g + which);
    }

    // This lane's four terms of two neighbours in a band.
    __device__ void load_from_band(const double (*lines)[LINE], double2 (&x)[4]) const
    {
#pragma unroll
        for (unsigned half = 0; half < 2; half++) {
            if constexpr (PARTS == 1) {
                x[2 * half] = pair_at(lines + 8 * half, 2 * t, g);
                x[2 * half + 1] = pair_at(lines + 8 * half, 2 * t + 1, g);
            } else {
                x[2 * half] = pair_at(lines, 2 * t + half, g);
                x[2 * half + 1] = times_i(x[2 * half]);
            }
        }
    }

    // The same terms of its one line of eight.
    __device__ void load_from_line(const double (*lines)[LINE], double2 (&x)[2]) const
    {
#pragma unroll
        for (unsigned half = 0; half < 2; half++)
            x[half] = pair_at(lines, line_of(g), PARTS == 1 ? t + 4 * half : 2 * t + half);
    }

    __device__ void load_a(const double (*lines)[LINE], double2 (&a)[4]) const
    {
        if constexpr (Form::A_BY_ROWS) {
            double2 x[2][2];

            load_from_line(lines, x[0]);
            load_from_line(lines + 8, x[1]);
#pragma unroll
            for (int half = 0; half < 2; half++) {
                a[2 * half] = {x[0][half].x, x[1][half].x};
                a[2 * half + 1] = {x[0][half].y, x[1][half].y};
            }
        } else {
            load_from_band(lines, a);
        }
    }

    // Two groups.
    __device__ void load_b(const double (*lines)[LINE], double2 (*b)[2]) const
    {
        if constexpr (Form::B_BY_ROWS) {
            double2 x[4];

            load_from_band(lines, x);
#pragma unroll
            for (int half = 0; half < 2; half++) {
                b[0][half] = {x[2 * half].x, x[2 * half + 1].x};
                b[1][half] = {x[2 * half].y, x[2 * half + 1].y};
            }
        } else {
            load_from_line(lines, b[0]);
            load_from_line(lines + 8, b[1]);
        }
    }

    __device__ void multiply(const typename memory::stage &from)
    {
        double2 b[GROUPS][2];

#pragma unroll
        for (int group = 0; group < GROUPS; group += 2)
            load_b(&from.b[column_of(group, 0)], &b[group]);
#pragma unroll
        for (int band = 0; band < BANDS; band++) {
            double2 a[4];

            load_a(&from.a[band_of(band) * Form::DEPTH], a);
#pragma unroll
            for (int group = 0; group < GROUPS; group++)
                multiply_add(sums[band][group], a, b[group]);
        }
    }

    // A lane has two columns of each group. All of a group is read before any of it is written, so
    // that the reads overlap.
    __device__ void subtract_pairs() const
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

    __device__ void subtract_entries() const
    {
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            double held[BANDS][4];
            const auto for_each_entry = [&](auto visit) {
#pragma unroll
                for (int e = 0; e < 4 * BANDS; e++) {
                    const int row = first_row + row_of(e / 4, e % 4 / 2);
                    const int col = first_col + column_of(group, 2 * t + e % 2);
                    if (row < job.rows && col < job.cols && is_changed(row, col))
                        visit(held[e / 4][e % 4], sums[e / 4][group][e % 4],
                              job.c + row + col * job.ld);
                }
            };

            for_each_entry([](double &old, double, double *c) { old = __ldcs(c); });
            for_each_entry([](double &old, double sum, double *c) { __stcs(c, old - sum); });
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

template <class Form>
__global__ void __launch_bounds__(THREADS, 128 / Form::TILE)
    multiply_tiles(const __grid_constant__ deep_job job)
{
#if __CUDA_ARCH__ >= 900
    extern __shared__ __align__(1024) uint4 memory[];

    if (job.unless == nullptr || *job.unless == 0)
        deep_thread<Form>(job, *reinterpret_cast<ring<Form> *>(memory)).run();
#endif
}

// C is column-major.
template <class Form>
bool launch(queue q, view a, view b, view c, deep_job job = {})
{
    constexpr int bytes = sizeof(ring<Form>);
    const auto kernel = multiply_tiles<Form>;
    const int parts = is_complex(c.type) ? 2 : 1;
    int tiles = 0;

    if (!describe(&job.a, Form::A_BY_ROWS ? transposed(a) : a,
                  Form::A_BY_ROWS ? Form::TILE : Form::DEPTH) ||
        !describe(&job.b, Form::B_BY_ROWS ? transposed(b) : b,
                  Form::B_BY_ROWS ? Form::DEPTH : Form::TILE))
        return false;
    job.c = static_cast<double *>(c.data);
    job.ld = parts * leading_dimension(c);
    job.rows = parts * c.rows;
    job.cols = c.cols;
    job.steps = pieces(a.cols, Form::DEPTH);
    job.tiles_down = pieces(Form::IS_UPPER ? job.cols : job.rows, Form::TILE);
    job.tiles_across = pieces(Form::IS_UPPER ? job.rows : job.cols, Form::TILE);
    job.is_aligned = is_aligned(c);
    job.row_shift = parts - 1;
    for (int strip = 0; strip < job.tiles_across; strip += Form::STRIP_TILES)
        tiles += tiles_in_strip<Form>(job, strip);

    // A failure here shows as a failure of the launch.
    (void)cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    kernel<<<tiles, THREADS, bytes, stream_of(q)>>>(job);
    check_launch(q, "a product");
    return true;
}

// Only code that was compiled for Hopper has clusters. Later GPUs have not been measured.
bool can_run(const state &gpu, view a, view c)
{
    return gpu.capability == 90 && gpu.cluster_blocks > 0 && !gpu.portable &&
           greatest(greatest(c.rows, c.cols), a.cols) <= INT32_MAX / 4;
}

bool pays(const state &gpu, view a, view c)
{
    const int64_t parts = is_complex(c.type) ? 2 : 1;

    return can_run(gpu, a, c) && a.cols >= parts * tuning::dgemm_sm90_depth &&
           parts * c.rows * c.cols >= tuning::dgemm_sm90_entries &&
           least(c.rows, c.cols) >= gemm_form<1>::TILE;
}

// A has C's order. If that is by rows, C^T <- C^T - A1 A^T in its upper triangle.
template <int TILE>
bool launch_syrk(queue q, view a, view c)
{
    const view a1 = rows(a, between(0, c.cols));

    return is_column_major(c) ? launch<syrk_form<TILE, false>>(q, a, transposed(a1), c)
                              : launch<syrk_form<TILE, true>>(q, a1, transposed(a), transposed(c));
}

} // namespace

bool dsyrk_sm90(queue q, view a, view c)
{
    const state &gpu = state_of(q.backend);

    if (c.type != STRIA_DOUBLE || !can_run(gpu, a, c) || least(a.cols, c.cols) < LINE ||
        a.cols > tuning::dsyrk_sm90_depth_per_row * c.rows)
        return false;

    const bool needs_copy = is_column_major(a) != is_column_major(c) || !is_aligned(a);
    if (needs_copy && gpu.budget != 0)
        return false;
    if (needs_copy)
        a = is_column_major(c)
                ? copy_to_scratch(q, SCRATCH_PANEL, a, false)
                : transposed(copy_to_scratch(q, SCRATCH_PANEL, transposed(a), false));
    if (a.data == nullptr)
        return true;

    const int64_t large_tiles = pieces(c.cols, 128) * pieces(c.rows - c.cols / 2, 128);
    return large_tiles >= tuning::dsyrk_large_tiles_per_multiprocessor * gpu.multiprocessors &&
                   a.cols >= tuning::dsyrk_large_tiles_depth
               ? launch_syrk<128>(q, a, c)
               : launch_syrk<64>(q, a, c);
}

bool dgemm_sm90(queue q, view a, view b, view c, const int *unless)
{
    const bool is_real = !is_complex(c.type);
    const span paired = between(0, c.rows - (is_real ? c.rows % 2 : 0));
    const span odd = between(paired.end, c.rows);
    const state &gpu = state_of(q.backend);
    deep_job job{};

    job.unless = unless;
    if (!(unless != nullptr ? can_run(gpu, a, c) && length(odd) == 0 : pays(gpu, a, c)) ||
        !(is_real ? launch<gemm_form<1>> : launch<gemm_form<2>>)(q, rows(a, paired), b,
                                                                 rows(c, paired), job))
        return false;
    if (length(odd) > 0)
        gemm(q, rows(a, odd), b, rows(c, odd), {});
    return true;
}

bool dgemm_by_vectors_sm90(queue q, view a, view b, view c, diagonals changed, const int *unless)
{
    deep_job job{};

    job.changed = changed;
    job.unless = unless;
    return can_run(state_of(q.backend), a, c) && launch<by_vectors_form>(q, a, b, c, job);
}

} // namespace gpu
