/* Small dense systems, solved where they arise: inside your own loop or CUDA kernel.
 *
 * This header and small_generic.h are all there is: nothing to link, and no other header. They
 * compile as C11, as C++11, under nvcc and under NVRTC. Nothing here allocates.
 *
 * T is float, double or a complex type: _Complex in C, and in C++ any pair of floats or doubles
 * (std::complex, cuDoubleComplex, ...). A matrix is n * n elements, row after row. Make `n` a
 * constant: on a GPU, local arrays then stay in registers for as long as they fit, which in double
 * is up to n = 8 at least. Above STRIA_SMALL_UNROLLED the loops stay loops.
 *
 *   int stria_small_solve(int n, T *a, T *b)
 *       b <- A^-1 b, with partial pivoting. `a` is used up.
 *
 *   int stria_small_factor(int n, T *a, int *pivots)
 *       Overwrites `a` with L and U and fills the n `pivots`, as stria_lu_factor() does. With NULL
 *       for `pivots` no rows are exchanged.
 *
 *   void stria_small_substitute(int n, const T *lu, const int *pivots, T *b)
 *       b <- A^-1 b, from what a successful stria_small_factor() left.
 *
 *   int stria_small_inverse(int n, T *a, int *work)
 *       a <- A^-1, with partial pivoting. `work` has room for n.
 *
 *   int stria_small_cholesky(int n, T *a)
 *       Overwrites the lower triangle of the Hermitian positive definite `a` with L, where
 *       A = L L^H. The upper one is not used. On the host its square roots need -lm.
 *
 *   void stria_small_cholesky_solve(int n, const T *l, T *b)
 *       b <- A^-1 b, from what a successful stria_small_cholesky() left.
 *
 * Each `int` result is 0 for success, the first column whose pivot is zero (for Cholesky, not
 * positive), counting from 1, or STRIA_SMALL_NON_FINITE. After a failure the arrays hold no answer.
 *
 *   stria_newton_result stria_small_newton(int n, F function, void *data, T *x, T *work,
 *                                          const stria_newton_options *options)
 *       Moves `x` from a first guess to a root of f, for a real T. function(x, f, jacobian, data)
 *       stores f(x) and the matrix of df_i / dx_j; in C++ it may be a lambda. A step is halved
 *       until it lowers the largest |f_i|, so `x` is never left worse than it came. `work` has room
 *       for STRIA_NEWTON_WORK(n) elements. NULL options are the defaults. */
#ifndef STRIA_SMALL_H
#define STRIA_SMALL_H

/* NaN or Inf in the input, or an overflow on the way to the answer. */
enum { STRIA_SMALL_NON_FINITE = -1 };

/* The largest n whose loops a GPU unrolls. */
#ifndef STRIA_SMALL_UNROLLED
#define STRIA_SMALL_UNROLLED 12
#endif

#define STRIA_NEWTON_WORK(n) ((n) * ((n) + 3))

/* Start from all zeros, the defaults. The iteration has converged once every component of a full
 * step is within absolute_tolerance + relative_tolerance * |x_i|; that step is still taken. */
typedef struct stria_newton_options {
    int max_iterations;          /* 0 is 50 */
    int max_halvings;            /* of one step; 0 is 30 */
    double relative_tolerance;   /* 0 is about the square root of T's precision */
    double absolute_tolerance;   /* 0 is a few roundings of the largest |x_i| */
    const double *lower, *upper; /* n bounds each, or NULL; f is never evaluated outside them */
} stria_newton_options;

typedef enum stria_newton_status {
    STRIA_NEWTON_CONVERGED = 0,
    STRIA_NEWTON_SINGULAR = 1,   /* the Jacobian at x is */
    STRIA_NEWTON_NON_FINITE = 2, /* x, f, the Jacobian or the step is */
    STRIA_NEWTON_STALLED = 3,    /* no part of the step helps: a local minimum, a bound or noise */
    STRIA_NEWTON_ITERATION_LIMIT = 4
} stria_newton_status;

typedef struct stria_newton_result {
    stria_newton_status status;
    int iterations;
    double residual; /* the largest |f_i| at the last point that was evaluated and kept */
} stria_newton_result;

