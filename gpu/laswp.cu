// Row interchanges, all at once.
//
// A block works out the permutation that a run of them makes, and applies it to its own columns:
// read everything, barrier, write everything.
#include "launch.cuh"
#include "operations.h"
#include "permutation.cuh"
#include "tuning.h"

namespace gpu
{

namespace
{

constexpr int THREADS = 512; // and exchanges in a run

template <class Word>
constexpr int PER_THREAD = sizeof(Word) <= 8 ? 16 : 8;

struct swap_job {
    const int64_t *pivots;
    int64_t count, offset;
    bool backward, down;
    int log_moves, log_width; // a block holds 2^log_moves rows of 2^log_width columns at a time
};

template <class Word>
__device__ void move_rows(matrix<Word> a, const swap_job &job, const int64_t *from,
                          const int64_t *to, int64_t first_row, int64_t first_col)
{
    Word held[PER_THREAD<Word>] = {};
    const auto for_each_element = [&](auto visit) {
        int first = threadIdx.x;
        asm volatile("" : "+r"(first)); // or the compiler keeps every address, and spills
#pragma unroll
        for (int r = 0; r < PER_THREAD<Word>; r++) {
            const int e = first + r * THREADS;
            const int move = job.down ? e & ((1 << job.log_moves) - 1) : e >> job.log_width;
            const int j = job.down ? e >> job.log_moves : e & ((1 << job.log_width) - 1);
            if (e >> (job.log_moves + job.log_width) == 0 && first_col + j < a.cols &&
                from[move] != to[move])
                visit(held[r], move, first_col + j);
        }
    };

    for_each_element([&](Word &x, int move, int64_t j) { x = a(first_row + from[move], j); });
    __syncthreads();
    for_each_element([&](Word &x, int move, int64_t j) { a(first_row + to[move], j) = x; });
}

// A block keeps the same columns through all runs, so only its own barriers order them.
template <class Word>
__global__ void __launch_bounds__(THREADS, 2) permute_rows(matrix<Word> a, swap_job job)
{
    __shared__ permutation<THREADS> moves;
    const int64_t runs = (job.count + THREADS - 1) / THREADS;

    for (int64_t run = 0; run < runs; run++) {
        const int64_t first = THREADS * (job.backward ? runs - 1 - run : run);
        const int count = min(job.count - first, int64_t{THREADS});

        moves.plan(job.pivots + first, count, job.offset + first, a.rows - first,
                   1 << (job.log_moves - 1));
        for (int64_t j = int64_t{blockIdx.x} << job.log_width; j < a.cols;
             j += int64_t{gridDim.x} << job.log_width)
            move_rows(a, job, job.backward ? moves.to : moves.from,
                      job.backward ? moves.from : moves.to, first, j);
    }
}

int ceiling_log2(int64_t x)
{
    return x <= 1 ? 0 : 64 - __builtin_clzll(x - 1);
}

template <class Word>
void swap_as(queue q, view a, swap_job job)
{
    const int multiprocessors = state_of(q.backend).multiprocessors;
    const int widest = ceiling_log2(THREADS * PER_THREAD<Word>) - job.log_moves;
    const int narrowest = job.down ? 0 : ceiling_log2(32 / sizeof(Word)); // one sector

    // Few columns are spread thinly, so that every multiprocessor has some.
    job.log_width = least(widest, greatest(narrowest, ceiling_log2(a.cols / multiprocessors)));
    const int64_t blocks = least(pieces(a.cols, 1 << job.log_width),
                                 tuning::swap_blocks_per_multiprocessor * multiprocessors);
    permute_rows<<<blocks, THREADS, 0, stream_of(q)>>>(matrix<Word>(a), job);
    check_launch(q, "row interchanges");
}

} // namespace

void laswp(queue q, view a, interchanges chosen, swap_order order)
{
    const swap_job job = {static_cast<const int64_t *>(chosen.pivots.data),
                          chosen.pivots.rows,
                          chosen.offset,
                          order == SWAP_BACKWARD,
                          runs_down(a),
                          1 + ceiling_log2(least(chosen.pivots.rows, THREADS)),
                          0};

    if (element_size(a) == 4)
        swap_as<uint32_t>(q, a, job);
    else if (element_size(a) == 8)
        swap_as<uint64_t>(q, a, job);
    else
        swap_as<uint4>(q, a, job);
}

} // namespace gpu
