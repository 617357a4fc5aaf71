// The fused panel kernel: up to 128 columns in one launch, with one barrier a column.
//
// A thread owns ROWS rows for the whole launch, and holds a strip of WIDTH of their columns in
// registers. Rows are renumbered, not moved, until the end. For each strip:
//
//   eliminate   a column at a time: find the pivot among all blocks, and subtract its row;
//   update      A22 -= L21 U12 for the panel's later columns, each thread its own rows.
//
// After each column the strip shifts left by one register. The pivot column is then always the
// first, so the loop stays rolled and in the instruction cache.
#pragma once

#include "launch.cuh"
#include "panel/arg_max.cuh"

#include <algorithm>

namespace gpu
{

template <class T>
struct register_job {
    T *a;
    int64_t ld;
    int rows, cols;
    int64_t *pivots;
    int64_t offset;
    int64_t *zero_pivot;
    bool pivoting;
    T *upper; // U, column-major, until the rows are in their places
    void *post_office;
};

template <class T, int ROWS, int WIDTH, class Exchange>
class panel_thread
{
  public:
    static constexpr int WARPS = PANEL_THREADS / WARP;

    struct shared_memory {
        Exchange exchange;
        offer<T, WIDTH> offers[2][WARPS];
        candidate pivot[WIDEST_PANEL];
        int destination[WIDEST_PANEL]; // where each of the first rows ends up
        // The strip's pivot rows, from the strip's first column on; padded against bank conflicts.
        alignas(16) T top[WIDEST_PANEL][WIDTH + 16 / sizeof(T)];
    };

    __device__ panel_thread(const register_job<T> &job, shared_memory &shared)
        : job(job), shared(shared), first_row(blockIdx.x * ROWS * PANEL_THREADS + threadIdx.x)
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            position[r] = row(r) < job.rows ? row(r) : NO_ROW;
    }

    __device__ void factor()
    {
        shared.exchange.open();
        for (int begin = 0; begin < job.cols; begin += WIDTH) {
            const int end = min(begin + WIDTH, job.cols);
            const int middle = min(begin + WIDTH / 2, end);

            load(strip, begin);
            make_offer<WIDTH>(begin);
            eliminate<WIDTH>(begin, middle);
            eliminate<WIDTH / 2>(middle, end);
            synchronize(); // pivot rows are about to be read by blocks that do not own them
            if (end == job.cols)
                break;
            solve_pivot_rows(begin);
            update_rest(begin);
        }
        move_rows();
        store_pivots();
    }

  private:
    static constexpr int NO_ROW = -1;

    __device__ int row(int r) const
    {
        return first_row + r * PANEL_THREADS;
    }

    __device__ T &at(int i, int j) const
    {
        return job.a[i + j * job.ld];
    }

    __device__ void synchronize()
    {
        if (gridDim.x == 1)
            __syncthreads();
        else
            shared.exchange.synchronize();
    }

    // p += step, hidden from the compiler, which would rebuild each address from its indices.
    static __device__ void advance(T *&p, int64_t step)
    {
        size_t address = __cvta_generic_to_global(p) + step * sizeof(T);
        asm("" : "+l"(address));
        p = static_cast<T *>(__cvta_global_to_generic(address));
    }

    // Columns j, j + 1, ... of this thread's rows, with zeros past the panel's edges.
    template <int COUNT>
    __device__ void load(T (&values)[ROWS][COUNT], int j) const
    {
        T *column = &at(first_row, j);

#pragma unroll
        for (int c = 0; c < COUNT; c++, advance(column, job.ld))
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                values[r][c] =
                    position[r] != NO_ROW && c < job.cols - j ? column[r * PANEL_THREADS] : T{};
    }

    // The best of this warp's rows for column j goes to shared memory. Every lane prepares to
    // divide by its candidate, which costs nothing while the warp is comparing them.
    template <int LIVE>
    __device__ void make_offer(int j)
    {
        candidate best = candidate::none();
        T value = strip[0][0];
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const real<T> size = job.pivoting ? magnitude(strip[r][0]) : position[r] == j;
            const candidate own = candidate::of(size, position[r], row(r));
            if (position[r] >= j && (r == 0 || own.beats(best))) {
                best = own;
                value = strip[r][0];
            }
        }

        const divisor<T> by = divisor<T>::of_pivot(value);
        if (lane_id() != winning_lane(best))
            return;

