// Chooses the substitution kernel. An upper triangle becomes a lower one, read from its far corner.
#include "operations.h"
#include "trsm/columns.cuh"
#include "trsm/rows.cuh"
#include "trsm/trsv.cuh"
#include "tuning.h"

namespace gpu
{

using namespace triangles;

namespace
{

view rows_reversed(view a)
{
    a.data = rows(a, between(a.rows - 1, a.rows)).data;
    a.row_stride = -a.row_stride;
    return a;
}

template <class T>
triangles::system<T> as_lower(triangle t, view b)
{
    const view mirrored = transposed(rows_reversed(transposed(rows_reversed(t.matrix))));

    return {matrix<T>(t.upper ? mirrored : t.matrix), matrix<T>(t.upper ? rows_reversed(b) : b),
            t.unit, runs_down(t.matrix)};
}

// With many right-hand sides no block is idle, and in a small triangle none waits for long.
bool inverts_tiles(view b)
{
    return b.cols <= tuning::one_pass_columns && b.rows >= tuning::inverted_tiles_rows;
}

template <class T, int COLS>
void solve_in_one_pass(queue q, triangle t, view b)
{
    constexpr int SIZE = tile<T>::SIZE;
    const int64_t groups = pieces(b.cols, COLS);
    const int64_t blocks = pieces(b.rows, SIZE) * groups;
    const int64_t slots = blocks * SIZE * COLS;
    auto *unknowns = static_cast<mailbox_slot<T> *>(
        zeroed_scratch(q, SCRATCH_MAILBOX, (slots + 1) * sizeof(mailbox_slot<T>)));

    if (unknowns != nullptr)
        trsv<T, COLS><<<blocks, THREADS, 0, stream_of(q)>>>(
            {as_lower<T>(t, b), inverts_tiles(b), static_cast<unsigned>(groups), unknowns,
             reinterpret_cast<unsigned *>(unknowns + slots)});
}

template <class T>
void solve_few(queue q, triangle t, view b, interchanges chosen = {})
{
    solve_columns<<<pieces(b.cols, WARPS), THREADS, 0, stream_of(q)>>>(
        as_lower<T>(t, b), static_cast<const int64_t *>(chosen.pivots.data), chosen.offset);
}

template <class T, bool DOWN>
void solve_many(queue q, triangle t, view b)
{
    using solver = row_solver<T, DOWN>;

    solve_rows<T, DOWN><<<pieces(b.cols, solver::COLS * WARP), solver::THREADS, 0, stream_of(q)>>>(
        as_lower<T>(t, b));
}

} // namespace

void trsm(queue q, triangle t, view b)
{
    const state &gpu = state_of(q.backend);

    with_type(b.type, [&](auto zero) {
        using T = decltype(zero);
        const bool is_large = b.rows > BANDS<T> * WARP;
        const bool is_idle =
            pieces(b.rows, tile<T>::SIZE) * pieces(b.cols, WARPS) <= gpu.multiprocessors;
        const bool uses_tensor_cores =
            PARTS<T> == 1 && tuning::has_fp64_mma(gpu.capability) && inverts_tiles(b);

        if (is_large && b.cols == 1)
            solve_in_one_pass<T, 1>(q, t, b);
        else if (is_large && is_idle && !uses_tensor_cores) // narrower groups have less latency
            solve_in_one_pass<T, WARPS / 2>(q, t, b);
        else if (is_large)
            solve_in_one_pass<T, WARPS>(q, t, b);
        else if (b.cols <= tuning::few_rhs_per_multiprocessor * gpu.multiprocessors)
            solve_few<T>(q, t, b);
        else if (runs_down(b))
            solve_many<T, true>(q, t, b);
        else
            solve_many<T, false>(q, t, b);
    });
    check_launch(q, "a triangular solve");
}

bool laswp_trsm(queue q, view l11, interchanges chosen, view b)
{
    bool is_small =
        chosen.pivots.rows == l11.rows &&
        b.cols <= tuning::few_rhs_per_multiprocessor * state_of(q.backend).multiprocessors;

    with_type(b.type, [&](auto zero) {
        is_small &= l11.rows <= BANDS<decltype(zero)> * WARP;
        if (is_small)
            solve_few<decltype(zero)>(q, {l11, false, true}, b, chosen);
    });
    check_launch(q, "a triangular solve");
    return is_small;
}

int64_t trsm_width(backend *self, view t, view b)
{
    int64_t small = 0;

    with_type(b.type, [&](auto zero) { small = BANDS<decltype(zero)> * WARP; });
    if (b.cols <= tuning::one_pass_columns)
        return t.rows;
    return self->budget != 0 ? small
                             : greatest(tuning::one_pass_entries / b.cols / small, 1) * small;
}

} // namespace gpu