/* The rest makes one text, small_generic.h, serve every type: as templates in C++, and in C by
 * including it once for each. Names that end in an underscore are not for use outside. */

#ifdef __CUDACC__
#define STRIA_INLINE_ __host__ __device__ __forceinline__
#else
#define STRIA_INLINE_ static inline __attribute__((always_inline, unused))
#endif

#ifdef __CUDA_ARCH__
#define STRIA_UNROLL_ _Pragma("unroll")
#define STRIA_IN_REGISTERS_(n) ((n) <= STRIA_SMALL_UNROLLED)
#else
#define STRIA_UNROLL_
#define STRIA_IN_REGISTERS_(n) ((n) < 2)
#endif

/* n itself. A GPU compiler is kept from seeing a large one, as unrolling for it takes minutes. */
STRIA_INLINE_ int stria_small_bound_(int n)
{
#ifdef __CUDA_ARCH__
    if (n > STRIA_SMALL_UNROLLED)
        asm("mov.b32 %0, %0;" : "+r"(n));
#endif
    return n;
}

#ifdef __cplusplus

template <class T, int BYTES = sizeof(T)>
struct stria_real_of_ {
    typedef double type;
};
template <class T>
struct stria_real_of_<T, 4> {
    typedef float type;
};
template <class T>
struct stria_real_of_<T, 8> {
    typedef float type;
};
template <>
struct stria_real_of_<double, 8> {
    typedef double type;
};

#define STRIA_T_ T
#define STRIA_REAL_ typename stria_real_of_<T>::type
#define STRIA_NAME_(name) stria_small_##name
#define STRIA_GENERIC_                                                                             \
    template <class T>                                                                             \
    STRIA_INLINE_
#define STRIA_GENERIC_CALLER_                                                                      \
    template <class T, class F>                                                                    \
    STRIA_INLINE_
#define STRIA_FUNCTION_(name) F name
#include "small_generic.h"

#else

#define STRIA_GENERIC_ STRIA_INLINE_
#define STRIA_GENERIC_CALLER_ STRIA_INLINE_
#define STRIA_FUNCTION_(name) void (*(name))(const STRIA_T_ *, STRIA_T_ *, STRIA_T_ *, void *)

#define STRIA_T_ float
#define STRIA_REAL_ float
#define STRIA_NAME_(name) stria_small_##name##_s_
#include "small_generic.h"

#define STRIA_T_ double
#define STRIA_REAL_ double
#define STRIA_NAME_(name) stria_small_##name##_d_
#include "small_generic.h"

#define STRIA_T_ float _Complex
#define STRIA_REAL_ float
#define STRIA_NAME_(name) stria_small_##name##_c_
#include "small_generic.h"

#define STRIA_T_ double _Complex
#define STRIA_REAL_ double
#define STRIA_NAME_(name) stria_small_##name##_z_
#include "small_generic.h"

/* clang-format off */
#define STRIA_PICK_(name, array)                      \
    _Generic(*(array),                                \
        float: stria_small_##name##_s_,               \
        double: stria_small_##name##_d_,              \
        float _Complex: stria_small_##name##_c_,      \
        double _Complex: stria_small_##name##_z_)

#define stria_small_solve(n, a, b) STRIA_PICK_(solve, a)(n, a, b)
#define stria_small_factor(n, a, pivots) STRIA_PICK_(factor, a)(n, a, pivots)
#define stria_small_substitute(n, lu, pivots, b) STRIA_PICK_(substitute, b)(n, lu, pivots, b)
#define stria_small_inverse(n, a, work) STRIA_PICK_(inverse, a)(n, a, work)
#define stria_small_cholesky(n, a) STRIA_PICK_(cholesky, a)(n, a)
#define stria_small_cholesky_solve(n, l, b) STRIA_PICK_(cholesky_solve, b)(n, l, b)
#define stria_small_newton(n, function, data, x, work, options)                  \
    _Generic(*(x), float: stria_small_newton_s_, double: stria_small_newton_d_)( \
        n, function, data, x, work, options)
/* clang-format on */

#endif

#endif
