// The scales of an int8 product, and its guard.
//
// Rounding a vector to integers errs in proportion to its 2-norm, so the error in entry (i, j) is
// about u |a| |b|, for row a of A and column b of B. That of a native product is in proportion to
// the inner product of their absolute values. The guard shows that this is not much smaller.
//
// 1. Balancing multiplies each column of A by a number, and divides that row of B by it, so that
//    both have the same largest entry. Those entries make a vector, the *profile*.
// 2. Let the absolute values of a and b make angles x and y with the profile. Then the angle
//    between them is at most x + y, and their inner product is at least |a| |b| cos(x + y).
//
// Normally distributed entries give angles of 37 degrees. No sum here depends on timing.
#include "gemm/int8/stages.h"

#include "gemm/tuning.h"
#include "launch.cuh"

namespace gpu::int8
{

namespace
{

constexpr int SIDE = 16, THREADS = SIDE * SIDE;
constexpr int VECTORS_A_BLOCK = 512; // in the search for the largest entries

// Within these limits no square and no scale leaves the range of a double.
constexpr double LARGEST_ENTRY = 0x1p400, LEAST_NORM = 0x1p-450;

// The angle of a vector beyond them, which nothing passes.
constexpr float EXTREME = 100;

template <class T>
struct side {
    matrix<T> vectors;
    bool runs_down;
    unsigned *largest; // for each term, the high word of a double
    double *balance, *norms;
};

template <class T>
struct scaling_job {
    side<T> sides[2];
    double *profile;
    verdict *guard;
};

// A block is a square of threads, and neighbours in memory go to neighbouring lanes.
struct place {
    int vector, term;