        offer<T, WIDTH> &slot = shared.offers[j & 1][warp_id()];
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            if (ROWS == 1 || best.row == row(r))
#pragma unroll
                for (int c = 0; c < LIVE; c++)
                    slot.row[c] = strip[r][c];
        slot.terms = best;
        slot.by = by;
    }

    template <int LIVE>
    __device__ const offer<T, WIDTH> &find_pivot(int j)
    {
        __syncthreads();

        const offer<T, WIDTH> &own = best_offer(shared.offers[j & 1], WARPS);
        return gridDim.x == 1 ? own : shared.exchange.template trade<LIVE>(own, j, job.post_office);
    }

    static __device__ void renumber(int &place, int j, int pivot_place)
    {
        place = place == j ? pivot_place : place == pivot_place ? j : place;
    }

    // Eliminates columns begin to end, while at most LIVE columns of the strip remain.
    template <int LIVE>
    __device__ void eliminate(int begin, int end)
    {
        T *multipliers = &at(first_row, begin);

#pragma unroll 1
        for (int j = begin; j < end; j++) {
            const offer<T, WIDTH> &pivot = find_pivot<LIVE>(j);
            const candidate won = pivot.terms;
            const bool singular = is_zero(pivot.row[0]);
            const T u = pivot.row[threadIdx.x % WIDTH];
            T multiplier[ROWS];

#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                renumber(position[r], j, won.position);
                multiplier[r] = pivot.by.divide(strip[r][0]);
            }
#pragma unroll
            for (int c = 1; c < LIVE; c++)
#pragma unroll
                for (int r = 0; r < ROWS; r++)
                    strip[r][c - 1] = minus_product(strip[r][c], multiplier[r], pivot.row[c]);
            make_offer<LIVE>(j + 1); // unused at the end of the strip

            renumber(destination, j, won.position);
            if (singular && first_zero == 0)
                first_zero = j + 1;
            if (threadIdx.x == 0)
                shared.pivot[j] = won;
            if (blockIdx.x == 0 && threadIdx.x < WIDTH - (j & (WIDTH - 1)))
                upper(j, j + threadIdx.x) = u;
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (position[r] > j)
                    multipliers[r * PANEL_THREADS] = multiplier[r];
            advance(multipliers, job.ld);
        }
    }

    __device__ T &upper(int i, int j) const
    {
        return job.upper[i + j * WIDEST_PANEL];
    }

    // top <- [L11, L11^-1 A12]. A thread takes one column of A12.
    __device__ void solve_pivot_rows(int begin)
    {
        constexpr int STEP = PANEL_THREADS / WIDTH;
        const int cols = job.cols - begin;
        const int k = threadIdx.x % WIDTH;
        T *entry = &at(shared.pivot[begin + k].row, begin + threadIdx.x / WIDTH);
        T gathered[WIDEST_PANEL / STEP];

#pragma unroll
        for (int i = 0; i < WIDEST_PANEL / STEP; i++, advance(entry, STEP * job.ld))
            gathered[i] = threadIdx.x / WIDTH + i * STEP < cols ? *entry : T{};
#pragma unroll
        for (int i = 0; i < WIDEST_PANEL / STEP; i++)
            shared.top[threadIdx.x / WIDTH + i * STEP][k] = gathered[i];
        __syncthreads();

        if (WIDTH + threadIdx.x < cols)
            substitute(shared.top[WIDTH + threadIdx.x]);
        __syncthreads();

        // Every block has all of U12, so they share the work of keeping it.
        for (int c = WIDTH + blockIdx.x * STEP + threadIdx.x / WIDTH; c < cols;
             c += gridDim.x * STEP)
            upper(begin + k, begin + c) = shared.top[c][k];
    }

    __device__ void substitute(T *column) const
    {
        T x[WIDTH];

#pragma unroll
        for (int k = 0; k < WIDTH; k++)
            x[k] = column[k];
#pragma unroll
        for (int k = 0; k < WIDTH; k++)
#pragma unroll
            for (int i = k + 1; i < WIDTH; i++)
                x[i] = minus_product(x[i], shared.top[k][i], x[k]);
#pragma unroll
        for (int k = 0; k < WIDTH; k++)
            column[k] = x[k];
    }

    // A22 -= L21 U12, a few columns at a time, with the next few already on their way.
    __device__ void update_rest(int begin)
    {
        constexpr int HELD = sizeof(T) <= 8 ? 8 : 4;
        constexpr int CHUNK = HELD > ROWS ? HELD / ROWS : 1;
        const int end = begin + WIDTH;
        T coming[ROWS][CHUNK];
        T *results = &at(first_row, end);

        load(strip, begin); // now the multipliers
        load(coming, end);
#pragma unroll 1
        for (int j = end; j < job.cols; j += CHUNK) {
            T sum[ROWS][CHUNK];
            memcpy(sum, coming, sizeof sum);
            load(coming, j + CHUNK);
#pragma unroll
            for (int k = 0; k < WIDTH; k++)
#pragma unroll
                for (int c = 0; c < CHUNK; c++)
#pragma unroll
                    for (int r = 0; r < ROWS; r++)
                        sum[r][c] =
                            minus_product(sum[r][c], strip[r][k], shared.top[j - begin + c][k]);
#pragma unroll
            for (int c = 0; c < CHUNK; c++, advance(results, job.ld))
#pragma unroll
                for (int r = 0; r < ROWS; r++)
                    if (position[r] >= end && j + c < job.cols)
                        results[r * PANEL_THREADS] = sum[r][c];
        }
    }

    // Pivot rows go to the top, and the rows that were there into the gaps. A warp takes a column.
    __device__ void move_rows()
    {
        constexpr int BANDS = WIDEST_PANEL / WARP;

        if (threadIdx.x < job.cols)
            shared.destination[threadIdx.x] = destination;
        __syncthreads();
        for (int j = blockIdx.x * WARPS + warp_id(); j < job.cols; j += gridDim.x * WARPS) {
            T rising[BANDS];
            T sinking[BANDS];
#pragma unroll
            for (int band = 0; band < BANDS; band++) {
                const int k = band * WARP + lane_id();
                if (k < job.cols) {
                    rising[band] = k <= j ? upper(k, j) : at(shared.pivot[k].row, j);
                    sinking[band] = at(k, j);
                }
            }
            __syncwarp();
#pragma unroll
            for (int band = 0; band < BANDS; band++) {
                const int k = band * WARP + lane_id();
                if (k < job.cols) {
                    at(k, j) = rising[band];
                    if (shared.destination[k] >= job.cols)
                        at(shared.destination[k], j) = sinking[band];
                }
            }
        }
    }

    __device__ void store_pivots() const
    {
        if (blockIdx.x != 0)
            return;
        if (threadIdx.x < job.cols)
            job.pivots[threadIdx.x] = job.offset + shared.pivot[threadIdx.x].position + 1;
        if (threadIdx.x == 0 && first_zero != 0 && *job.zero_pivot == 0)
            *job.zero_pivot = job.offset + first_zero;
    }

    const register_job<T> &job;
    shared_memory &shared;
    const int first_row;
    T strip[ROWS][WIDTH];
    int position[ROWS];            // a row is a pivot once this is at most the present column
    int destination = threadIdx.x; // the position of that row, which every block follows
    int first_zero = 0;
};

