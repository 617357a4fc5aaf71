// Items of up to 512 rows: a block takes one at a time, in panels of W columns.
//
// For a panel, which is in shared memory, a thread holds a row. For the update that follows it
// holds a column: W entries of U in registers, while the rest streams past. The working matrix is
// row-major, in shared memory if there is room, and its rows never move: origins[i] is the one at
// position i.
#pragma once

#include "batched/block_plan.h"
#include "batched/rows.cuh"

namespace gpu::batched
{

template <int W, class T>
struct block_group {
    static constexpr int PITCH = W + 16 / sizeof(T);

    int rank;
    pivot_candidate *candidates; // each warp's strongest
    T *row;                      // this thread's, in the panel

    struct pivot_row {
        T *stored;
        int position;

        __device__ T entry(T /*mine*/, int j) const
        {
            return aligned_entry(stored, j);
        }
    };

    template <int S>
    __device__ pivot_row share_pivot(pivot_candidate mine, const T (&a)[W]) const
    {
        if (lane_id() == max(strongest_lane<WARP>(mine), 0))
            candidates[warp_id()] = mine;
        __syncthreads();

        const pivot_candidate offered =
            lane_id() * WARP < blockDim.x ? candidates[lane_id()] : pivot_candidate{};
        const int warp = strongest_lane<WARP>(offered);
        const int winner = __shfl_sync(ALL_LANES, offered.thread, warp);
        if (rank == winner) {
#pragma unroll
            for (int j = S / RUN * RUN; j < W; j++)
                aligned_entry(row, j) = a[j];
        }
        __syncthreads();
        return {row + (winner - rank) * PITCH, __shfl_sync(ALL_LANES, offered.position, warp)};
    }

    // Factors the `width` columns of the panel that starts at column `first`.
    __device__ void factor(int first, int width, bool pivoting, row_state &me) const
    {
        T a[W];

#pragma unroll
        for (int j = 0; j < W; j++)
            a[j] = aligned_entry(row, j);
        eliminate(*this, a, first, 0, width, pivoting, me);
        __syncthreads(); // the last pivot row has been read
#pragma unroll
        for (int j = 0; j < W; j++)
            aligned_entry(row, j) = a[j];
    }
};

template <int W, class T>
struct block_solver {
    static constexpr int PITCH = block_group<W, T>::PITCH;
    static constexpr int RHS = rhs_at_once(sizeof(T));

    T *panel;     // a row for each thread
    T *known;     // the unknowns of one diagonal block
    int *origins; // one for each thread
    pivot_candidate *candidates;
    int n, rank;
    bool in_order;             // the factors are the caller's, whose rows have moved
    bool transposed;           // and they are read so
    bool columns_move = false; // `origins` orders the columns: the tile is read as its transpose

    __device__ int row_at(int position) const
    {
        return in_order ? position : origins[position];
    }

    __device__ int column_at(int position) const
    {
        return columns_move ? origins[position] : position;
    }

    // Copies the rows at positions `top` to `bottom` of the panel that starts at column `first`.
    __device__ void load_panel(item<T> a, int first, int top, int bottom) const
    {
        constexpr int IN_FLIGHT = 8;
        const bool across = a.runs_across();
        const int down = across ? blockDim.x / W : 0;
        const int right = across ? 0 : 1;
        const int width = min(W, n - first);

        __syncthreads(); // the last panel is finished with
        for (int i = top + (across ? rank / W : rank), j = across ? rank % W : 0;
             i < bottom && j < width; i += IN_FLIGHT * down, j += IN_FLIGHT * right) {
            T entries[IN_FLIGHT];
#pragma unroll
            for (int s = 0; s < IN_FLIGHT; s++)
                entries[s] = a(row_at(min(i + s * down, bottom - 1)),
                               column_at(first + min(j + s * right, width - 1)));
#pragma unroll
            for (int s = 0; s < IN_FLIGHT; s++)
                if (i + s * down < bottom && j + s * right < width)
                    panel[row_at(i + s * down) * PITCH + j + s * right] = entries[s];
        }
        __syncthreads();
    }

    __device__ void store_panel(item<T> tile, int first) const
    {
        const int j = rank % W;

#pragma unroll 4
        for (int i = first + rank / W; i < n && first + j < n; i += blockDim.x / W)
            tile(origins[i], first + j) = panel[origins[i] * PITCH + j];
    }

    // For column j: A12 <- L11^-1 A12, then A22 <- A22 - L21 A12.
    __device__ void update_column(item<T> from, item<T> to, int first, int j) const
    {
        T u[W];

#pragma unroll
        for (int k = 0; k < W; k++)
            u[k] = from(origins[first + k], j);
#pragma unroll
        for (int k = 0; k < W; k++) {
            const int row = origins[first + k];
#pragma unroll
            for (int m = 0; m < k; m++)
                u[k] = minus_product(u[k], aligned_entry(panel + row * PITCH, m), u[m]);
            to(row, j) = u[k];
        }
        subtract_products(from, to, first + W, j, u);
    }

