// Sums over all pairs, with a dense matrix of weights or with none.
//
// A thread has CELLS receivers in registers, and every warp of a block has the same ones. The warps
// take tiles of 32 senders in turn, each through shared memory of its own, and add up at the end.
#pragma once

constexpr int WARPS = THREADS / WARP;
constexpr int RECEIVED = FIELDS - RESULTS - SENT;

// A sender too wide for that is read from global memory.
constexpr bool IS_STAGED = SENT * sizeof(real) <= 128;

// Its alignment makes a sender one or a few wide loads.
struct alignas(16) sender {
    real values[IS_STAGED && SENT > 0 ? SENT : 1];
};

struct receiver {
    int number;
    real values[RECEIVED + 1];
    real sums[RESULTS];
};

struct pair {
    const kernel_arguments &args;
    const receiver &to;
    const sender &from;
    int j;
    real strength;

    SHARED real received(int i) const
    {
        return to.values[i - SENT];
    }
    SHARED real sent(int i) const
    {
        return IS_STAGED ? from.values[i] : args.read(i, j);
    }
    SHARED real weight(int) const
    {
        return strength;
    }
    SHARED real uniform(int i) const
    {
        return args.uniforms[i];
    }
};

template <bool MAY_BE_SELF>
SHARED void add_sender(const kernel_arguments &args, receiver (&own)[CELLS], const sender from,
                       int j)
{
    const real *weights = static_cast<const real *>(args.links.weights) + j * args.links.stride;

    UNROLLED
    for (receiver &to : own) {
        const real weight = IS_DENSE ? __ldg(weights + to.number) : 1;
        const bool counts = IS_DENSE ? weight != 0 : !MAY_BE_SELF || j != to.number;

        pass_results(pair{args, to, from, j, weight}, pair_totals{to.sums, counts});
    }
}

SHARED void add_tiles(const kernel_arguments &args, receiver (&own)[CELLS], int first_receiver)
{
    __shared__ sender tiles[WARPS][WARP];
    sender *tile = tiles[threadIdx.x / WARP];
    const int lane = threadIdx.x % WARP;
    const int n = args.extent[2];

    for (int first = threadIdx.x - lane; first < n; first += THREADS) {
        const bool has_self = !IS_DENSE && unsigned(first - first_receiver) < WARP * CELLS;

        __syncwarp(); // the last tile has been read
        UNROLLED
        for (int i = 0; IS_STAGED && i < SENT; i++)
            tile[lane].values[i] = args.read(i, min(first + lane, n - 1));
        __syncwarp();
        if (has_self || first + WARP > n) {
#pragma unroll 1
            for (int k = 0; k < min(WARP, n - first); k++)
                add_sender<true>(args, own, tile[k], first + k);
        } else {
#pragma unroll 8
            for (int k = 0; k < WARP; k++)
                add_sender<false>(args, own, tile[k], first + k);
        }
    }
}

// The sum over the block's warps, in the first one.
SHARED real add_warps(real x)
{
    __shared__ real shares[THREADS];

    __syncthreads(); // the last shares have been read
    shares[threadIdx.x] = x;
    __syncthreads();
    for (int w = 1; w < WARPS && threadIdx.x < WARP; w++)
        x += shares[w * WARP + threadIdx.x];
    return x;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    pass_kernel(const __grid_constant__ kernel_arguments args)
{
    const int first = (int(args.first_block) + blockIdx.x) * WARP * CELLS;
    receiver own[CELLS] = {};

    if (args.is_halted())
        return;
    UNROLLED
    for (int c = 0; c < CELLS; c++) {
        own[c].number = min(first + c * WARP + int(threadIdx.x % WARP), args.extent[2] - 1);
        UNROLLED
        for (int i = 0; i < RECEIVED; i++)
            own[c].values[i] = args.read(SENT + i, own[c].number);
    }
    add_tiles(args, own, first);
    UNROLLED
    for (int c = 0; c < CELLS; c++) {
        UNROLLED
        for (int i = 0; i < RESULTS; i++) {
            const real total = add_warps(own[c].sums[i]);

            if (threadIdx.x < WARP && first + c * WARP + threadIdx.x < args.extent[2])
                args.write(i, own[c].number, total);
        }
    }
}
