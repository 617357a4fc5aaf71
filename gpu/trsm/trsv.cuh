// A triangle of any size and up to COLS right-hand sides, in one pass over the triangle.
//
// A block owns a row of tiles for a group of right-hand sides. It subtracts the terms of each
// earlier block's unknowns as they are posted, solves with its diagonal tile T, and posts the
// result. Blocks take their rows by ticket, so those that one waits for have always started.
//
// The diagonal tiles are solved one after the other, and substitution in one is a long chain. So
// while it waits, a block can find W = T^-1, and then needs only products:
//
//     x = W b,   x <- x + W (b - T x).
//
// With the roundoff u and k = || |W| |T| ||, the first x has a backward error of up to u k, and the
// step of refinement takes that to u + (u k)^2. So k decides whether the first x will do, or the
// second, or only substitution.
#pragma once

#include "mailbox.cuh"
#include "trsm/tile_products.cuh"

namespace gpu::triangles
{

template <class T>
struct trsv_job {
    system<T> sys;
    bool inverts;
    unsigned groups;
    mailbox_slot<T> *unknowns; // a slot for each, by groups and in whole tiles
    unsigned *tickets;
};

template <class T, int COLS>
class trsv_thread
{
  public:
    using products = products_for<T, COLS>;
    using value = typename products::value;
    using tile = triangles::tile<value>;
    static constexpr int ROWS = tile::ROWS, SIZE = tile::SIZE, HELD = products::HELD;
    using vectors = value[SIZE][products::PITCH];

    struct memory {
        slab<T, ROWS> diagonal[ROWS];
        alignas(16) vectors buffers[2];
        real<value> row_norms[SIZE];
    };

    __device__ trsv_thread(const trsv_job<T> &job, memory &shared, unsigned ticket)
        : job(job), sys(job.sys), shared(shared), first(int64_t{ticket / job.groups} * SIZE),
          first_col(int64_t{ticket % job.groups} * COLS),
          unknowns(job.unknowns + first_col * (gridDim.x / job.groups) * SIZE)
    {
    }

    __device__ void run()
    {
        tile negated_inverse{};
        value b[HELD];

        load_diagonal();
        const bool has_time = job.inverts && first > 0;
        const method chosen = products::IS_QUICK && has_time ? invert(negated_inverse) : SUBSTITUTE;
        subtract_known(b);
        show(b, remainder());
        if (chosen != SUBSTITUTE)
            multiply(negated_inverse, b, chosen == REFINE);
        else if (warp_id() < COLS)
            substitute(warp_id());
    }

  private:
    enum method { SUBSTITUTE, REFINE, MULTIPLY };
    using wide = std::conditional_t<PARTS<T> == 1, double, complex<double>>;
    static constexpr uint32_t POSTED = 1;
    static constexpr int64_t PREFETCHED_TILES = 4;
    static_assert(COLS <= WARPS);

    // The buffers alternate from tile to tile.
    __device__ vectors &buffer_for(int64_t j) const
    {
        return shared.buffers[j / SIZE % 2];
    }

    __device__ vectors &remainder() const
    {
        return buffer_for(first);
    }

    __device__ void load_diagonal()
    {
#pragma unroll
        for (int s = 0; s < ROWS; s++) {
            T held[slab<T, ROWS>::PER_THREAD];
            slab<T, ROWS>::fetch(sys, first, s, held);
            shared.diagonal[s].store(sys, s, held);
        }
    }

    __device__ tile diagonal_tile() const
    {
        tile t{};

#pragma unroll
        for (int r = 0; r < tile::PER_THREAD; r++)
            if (const int j = tile::column(r); j <= tile::row())
                t.entry[r] = convert<value>(
                    shared.diagonal[r * tile::SHARERS / WARP].entry[j % WARP][tile::row()]);
        return t;
    }

    // The inverse's entries must also be far from underflow.
    __device__ method invert(tile &negated_inverse)
    {
        using size = real<value>;
        constexpr size MOST_REFINED = 0x1p11;
        constexpr size MOST_UNREFINED = sizeof(value) > sizeof(T) ? MOST_REFINED : 8;
        constexpr size MOST_NORM = sizeof(size) == sizeof(float) ? 0x1p60 : 0x1p900;

        __syncthreads();
        const size norm = diagonal_tile().row_norm([](int) { return size{1}; });
        if (tile::share() == 0)
            shared.row_norms[tile::row()] = norm;
        negated_inverse = tile::negated_inverse(shared.diagonal, sys.unit);
        __syncthreads();
        const size k = negated_inverse.row_norm([&](int j) { return shared.row_norms[j]; });
        if (__syncthreads_and(k <= MOST_REFINED && norm <= MOST_NORM) == 0)
            return SUBSTITUTE;
        return __syncthreads_and(k <= MOST_UNREFINED) != 0 ? MULTIPLY : REFINE;
    }