    __device__ void subtract_products(item<T> from, item<T> to, int top, int j,
                                      const T (&u)[W]) const
    {
        constexpr int ROWS = sizeof(T) == 16 ? 2 : 4;
        constexpr int AHEAD = 16;
        T next[ROWS];

#pragma unroll
        for (int s = 0; s < ROWS; s++)
            next[s] = from(origins[min(top + s, n - 1)], j);
#pragma unroll 1
        for (int i = top; i < n; i += ROWS) {
            T c[ROWS];
            int rows[ROWS];
#pragma unroll
            for (int s = 0; s < ROWS; s++) {
                c[s] = next[s];
                rows[s] = origins[min(i + s, n - 1)];
                next[s] = from(origins[min(i + ROWS + s, n - 1)], j);
            }
            prefetch(&from(origins[min(i + AHEAD + rank % ROWS, n - 1)], j));
#pragma unroll
            for (int m = 0; m < W; m++)
#pragma unroll
                for (int s = 0; s < ROWS; s++)
                    c[s] = minus_product(c[s], aligned_entry(panel + rows[s] * PITCH, m), u[m]);
#pragma unroll
            for (int s = 0; s < ROWS; s++)
                if (i + s < n)
                    to(rows[s], j) = c[s];
        }
    }

    // The first step reads `a`, and the others what it left in the tile.
    __device__ void factor(item<T> a, item<T> tile, bool pivoting, row_state &me) const
    {
        for (int first = 0; first < n; first += W, a = tile) {
            load_panel(a, first, first, n);
            block_group<W, T>{rank, candidates, panel + rank * PITCH}.factor(
                first, min(W, n - first), pivoting, me);
            if (me.position >= first)
                origins[me.position] = rank;
            __syncthreads();
            store_panel(tile, first);
            if (first + W + rank < n)
                update_column(a, tile, first, first + W + rank);
        }
        __syncthreads();
    }

    // One panel's part of a substitution. A thread has the row at its own position.
    template <bool UPPER, int R>
    __device__ void substitute_panel(item<T> lu, int first, T (&x)[R], divisor<T> by) const
    {
        const int width = min(W, n - first);
        const diagonal_block<T> block{panel + row_at(rank) * PITCH, rank - first, width, width,
                                      first % WARP};

        load_panel(lu, first, UPPER ? 0 : first, UPPER ? first + width : n);
        if (warp_id() == first / WARP) {
            block.template substitute<UPPER>(x, by, transposed);
#pragma unroll
            for (int c = 0; c < R; c++)
                if (0 <= block.index && block.index < width)
                    known[block.index * R + c] = x[c];
        }
        __syncthreads();
        if (UPPER ? rank >= first : rank < first + width || rank >= n)
            return;
#pragma unroll 4
        for (int step = 0; step < width; step++) {
            const int k = UPPER ? width - 1 - step : step;
#pragma unroll
            for (int c = 0; c < R; c++)
                x[c] = minus_product(x[c], block.row[k], known[k * R + c]);
        }
    }

    template <int R>
    __device__ void substitute(item<T> lu, T (&x)[R], divisor<T> by) const
    {
        for (int first = 0; first < n; first += W)
            substitute_panel<false>(lu, first, x, by);
        for (int first = (n - 1) / W * W; first >= 0; first -= W)
            substitute_panel<true>(lu, first, x, by);
    }

    // Combines the x of all threads. Zero must be neutral.
    template <class R, class Combine>
    __device__ R reduce(R x, Combine combine) const
    {
        R *of_warp = reinterpret_cast<R *>(candidates);

        x = reduce_lanes<WARP>(x, combine);
        __syncthreads();
        if (lane_id() == 0)
            of_warp[warp_id()] = x;
        __syncthreads();
        return reduce_lanes<WARP>(lane_id() * WARP < blockDim.x ? of_warp[lane_id()] : 0, combine);
    }

    __device__ unsigned largest(unsigned x) const
    {
        return reduce(x, [](unsigned a, unsigned b) { return max(a, b); });
    }

    // The block's own factors as certify() sees them: a thread has the row at its own position.
    struct own_factors {
        const block_solver &solver;
        item<T> tile;
        divisor<T> by;

        __device__ T operator()(int i, int j) const
        {
            return tile(solver.origins[i], j);
        }

        __device__ bool has_row(int /*r*/) const
        {
            return solver.rank < solver.n;
        }

        __device__ int origin_of(int /*r*/) const
        {
            return solver.origins[solver.rank];
        }

        __device__ void solve(T (&x)[2]) const
        {
            block_solver plain = solver;

            plain.in_order = plain.transposed = false;
            plain.substitute(tile, x, by);
        }

        __device__ void solve_transposed(T (&x)[1]) const
        {
            block_solver turned = solver;

            turned.in_order = turned.transposed = turned.columns_move = true;
            turned.substitute(tile.transposed(), x, by);
        }

        template <class Combine>
        __device__ real<T> reduce(real<T> x, Combine combine) const
        {
            return solver.reduce(x, combine);
        }

