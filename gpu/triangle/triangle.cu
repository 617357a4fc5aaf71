// Chooses the substitution kernel. An upper triangle becomes a lower one, read from its far corner.
#include "operations.h"
#include "triangle/columns.cuh"
#include "triangle/rows.cuh"
#include "triangle/vector.cuh"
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

template <class T>
void solve_one(queue q, triangle t, view b)
{
    auto *unknowns = static_cast<letter<T> *>(
        zeroed_scratch(q, SCRATCH_MAILBOX, (b.rows + 1) * sizeof(letter<T>)));

    if (unknowns != nullptr)
        solve_vector<<<pieces(b.rows, vector_solver<T>::SIZE), THREADS, 0, stream_of(q)>>>(
            as_lower<T>(t, b), unknowns, reinterpret_cast<unsigned *>(unknowns + b.rows));
}

template <class T>
void solve_few(queue q, triangle t, view b)
{
    solve_columns<<<pieces(b.cols, WARPS), THREADS, 0, stream_of(q)>>>(as_lower<T>(t, b));
}

template <class T, bool DOWN>
void solve_many(queue q, triangle t, view b)
{
    using solver = row_solver<T, DOWN>;

    solve_rows<T, DOWN><<<pieces(b.cols, solver::COLS * WARP), solver::THREADS, 0, stream_of(q)>>>(
        as_lower<T>(t, b));
}

} // namespace

void solve_triangle(queue q, triangle t, view b)
{
    with_type(b.type, [&](auto zero) {
        using T = decltype(zero);
        if (b.rows > BANDS<T> * WARP)
            for (int64_t j = 0; j < b.cols; j++)
                solve_one<T>(q, t, column(b, j));
        else if (b.cols <=
                 tuning::few_sides_per_multiprocessor * state_of(q.backend).multiprocessors)
            solve_few<T>(q, t, b);
        else if (runs_down(b))
            solve_many<T, true>(q, t, b);
        else
            solve_many<T, false>(q, t, b);
    });
    check_launch(q, "a triangular solve");
}

int64_t triangle_width(backend * /*self*/, view t, view b)
{
    int64_t width = t.rows;

    if (b.cols > tuning::single_vectors)
        with_type(b.type, [&](auto zero) { width = BANDS<decltype(zero)> * WARP; });
    return width;
}

} // namespace gpu
