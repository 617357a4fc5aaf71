// From doubles to residues and back. But for the scaling it is all integer arithmetic, which a
// card with little FP64 has at full rate.
#include "gemm/int8/stages.h"

#include "launch.cuh"
#include "warp.cuh"

namespace gpu::int8
{

namespace
{

constexpr int THREADS = 256;

template <class T>
constexpr int PLANES = PARTS<T> == 1 ? REAL_PLANES : COMPLEX_PLANES;

// A block takes one step of some vectors, and a thread some terms of one.
constexpr int TERMS_A_THREAD = 8, THREADS_A_VECTOR = STEP / TERMS_A_THREAD;
constexpr int VECTORS_A_BLOCK = THREADS / THREADS_A_VECTOR;

template <class T>
struct splitting_job {
    matrix<T> vectors;
    bool conjugate;
    const double *balance, *norms;
    residue_planes to;
    const verdict *guard;
    basis moduli;
};

// The parts of an entry, rounded to integers, plus 2^63.
template <class T>
struct integer_parts {
    uint64_t parts[PARTS<T>];

    __device__ void set(T x)
    {
#pragma unroll
        for (int part = 0; part < PARTS<T>; part++)
            parts[part] = __double2ll_rn(part == 0 ? real_part(x) : imaginary_part(x)) ^ INT64_MIN;
    }

    // The sum of the bytes, each times its weight, has the same residue and is small.
    __device__ int32_t residue_in(const plane &where) const
    {
        uint32_t sum = where.offset;

#pragma unroll
        for (int part = 0; part < PARTS<T>; part++) {
            sum = __dp4a(static_cast<uint32_t>(parts[part]), where.byte_weights[part][0], sum);
            sum =
                __dp4a(static_cast<uint32_t>(parts[part] >> 32), where.byte_weights[part][1], sum);
        }
        return where.p.reduce(static_cast<int32_t>(sum));
    }
};

template <class T>
__global__ void __launch_bounds__(THREADS) split(const __grid_constant__ splitting_job<T> job)
{
    const int64_t v = int64_t{blockIdx.y} * VECTORS_A_BLOCK + threadIdx.x / THREADS_A_VECTOR;
    const int first = blockIdx.x * STEP + threadIdx.x % THREADS_A_VECTOR * TERMS_A_THREAD;
    integer_parts<T> x[TERMS_A_THREAD];

    if (!job.guard->has_passed)
        return;

    const double norm = v < job.vectors.rows ? job.norms[v] : 0;
    const double stretch = norm > 0 ? job.moduli.longest / norm : 0;
#pragma unroll
    for (int t = 0; t < TERMS_A_THREAD; t++) {
        const bool is_inside = v < job.vectors.rows && first + t < job.vectors.cols;
        const T entry = is_inside ? job.vectors(v, first + t) * job.balance[first + t] : T{};

        x[t].set((job.conjugate ? conjugate(entry) : entry) * stretch);
    }

    int8_t *to = job.to.data + v * job.to.terms + first;
#pragma unroll
    for (int l = 0; l < PLANES<T>; l++, to += job.to.vectors * job.to.terms) {
        const auto r = [&](int t) { return x[t].residue_in(job.moduli.planes[l]); };

        *reinterpret_cast<uint2 *>(to) = {pack_bytes(r(0), r(1), r(2), r(3)),
                                          pack_bytes(r(4), r(5), r(6), r(7))};
    }
}

// A block takes a run of one column, and a thread four entries that lie together in the planes.
constexpr int ENTRIES_A_THREAD = 4, ROWS_A_WARP = ENTRIES_A_THREAD * WARP;
constexpr int ROWS_A_BLOCK = ENTRIES_A_THREAD * THREADS;

template <class T>
struct joining_job {
    product_planes from;
    const double *row_norms, *col_norms;
    matrix<T> c;
    diagonals changed;
    const verdict *guard;
    basis moduli;
};

// The Chinese remainder theorem: an integer over the product of the moduli is a weighted sum of its
// residues, modulo 1. In fixed point the overflow takes care of the "modulo".
template <class T>
struct remainder_sum {
    int64_t low[PARTS<T>] = {};
    uint32_t high[PARTS<T>] = {};

    __device__ void add(int32_t residue, const plane &where)
    {
#pragma unroll
        for (int part = 0; part < PARTS<T>; part++) {
            low[part] += int64_t{residue} * where.weights[part].low;
            high[part] += residue * where.weights[part].high;
        }
    }