    // A tile's unknowns are posted one right-hand side after the other.
    __device__ void collect(int64_t j)
    {
        constexpr int COLLECTED = (SIZE * COLS + THREADS - 1) / THREADS; // by each thread
        const mailbox_slot<T> *posted = unknowns + j * COLS + threadIdx.x;
        T x[COLLECTED];

        if (threadIdx.x >= SIZE * COLS)
            return;
        for (bool arrived = false; !arrived;) {
            arrived = true;
#pragma unroll
            for (int r = 0; r < COLLECTED; r++)
                arrived &= posted[r * THREADS].try_collect(&x[r], POSTED);
            if (!arrived && j + SIZE < first) // leave the cache to the block that is next
                __nanosleep(100);
        }
#pragma unroll
        for (int r = 0; r < COLLECTED; r++)
            buffer_for(j)[threadIdx.x % SIZE][(threadIdx.x + r * THREADS) / SIZE] =
                convert<value>(x[r]);
    }

    __device__ void post(int row, int c, T x) const
    {
        unknowns[first * COLS + c * SIZE + row].post(x, POSTED);
        if (first + row < sys.t.rows && first_col + c < sys.b.cols)
            sys.b(first + row, first_col + c) = x;
    }

    // Loads return in order, so one that misses the cache would hold up the polling behind it.
    __device__ void prefetch(int64_t j) const
    {
        const int along = tile::share() * tile::PER_THREAD;
        const int64_t i = min(first + (sys.down ? along : tile::row()), sys.t.rows - 1);

        if (j < first)
            asm volatile(
                "prefetch.global.L2 [%0];" ::"l"(&sys.t(i, j + (sys.down ? tile::row() : along))));
    }

    // This thread's entries of  B - (the tiles left of the diagonal) X.
    //
    // The tiles' terms are added up in double. A long sum of floats would round anew for each b,
    // and that noise, unlike the fixed error of the factors, is beyond a Krylov method's reach.
    __device__ void subtract_known(value (&b)[HELD])
    {
        const int64_t i = min(first + tile::row(), sys.t.rows - 1);
        wide terms[HELD] = {};
        T next[tile::PER_THREAD] = {};
        const auto fetch = [&](int64_t j) {
#pragma unroll
            for (int r = 0; r < tile::PER_THREAD; r++)
                next[r] = sys.t(i, j + tile::column(r));
        };

#pragma unroll
        for (int c = 0; c < HELD; c++)
            if (const int64_t col = first_col + products::column(c);
                products::owns(c) && col < sys.b.cols)
                terms[c] = convert<wide>(sys.b(i, col));
        if (first > 0)
            fetch(0);
        for (int64_t j = 0; j < first; j += SIZE) {
            tile present;

#pragma unroll
            for (int r = 0; r < tile::PER_THREAD; r++)
                present.entry[r] = convert<value>(next[r]);
            if (j + SIZE < first)
                fetch(j + SIZE);
            collect(j);
            __syncthreads();
            prefetch(j + PREFETCHED_TILES * SIZE);
            products::add_terms(present, buffer_for(j), terms);
        }
#pragma unroll
        for (int c = 0; c < HELD; c++)
            b[c] = convert<value>(products::total(terms[c]));
    }

    // Makes the threads' entries the block's.
    static __device__ void show(const value (&own)[HELD], vectors &to)
    {
#pragma unroll
        for (int c = 0; c < HELD; c++)
            if (products::owns(c))
                to[tile::row()][products::column(c)] = own[c];
        __syncthreads();
    }

    // y <- y - (tile) X
    static __device__ void subtract_product(const tile &t, const vectors &x, value (&y)[HELD])
    {
        value terms[HELD] = {};

        products::add_terms(t, x, terms);
#pragma unroll
        for (int c = 0; c < HELD; c++)
            y[c] = y[c] + products::total(terms[c]);
    }

    __device__ void multiply(const tile &negated_inverse, value (&b)[HELD], bool refines)
    {
        value x[HELD] = {};

        subtract_product(negated_inverse, remainder(), x);
        if (refines) {
            const tile t = diagonal_tile();
            vectors &other = buffer_for(first + SIZE);

            show(x, other);
            subtract_product(t, other, b);
            show(b, remainder());
            subtract_product(negated_inverse, remainder(), x);
        }
#pragma unroll
        for (int c = 0; c < HELD; c++)
            if (products::owns(c))
                post(tile::row(), products::column(c), convert<T>(x[c]));
    }

    // A warp takes a right-hand side.
    __device__ void substitute(int c)
    {
        T x[ROWS];

#pragma unroll
        for (int s = 0; s < ROWS; s++)
            x[s] = convert<T>(remainder()[s * WARP + lane_id()][c]);
#pragma unroll
        for (int s = 0; s < ROWS; s++) {
            shared.diagonal[s].substitute(sys.unit, s, x);
            post(s * WARP + lane_id(), c, x[s]);
        }
    }

    const trsv_job<T> &job;
    const system<T> &sys;
    memory &shared;
    const int64_t first, first_col;
    mailbox_slot<T> *const unknowns;
};

template <class T, int COLS>
__global__ void __launch_bounds__(THREADS, 2) trsv(const __grid_constant__ trsv_job<T> job)
{
    using thread = trsv_thread<T, COLS>;
    __shared__ typename thread::memory shared;
    __shared__ unsigned ticket;

    if (threadIdx.x == 0)
        ticket = atomicAdd(job.tickets, 1);
    __syncthreads();
    thread(job, shared, ticket).run();
}

} // namespace gpu::triangles
