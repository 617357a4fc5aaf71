// The largest and the sum of some moduli.
#pragma once

namespace gpu
{

struct alignas(16) totals {
    double largest, sum;

    __device__ void include(totals other)
    {
        largest = other.largest > largest ? other.largest : largest;
        sum += other.sum;
    }

    // A comparison drops a NaN, but the sum keeps it.
    __device__ double largest_or_nan() const
    {
        return isnan(sum) ? NAN : largest;
    }
};

} // namespace gpu