    // In units of 2^-64, from -1/2 to 1/2.
    __device__ T value() const
    {
        const auto of = [&](int part) {
            return __ll2double_rn(static_cast<int64_t>((uint64_t{high[part]} << 32) + low[part]));
        };

        return from_parts<T>(of(0), of(PARTS<T> - 1));
    }
};

__device__ int4 four_residues(const char4 *from, modulus /*p*/)
{
    const char4 bytes = *from;

    return {bytes.x, bytes.y, bytes.z, bytes.w};
}

__device__ int4 four_residues(const int4 *from, modulus p)
{
    const int4 sums = *from;

    return {p.reduce(sums.x), p.reduce(sums.y), p.reduce(sums.z), p.reduce(sums.w)};
}

// The results cross shared memory, so that a warp reads and writes runs of C.
template <class T, class Four>
__global__ void __launch_bounds__(THREADS) join(const __grid_constant__ joining_job<T> job)
{
    __shared__ T results[THREADS / WARP][ROWS_A_WARP];
    const int64_t first = int64_t{blockIdx.x} * ROWS_A_BLOCK + warp_id() * ROWS_A_WARP;
    const int64_t j = blockIdx.y;
    const auto is_changed = [&](int64_t i) { return i < job.c.rows && job.changed.meets(i, j); };
    remainder_sum<T> sums[ENTRIES_A_THREAD];
    T old[ENTRIES_A_THREAD] = {};

    if (!job.guard->has_passed || first >= job.c.rows || !job.changed.meets(first, j, ROWS_A_WARP))
        return;
#pragma unroll
    for (int e = 0; e < ENTRIES_A_THREAD; e++)
        if (const int64_t i = first + e * WARP + lane_id(); is_changed(i))
            old[e] = job.c(i, j);

    const Four *from = static_cast<const Four *>(job.from.data) +
                       (j * job.from.rows + first) / ENTRIES_A_THREAD + lane_id();
#pragma unroll
    for (int l = 0; l < PLANES<T>; l++, from += job.from.rows * job.from.cols / ENTRIES_A_THREAD) {
        const plane &where = job.moduli.planes[l];
        const int4 r = four_residues(from, where.p);

        sums[0].add(r.x, where);
        sums[1].add(r.y, where);
        sums[2].add(r.z, where);
        sums[3].add(r.w, where);
    }
#pragma unroll
    for (int e = 0; e < ENTRIES_A_THREAD; e++) {
        const int position = lane_id() * ENTRIES_A_THREAD + e;

        results[warp_id()][sizeof(Four) == sizeof(char4) ? row_at(position) : position] =
            sums[e].value();
    }
    __syncwarp();

    const double col_scale = -job.col_norms[j] * job.moduli.unit;
#pragma unroll
    for (int e = 0; e < ENTRIES_A_THREAD; e++)
        if (const int64_t i = first + e * WARP + lane_id(); is_changed(i))
            job.c(i, j) = old[e] + results[warp_id()][i - first] * (job.row_norms[i] * col_scale);
}

} // namespace

void take_residues(queue q, const operand &x, span range, residue_planes to, const verdict *guard)
{
    with_double_type(x.vectors.type, [&](auto zero) {
        using T = decltype(zero);

        split<<<dim3(to.terms / STEP, to.vectors / VECTORS_A_BLOCK), THREADS, 0, stream_of(q)>>>(
            splitting_job<T>{matrix<T>(rows(x.vectors, range)), x.conjugate, x.balance,
                             x.norms + range.begin, to, guard, basis_for(x.vectors.type)});
    });
    check_launch(q, "taking residues");
}

void subtract_recombined(queue q, product_planes from, const double *row_norms,
                         const double *col_norms, view c, diagonals changed, const verdict *guard)
{
    with_double_type(c.type, [&](auto zero) {
        using T = decltype(zero);
        const auto kernel = from.is_reduced ? join<T, char4> : join<T, int4>;

        kernel<<<dim3(pieces(c.rows, ROWS_A_BLOCK), c.cols), THREADS, 0, stream_of(q)>>>(
            {from, row_norms, col_norms, matrix<T>(c), changed, guard, basis_for(c.type)});
    });
    check_launch(q, "recombining residues");
}

} // namespace gpu::int8
