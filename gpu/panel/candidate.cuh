// The arg-max that finds a pivot: the largest magnitude wins, and of equals the first row.
#pragma once

#include "warp.cuh"

#include <climits>

namespace gpu
{

// A candidate pivot. `Index` is wide enough for the panel's rows.
template <class Index>
struct alignas(16) basic_candidate {
    uint32_t high, low; // the magnitude's bits, which order as it does; NaN beats everything
    Index position;     // where LAPACK, which moves rows at once, would have the row now
    Index row;          // where it is stored

    // Loses to every real candidate, even one of zero.
    static __device__ basic_candidate none()
    {
        return {0, 0, static_cast<Index>(~std::make_unsigned_t<Index>{0} >> 1), 0};
    }

    static __device__ basic_candidate of(float magnitude, Index position, Index row)
    {
        return {__float_as_uint(magnitude), 0, position, row};
    }

    static __device__ basic_candidate of(double magnitude, Index position, Index row)
    {
        return {static_cast<uint32_t>(__double2hiint(magnitude)),
                static_cast<uint32_t>(__double2loint(magnitude)), position, row};
    }

    __device__ bool beats(const basic_candidate &other) const
    {
        const uint64_t own = uint64_t{high} << 32 | low;
        const uint64_t theirs = uint64_t{other.high} << 32 | other.low;
        return own > theirs || (own == theirs && position < other.position);
    }
};

using candidate = basic_candidate<int>;

// The lane with the best candidate, or lane 0 if none has any. The leading 32 bits nearly always
// decide.
__device__ inline int winning_lane(const candidate &own)
{
    bool leading = own.high == warp_max(own.high);
    const unsigned leaders = __ballot_sync(ALL_LANES, leading);

    if (__builtin_expect((leaders & (leaders - 1)) != 0, 0)) {
        leading &= own.low == warp_max(leading ? own.low : 0);
        const unsigned earliness = leading ? ~static_cast<unsigned>(own.position) : 0;
        return __ffs(__ballot_sync(ALL_LANES, earliness == warp_max(earliness))) - 1;
    }
    return WARP - 1 - __clz(leaders);
}

// A candidate together with its row of the strip, so that the winner's row needs no second
// exchange.
template <class T, int WIDTH>
struct offer {
    candidate terms;
    divisor<T> by; // of row[0]
    alignas(16) T row[WIDTH];
};

// The best of at most 32 offers in shared memory. Each warp works it out for itself.
template <class Offer>
__device__ const Offer &best_offer(const Offer *offers, int count)
{
    return offers[winning_lane(lane_id() < count ? offers[lane_id()].terms : candidate::none())];
}

} // namespace gpu