// Wider strips make each column dearer, narrower ones the updates. One takes at most half of a
// thread's registers.
template <class T, int ROWS>
constexpr int STRIP_WIDTH = std::min(sizeof(T) == 4 ? 32 : 16, 512 / (ROWS * int{sizeof(T)}));

template <class T, int ROWS, template <class, int> class Exchange>
using panel_thread_of =
    panel_thread<T, ROWS, STRIP_WIDTH<T, ROWS>, Exchange<T, STRIP_WIDTH<T, ROWS>>>;

template <class T, class Thread>
__global__ void __launch_bounds__(PANEL_THREADS, 1)
    factor_in_registers(const __grid_constant__ register_job<T> job)
{
    extern __shared__ uint4 memory[];
    uint32_t address = shared_address(memory);

    // Or the address is rebuilt from a slow special register several times in each column.
    asm volatile("" : "+r"(address));
    Thread(job, *static_cast<typename Thread::shared_memory *>(__cvta_shared_to_generic(address)))
        .factor();
}

// The launch of a kernel as one cluster, or as a cooperative grid.
class panel_launch
{
  public:
    template <class Kernel>
    panel_launch(Kernel kernel, size_t shared_bytes, int blocks, bool cluster, cudaStream_t stream)
    {
        attribute.id =
            cluster ? cudaLaunchAttributeClusterDimension : cudaLaunchAttributeCooperative;
        if (cluster)
            attribute.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
        else
            attribute.val.cooperative = 1;
        config = {dim3(blocks), dim3(PANEL_THREADS), shared_bytes, stream, &attribute, 1};

        // A failure here shows as a failure of the launch.
        (void)cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   shared_bytes);
        if (cluster)
            (void)cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    }
    panel_launch(const panel_launch &) = delete;

    cudaLaunchConfig_t config{};

  private:
    cudaLaunchAttribute attribute{};
};

template <class T, class Thread>
void launch_in_registers(queue q, const register_job<T> &job, panel_shape shape)
{
    const auto kernel = factor_in_registers<T, Thread>;
    const panel_launch launch(kernel, sizeof(typename Thread::shared_memory), shape.blocks,
                              shape.cluster, stream_of(q));

    check(q.backend, cudaLaunchKernelEx(&launch.config, kernel, job), "the panel kernel");
}

template <class T, int ROWS = 1>
void factor_as(queue q, const panel_job &job, panel_shape shape)
{
    if constexpr (ROWS < (sizeof(T) == 4 ? 8 : 4))
        if (shape.rows_per_thread > ROWS)
            return factor_as<T, 2 * ROWS>(q, job, shape);

    using mailbox = typename grid_exchange<T, STRIP_WIDTH<T, ROWS>>::mailbox;
    const register_job<T> typed = {
        static_cast<T *>(job.a.data),
        leading_dimension(job.a),
        static_cast<int>(job.a.rows),
        static_cast<int>(job.a.cols),
        job.pivots,
        job.offset,
        job.zero_pivot,
        job.pivoting,
        static_cast<T *>(
            reserve_scratch(q, SCRATCH_UPPER, WIDEST_PANEL * WIDEST_PANEL * sizeof(T))),
        shape.cluster ? nullptr
                      : zeroed_scratch(q, SCRATCH_MAILBOX, 2 * shape.blocks * sizeof(mailbox))};

    if (q.backend->status != STRIA_OK)
        return;
    if (shape.cluster)
        launch_in_registers<T, panel_thread_of<T, ROWS, cluster_exchange>>(q, typed, shape);
    else
        launch_in_registers<T, panel_thread_of<T, ROWS, grid_exchange>>(q, typed, shape);
}

} // namespace gpu