    __device__ explicit place(bool runs_down)
        : vector(runs_down ? threadIdx.x % SIDE : threadIdx.x / SIDE),
          term(runs_down ? threadIdx.x / SIDE : threadIdx.x % SIDE)
    {
    }
};

// Orders as the size of the larger part does, with NaN last. It is 0 only for a zero.
template <class T>
__device__ unsigned high_word(T x)
{
    const auto of_part = [](double part) {
        return (__double2hiint(part) & 0x7fffffffU) | (__double2loint(part) != 0);
    };

    return max(of_part(real_part(x)), of_part(imaginary_part(x)));
}

template <class T>
__global__ void __launch_bounds__(THREADS) find_largest(const __grid_constant__ scaling_job<T> job)
{
    __shared__ unsigned largest[SIDE];
    const side<T> &x = job.sides[blockIdx.z];
    const place own(x.runs_down);
    const int64_t t = int64_t{blockIdx.y} * SIDE + own.term;
    const int64_t first = int64_t{blockIdx.x} * VECTORS_A_BLOCK;
    const int64_t end = t < x.vectors.cols ? min(first + VECTORS_A_BLOCK, x.vectors.rows) : 0;
    unsigned found = 0;

    largest[own.term] = 0;
    __syncthreads();
#pragma unroll 8
    for (int64_t v = first + own.vector; v < end; v += SIDE)
        found = max(found, high_word(x.vectors(v, t)));
    atomicMax(&largest[own.term], found);
    __syncthreads();
    if (own.vector == 0 && largest[own.term] != 0)
        atomicMax(&x.largest[t], largest[own.term]);
}

// The sum over the threads that share `row`, in the order of `col`.
__device__ double sum_along(double (&table)[SIDE][SIDE + 1], int row, int col, double x)
{
    double sum = 0;

    __syncthreads();
    table[row][col] = x;
    __syncthreads();
    for (int j = 0; j < SIDE; j++)
        sum += table[row][j];
    return sum;
}

// One block. A term that is zero throughout one operand is left out of the other too.
template <class T>
__global__ void __launch_bounds__(THREADS) balance(const __grid_constant__ scaling_job<T> job)
{
    __shared__ double table[SIDE][SIDE + 1];
    const auto is_moderate = [](double x) {
        return x == 0 || (x >= 1 / LARGEST_ENTRY && x <= LARGEST_ENTRY);
    };
    const place own(true);
    double squares = 0;

    for (int t = threadIdx.x; t < job.sides[0].vectors.cols; t += THREADS) {
        const double a = __hiloint2double(job.sides[0].largest[t], 0);
        const double b = __hiloint2double(job.sides[1].largest[t], 0);
        const double factor = a == 0 || b == 0 ? 0 : sqrt(b / a);

        if (!is_moderate(a) || !is_moderate(b))
            job.guard->widest_angle[0] = __float_as_uint(EXTREME);
        job.sides[0].balance[t] = factor;
        job.sides[1].balance[t] = factor == 0 ? 0 : 1 / factor;
        job.profile[t] = a * factor;
        squares += a * b;
    }
    squares = sum_along(table, own.term, own.vector, squares);
    squares = sum_along(table, own.vector, own.term, squares);
    if (threadIdx.x == 0)
        job.guard->profile_norm = sqrt(squares);
}

template <class T>
__global__ void __launch_bounds__(THREADS) measure(const __grid_constant__ scaling_job<T> job)
{
    __shared__ double table[SIDE][SIDE + 1];
    const side<T> &x = job.sides[blockIdx.y];
    const place own(x.runs_down);
    const int64_t v = int64_t{blockIdx.x} * SIDE + own.vector;
    const int terms = v < x.vectors.rows ? x.vectors.cols : 0;
    double squares = 0;
    double along_profile = 0;
    bool has_entries = false;

#pragma unroll 8
    for (int t = own.term; t < terms; t += SIDE) {
        const T entry = x.vectors(v, t);
        const T y = entry * __ldg(&x.balance[t]);
        const double square = real_part(y * conjugate(y));

        has_entries |= high_word(entry) != 0 && high_word(__ldg(&x.balance[t])) != 0;
        squares += square;
        along_profile +=
            (PARTS<T> == 1 ? fabs(real_part(y)) : sqrt(square)) * __ldg(&job.profile[t]);
    }

    const double norm = sqrt(sum_along(table, own.vector, own.term, squares));
    along_profile = sum_along(table, own.vector, own.term, along_profile);
    has_entries = sum_along(table, own.vector, own.term, has_entries) != 0;
    if (own.term != 0 || terms == 0)
        return;

    const auto cosine = static_cast<float>(along_profile / job.guard->profile_norm / norm);
    const float angle = norm >= LEAST_NORM ? acosf(fminf(cosine, 1)) : has_entries ? EXTREME : 0;
    x.norms[v] = norm;
    atomicMax(&job.guard->widest_angle[blockIdx.y], __float_as_uint(angle));
}

__global__ void judge(verdict *guard, float widest, int64_t serial, int64_t *used)
{
    const bool passes =
        __uint_as_float(guard->widest_angle[0]) + __uint_as_float(guard->widest_angle[1]) <= widest;

    guard->has_passed = passes ? 1 : 0;
    if (passes && used != nullptr)
        *used = serial;
}

// For each term.
struct term_arrays {
    unsigned *largest; // of A, and then of B
    double *profile;
};

template <class T>
void launch(queue q, const scaled_operands &x, term_arrays each)
{
    const int64_t terms = x.a.vectors.cols;
    const int64_t vectors = greatest(x.a.vectors.rows, x.b.vectors.rows);
    const auto side_of = [&](const operand &o, int64_t first) {
        return side<T>{matrix<T>(o.vectors), runs_down(o.vectors), each.largest + first, o.balance,
                       o.norms};
    };
    const scaling_job<T> job = {{side_of(x.a, 0), side_of(x.b, terms)}, each.profile, x.guard};
    cudaStream_t stream = stream_of(q);

    find_largest<<<dim3(pieces(vectors, VECTORS_A_BLOCK), pieces(terms, SIDE), 2), THREADS, 0,
                   stream>>>(job);
    balance<<<1, THREADS, 0, stream>>>(job);
    measure<<<dim3(pieces(vectors, SIDE), 2), THREADS, 0, stream>>>(job);
}

} // namespace

int64_t scaling_bytes(int64_t vectors, int64_t terms)
{
    return sizeof(verdict) + (4 * terms + vectors) * sizeof(double);
}

scaled_operands scale_operands(queue q, operand a, operand b, bool is_forced, void *memory)
{
    const int64_t terms = a.vectors.cols;
    auto *guard = static_cast<verdict *>(memory);
    auto *largest = reinterpret_cast<unsigned *>(guard + 1);
    auto *profile = reinterpret_cast<double *>(largest + 2 * terms);

    a.balance = profile + terms;
    b.balance = a.balance + terms;
    a.norms = b.balance + terms;
    b.norms = a.norms + a.vectors.rows;

    const scaled_operands x = {a, b, guard};
    check(q.backend,
          cudaMemsetAsync(guard, 0, sizeof *guard + 2 * terms * sizeof *largest, stream_of(q)),
          "clearing scratch space");
    with_double_type(a.vectors.type, [&](auto zero) {
        launch<decltype(zero)>(q, x, {largest, profile});
    });
    judge<<<1, 1, 0, stream_of(q)>>>(
        guard, is_forced ? EXTREME / 2 : acosf(tuning::int8_least_cosine), q.backend->int8.serial,
        const_cast<int64_t *>(q.backend->int8_used));
    check_launch(q, "scaling to integers");
    return x;
}

} // namespace gpu::int8
