// Arithmetic that is written the same way for real and complex elements.
#pragma once

#include <cstdint>
#include <type_traits>

namespace gpu
{

template <class R>
struct alignas(2 * sizeof(R)) complex {
    R re, im;
};

template <class T>
struct real_of {
    using type = T;
};

template <class R>
struct real_of<complex<R>> {
    using type = R;
};

template <class T>
using real = typename real_of<T>::type;

// Real numbers in one element.
template <class T>
constexpr int PARTS = std::is_floating_point_v<T> ? 1 : 2;

template <class T>
__device__ real<T> real_part(T x)
{
    if constexpr (PARTS<T> == 1)
        return x;
    else
        return x.re;
}

template <class T>
__device__ real<T> imaginary_part(T x)
{
    if constexpr (PARTS<T> == 1)
        return 0;
    else
        return x.im;
}

// A real T takes the real part.
template <class T>
__host__ __device__ T from_parts(real<T> re, real<T> im)
{
    if constexpr (PARTS<T> == 1)
        return re;
    else
        return {re, im};
}

template <class To, class From>
__device__ To convert(From x)
{
    return from_parts<To>(real_part(x), imaginary_part(x));
}

template <class T>
__device__ T conjugate(T x)
{
    return from_parts<T>(real_part(x), -imaginary_part(x));
}

template <class R>
__device__ complex<R> operator+(complex<R> x, complex<R> y)
{
    return {x.re + y.re, x.im + y.im};
}

template <class R>
__device__ complex<R> operator*(complex<R> x, R y)
{
    return {x.re * y, x.im * y};
}

template <class R>
__device__ complex<R> operator*(complex<R> x, complex<R> y)
{
    return {fma(x.re, y.re, -x.im * y.im), fma(x.re, y.im, x.im * y.re)};
}

// c - a b
template <class T>
__device__ T minus_product(T c, T a, T b)
{
    if constexpr (PARTS<T> == 1)
        return fma(-a, b, c);
    else
        return {fma(a.im, b.im, fma(-a.re, b.re, c.re)), fma(-a.im, b.re, fma(-a.re, b.im, c.im))};
}

template <class T>
__device__ bool is_zero(T x)
{
    return real_part(x) == 0 && imaginary_part(x) == 0;
}

// |re| + |im|, by which pivots are ranked.
template <class T>
__device__ real<T> magnitude(T x)
{
    if constexpr (PARTS<T> == 1)
        return fabs(x);
    else
        return fabs(x.re) + fabs(x.im);
}

template <class T>
__device__ double modulus(T x)
{
    if constexpr (PARTS<T> == 1)
        return fabs(x);
    else // hypot(Inf, NaN) is Inf
        return isnan(x.re) || isnan(x.im) ? NAN : hypot(double{x.re}, double{x.im});
}

template <class T>
__device__ real<T> largest_part(T x)
{
    if constexpr (PARTS<T> == 1)
        return fabs(x);
    else
        return fmax(fabs(x.re), fabs(x.im));
}

// A normal power of two whose product with |x| is near 1, or as near as such a power gets it.
__device__ inline float normalizer(float x)
{
    return __int_as_float(max(0x7f000000 - (__float_as_int(x) & 0x7f800000), 0x00800000));
}

__device__ inline double normalizer(double x)
{
    return __hiloint2double(max(0x7fe00000 - (__double2hiint(x) & 0x7ff00000), 0x00100000), 0);
}

// 1 / x for an x far from both ends of the range, by Newton's method from the hardware's estimate.
// Unlike a division it has no branch, so other instructions can fill its waits.
__device__ inline float reciprocal_of(float x)
{
    float r;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    return fma(r, fma(-x, r, 1.0F), r);
}

__device__ inline double reciprocal_of(double x)
{
    double r;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    const double error = fma(-x, r, 1.0);
    r = fma(r, fma(error, error, error), r);
    return fma(r, fma(-x, r, 1.0), r);
}

// Division by d as two products. The reciprocal is that of d scaled to about 1, as 1 / d overflows
// for a subnormal d, and |d|^2 leaves the range for half of all complex ones.
template <class T>
struct divisor {
    T reciprocal;
    real<T> scale;

    static __device__ divisor of(T d)
    {
        if constexpr (PARTS<T> == 1) {
            return {reciprocal_of(d * normalizer(d)), normalizer(d)};
        } else {
            const real<T> scale = normalizer(largest_part(d));
            d = d * scale;
            return {conjugate(d) * reciprocal_of(d.re * d.re + d.im * d.im), scale};
        }
    }

    // Elimination leaves a column with a zero pivot as it is.
    static __device__ divisor of_pivot(T d)
    {
        return of(is_zero(d) ? from_parts<T>(1, 0) : d);
    }

    __device__ T divide(T x) const
    {
        return (x * scale) * reciprocal;
    }
};

} // namespace gpu
