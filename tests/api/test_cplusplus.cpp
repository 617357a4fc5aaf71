// The public headers and the shared library, from C++.
#include <stria/stria.h>

#include <array>
#include <complex>
#include <csetjmp>
#include <cstdarg>
#include <memory>

extern "C" {
#include <cmocka.h>
}

namespace
{

// [0 2; -3 0] x = (1, -4), with both sides multiplied by `unit`.
template <typename T>
void check_solve(T unit, stria_type type)
{
    const std::unique_ptr<stria_context, decltype(&stria_destroy)> context(stria_create(),
                                                                           stria_destroy);
    std::array<T, 4> a = {T(0), T(2) * unit, T(-3) * unit, T(0)};
    std::array<T, 2> x = {unit, T(-4) * unit};
    std::array<int64_t, 2> pivots{};
    const stria_matrix matrix = stria_row_major(a.data(), 2, 2, 2);

    assert_int_equal(matrix.type, type);
    assert_int_equal(stria_lu_factor(context.get(), matrix, pivots.data(), nullptr), STRIA_OK);
    assert_int_equal(stria_lu_solve(context.get(), STRIA_PLAIN, matrix, pivots.data(),
                                    stria_vector(x.data(), 2)),
                     STRIA_OK);
    assert_true(std::abs(x[0] - T(4) / T(3)) < 1e-6);
    assert_true(std::abs(x[1] - T(0.5)) < 1e-6);
}

void views_take_their_type_from_the_pointer(void ** /*state*/)
{
    check_solve<float>(1, STRIA_FLOAT);
    check_solve<double>(1, STRIA_DOUBLE);
    check_solve<std::complex<float>>({0, 1}, STRIA_COMPLEX_FLOAT);
    check_solve<std::complex<double>>({0, 1}, STRIA_COMPLEX_DOUBLE);
}

} // namespace

int main()
{
    const std::array<CMUnitTest, 1> tests = {
        {cmocka_unit_test(views_take_their_type_from_the_pointer)}};
    return _cmocka_run_group_tests("C++", tests.data(), tests.size(), nullptr, nullptr);
}
