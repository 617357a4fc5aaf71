#include "gemm/int8/moduli.h"

#include <array>
#include <cmath>

namespace gpu::int8
{

namespace
{

// Coprime and as large as a byte allows. Their products have 110 and 111 bits.
constexpr std::array real_moduli = {256, 255, 253, 251, 247, 241, 239,
                                    233, 229, 227, 223, 217, 211, 199};
constexpr std::array complex_moduli = {241, 233, 229, 221, 205, 197, 193, 181,
                                       173, 157, 149, 137, 113, 109, 101};
static_assert(real_moduli.size() == REAL_PLANES && 2 * complex_moduli.size() == COMPLEX_PLANES);

// An inner product must stay below half the product of the moduli, with room for roundings.
constexpr long double largest_share = 0.499L;

int inverse_of(int x, int p)
{
    int inverse = 1;

    while (inverse * x % p != 1)
        inverse++;
    return inverse;
}

int root_of_minus_one(int p)
{
    int root = 1;

    while (root * root % p != p - 1)
        root++;
    return root;
}

// x / p, rounded.
fraction fraction_of(int x, int p)
{
    const auto bits = static_cast<uint64_t>(((static_cast<__uint128_t>(x % p) << 64) + p / 2) / p);
    const auto low = static_cast<int32_t>(bits);

    return {low, static_cast<uint32_t>((bits - low) >> 32)};
}

// The plane that takes x + i y to x + root y. A real one has a root of 0.
plane plane_of(int p, int root, __uint128_t product)
{
    const int weight = inverse_of(static_cast<int>(product / p % p), p);
    const auto sign_bit = static_cast<int>((uint64_t{1} << 63) % p);
    plane made{};

    made.p = {p, static_cast<int32_t>(((int64_t{1} << modulus::SHIFT) + p / 2) / p)};
    for (int byte = 0, power = 1; byte < 8; byte++, power = power * 256 % p) {
        made.byte_weights[0][byte / 4] |= static_cast<uint32_t>(power) << byte % 4 * 8;
        made.byte_weights[1][byte / 4] |= static_cast<uint32_t>(power * root % p) << byte % 4 * 8;
    }
    made.offset = p - sign_bit * (1 + root) % p;
    made.weights[0] = fraction_of(root != 0 ? weight * inverse_of(2, p) : weight, p);
    made.weights[1] = fraction_of(root != 0 ? weight * inverse_of(2 * root, p) : 0, p);
    return made;
}

template <class Moduli>
basis basis_of(const Moduli &moduli, bool is_complex)
{
    __uint128_t product = 1;
    basis made{};

    for (const int p : moduli)
        product *= p;
    for (const int p : moduli) {
        const int root = is_complex ? root_of_minus_one(p) : 0;

        made.planes[made.count++] = plane_of(p, root, product);
        if (is_complex)
            made.planes[made.count++] = plane_of(p, p - root, product);
    }

    const auto whole = static_cast<long double>(product);
    made.longest = static_cast<double>(std::sqrt(largest_share * whole));
    made.unit = static_cast<double>(std::ldexp(whole, -64) / made.longest / made.longest);
    return made;
}

} // namespace

const basis &basis_for(stria_type type)
{
    static const basis for_real = basis_of(real_moduli, false);
    static const basis for_complex = basis_of(complex_moduli, true);

    return is_complex(type) ? for_complex : for_real;
}

} // namespace gpu::int8
