// Items of up to 2,048 rows: Toledo's recursive LU, each step of which is one launch for all items.
#include "batched/side_by_side.cuh"

namespace gpu::batched
{

namespace
{

template <class T>
item_parts<T> parts_of_batch(const batch &a)
{
    return {{static_cast<T *>(a.data), a.row_stride, a.col_stride}, a.item_stride};
}

// The first part of a range that is split in two: a power of two, so that panels stay aligned.
int first_half(int size)
{
    int half = 1;

    while (2 * half < size)
        half *= 2;
    return half;
}

template <class T>
struct recursive_lu {
    cudaStream_t stream;
    int n;
    unsigned count;

    dim3 grid(int64_t across, int64_t down = 1) const
    {
        return {static_cast<unsigned>(across), static_cast<unsigned>(down), count};
    }

    unsigned row_threads() const
    {
        return round_up(pieces(n, PANEL_ROWS), WARP);
    }

    // C <- C - A B
    void gemm(item_parts<T> a, item_parts<T> b, item_parts<T> c, int rows, int64_t cols,
              int depth) const
    {
        subtract_products<<<grid(pieces(cols, GEMM_TILE), pieces(rows, GEMM_TILE)), GEMM_THREADS, 0,
                            stream>>>(a, b, c, rows, cols, depth);
    }

    // X <- T^-1 X, for a triangle of the factors or, if `transposed`, of their transpose.
    template <bool UPPER>
    void trsm(item_parts<T> t, item_parts<T> x, int size, int64_t cols, bool transposed) const
    {
        if (size <= WARP) {
            solve_triangles<UPPER><<<grid(pieces(cols, TRSM_THREADS / WARP * TRSM_COLUMNS)),
                                     TRSM_THREADS, 0, stream>>>(t, x, size, cols, transposed);
            return;
        }

        const int half = first_half(size);
        const span head = between(0, half);
        const span tail = between(half, size);
        const span early = UPPER ? tail : head;
        const span late = UPPER ? head : tail;
        const item_parts<T> known = x.from(early.begin, 0);
        const item_parts<T> rest = x.from(late.begin, 0);

        trsm<UPPER>(t.from(early.begin, early.begin), known, length(early), cols, transposed);
        gemm(t.from(late.begin, early.begin), known, rest, length(late), cols, length(early));
        trsm<UPPER>(t.from(late.begin, late.begin), rest, length(late), cols, transposed);
    }

    // Factors the `width` columns from `first` on, from the diagonal down.
    void getrf(item_parts<T> a, int first, int width, int64_t *pivots, bool pivoting) const
    {
        if (width <= narrow_panel<T>::W) {
            factor_panels<<<grid(1), row_threads(), 0, stream>>>(a, n, first, pivots, pivoting);
            return;
        }

        const int half = first_half(width);
        const int middle = first + half;
        const item_parts<T> a12 = a.from(first, middle);

        getrf(a, first, half, pivots, pivoting);
        trsm<false>(a.from(first, first), a12, half, width - half, false); // A12 <- L11^-1 A12
        gemm(a.from(middle, first), a12, a.from(middle, middle), n - middle, width - half,
             half); // A22 <- A22 - L21 A12
        getrf(a, middle, width - half, pivots, pivoting);
    }

    void laswp(item_parts<T> x, int64_t cols, const int64_t *pivots, bool backward) const
    {
        if (pivots != nullptr)
            permute_rows<<<grid(pieces(cols, LASWP_COLUMNS)), row_threads(), 0, stream>>>(
                x, pivots, n, cols, backward);
    }

    // A^-1 = U^-1 L^-1 P, and A^-T = P^T L^-T U^-T.
    void getrs(item_parts<T> lu, const int64_t *pivots, item_parts<T> x, int64_t cols,
               bool transposed) const
    {
        if (transposed)
            lu.first = lu.first.transposed();
        else
            laswp(x, cols, pivots, false);
        trsm<false>(lu, x, n, cols, transposed);
        trsm<true>(lu, x, n, cols, transposed);
        if (transposed)
            laswp(x, cols, pivots, true);
    }
};

template <class T>
recursive_lu<T> lu_for(queue q, const batch &a)
{
    return {stream_of(q), static_cast<int>(a.rows), static_cast<unsigned>(a.count)};
}

void getrf(queue q, const batch *a, int64_t *pivots, bool pivoting)
{
    with_type(a->type, [&](auto zero) {
        using T = decltype(zero);
        lu_for<T>(q, *a).getrf(parts_of_batch<T>(*a), 0, a->rows, pivots, pivoting);
    });
    check_launch(q, "factoring a batch");
}

void getrs(queue q, bool transposed, const batch *lu, const int64_t *pivots, const batch *x)
{
    with_type(lu->type, [&](auto zero) {
        using T = decltype(zero);
        lu_for<T>(q, *lu).getrs(parts_of_batch<T>(*lu), pivots, parts_of_batch<T>(*x), x->cols,
                                transposed);
    });
    check_launch(q, "solving a batch");
}

} // namespace

const side_by_side_ops side_by_side = {PANEL_THREADS * PANEL_ROWS, getrf, getrs};

} // namespace gpu::batched