        static __device__ bool anywhere(bool condition)
        {
            return condition;
        }

        __device__ item<T> share(const T (&x)[1], T (&)[1]) const
        {
            __syncthreads();
            solver.panel[solver.rank] = x[0];
            __syncthreads();
            return {solver.panel, 1, 1};
        }
    };

    __device__ void run(const batched_job &job, int64_t t, item<T> tile) const
    {
        const item<T> a = operand_at<T>(job, t, n);
        const item<T> lu = job.factored ? a : tile;
        int32_t *pivots = job.pivots != nullptr ? job.pivots + t * job.a.rows : nullptr;
        row_state me = {rank < n ? rank : -1, 0};
        const real<T> column_norm = job.checks.growth && rank < n ? column_sum<T>(a, rank, n) : 0;

        if (job.factored)
            me.position = follow_exchanges(pivots, n, me.position);
        origins[rank < n ? me.position : rank] = rank;
        if (job.factored)
            __syncthreads();
        else
            factor(a, tile, job.pivoting, me);

        if (!job.factored && pivots != nullptr && rank < n)
            pivots[rank] = me.pivot;
        if (is_given(&job.lu)) {
            const item<T> out = item_at<T>(job.lu, t, n);
            for_each_entry(n, rank, out.runs_across(),
                           [&](int i, int j) { out(i, j) = tile(origins[i], j); });
        }

        const T pivot = rank < n ? lu(row_at(rank), rank) : from_parts<T>(1, 0);
        const divisor<T> by = divisor<T>::of_pivot(pivot);
        certificate<T> found{};
        if (job.checks.growth) {
            const own_factors own{*this, tile, by};
            const real<T> growth = rank < n ? growth_at<T>(own, rank, n, job.pivoting) : 0;
            found = certify_rows<T>(own, job, t, n, column_norm, growth);
        }

        const right_hand_sides<T> rhs{
            job, t, n, rank, origins[rank], largest(trouble_with(pivot, rank)), found.limit};
        const unsigned trouble = largest(rhs.template solve<RHS>(n, [&](auto &x) {
            if (found.has_answer) {
                x[0] = found.answer;
                __syncthreads();
            } else {
                substitute(lu, x, by);
            }
        }));
        int32_t info = info_for(trouble);
        if (job.det.values != nullptr) {
            panel[rank] = negated_if(me.pivot != rank + 1, pivot);
            __syncthreads();
            if (rank == 0)
                info = multiply_pivots(job.det, t, panel, 1, n, info);
        }
        if (job.info != nullptr && rank == 0)
            job.info[t] = info != 0 ? info : found.info;
    }
};

template <int W, class T>
__global__ void __launch_bounds__(tuning::most_block_threads)
    solve_in_blocks(const __grid_constant__ batched_job job, size_class sizes, block_plan plan,
                    T *scratch)
{
    extern __shared__ __align__(16) unsigned char workspace[];
    __shared__ pivot_candidate candidates[tuning::most_block_threads / WARP];
    T *tile = plan.tile_shared ? reinterpret_cast<T *>(workspace + plan.tile_at)
                               : scratch + int64_t{blockIdx.x} * sizes.upto * plan.pitch;

    for (int64_t t = blockIdx.x; t < job.a.count; t += gridDim.x) {
        const int64_t n = size_of(&job.a, t);
        if (n <= sizes.above || n > sizes.upto)
            continue;
        const block_solver<W, T> solver{reinterpret_cast<T *>(workspace),
                                        reinterpret_cast<T *>(workspace + plan.known_at),
                                        reinterpret_cast<int *>(workspace + plan.origins_at),
                                        candidates,
                                        static_cast<int>(n),
                                        static_cast<int>(threadIdx.x),
                                        job.factored,
                                        is_transposed(&job)};
        solver.run(job, t, {tile, plan.pitch, 1});
    }
}

template <class T>
void solve_by_blocks(const launch &call)
{
    const block_plan plan = plan_block(call.gpu, sizeof(T), call.sizes.upto);
    const auto kernel = solve_in_blocks<panel_columns(sizeof(T)), T>;
    int resident = 0;

    // The limit is the same for every launch, so that contexts in other threads cannot lower it.
    if (!check(&call.gpu,
               cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    call.gpu.shared_bytes - static_shared_bytes),
               "a batch") ||
        !check(&call.gpu,
               cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, plan.threads,
                                                             plan.shared_bytes),
               "a batch"))
        return;

    shares blocks = {nullptr, least(call.job.a.count, resident * call.gpu.multiprocessors)};
    if (!plan.tile_shared && !call.job.factored)
        blocks = reserve_shares(call.gpu, blocks.count, sizeof(T) * call.sizes.upto * plan.pitch);
    if (blocks.count > 0)
        kernel<<<blocks.count, plan.threads, plan.shared_bytes, call.stream>>>(
            call.job, call.sizes, plan, static_cast<T *>(blocks.data));
}

} // namespace gpu::batched
