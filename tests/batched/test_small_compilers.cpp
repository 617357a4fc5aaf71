// <stria/small.h> under other compilers than C's: C++ here, and NVRTC, which needs no GPU.
#include <stria/small.h>

#include <complex>
#include <csetjmp>
#include <cstdarg>
#include <string>

extern "C" {
#include <cmocka.h>
}

#ifdef STRIA_INCLUDE_FOLDER
#include <nvrtc.h>
#endif

namespace
{

void cplusplus_takes_its_own_complex_numbers_and_lambdas(void ** /*state*/)
{
    std::complex<double> a[] = {0, {0, 2}, -3, 0};
    std::complex<double> b[] = {1, -6};
    double x[] = {9};
    double work[STRIA_NEWTON_WORK(1)];
    const auto square = [](const double *at, double *f, double *slope, void *) {
        *f = *at * *at - 4;
        *slope = 2 * *at;
    };

    assert_int_equal(stria_small_solve(2, a, b), 0);
    assert_true(b[0] == 2.0 && b[1] == std::complex<double>(0, -0.5));
    assert_int_equal(stria_small_newton(1, square, nullptr, x, work, nullptr).status,
                     STRIA_NEWTON_CONVERGED);
    assert_true(std::abs(*x - 2) < 1e-15);
}

void nvrtc_keeps_eight_equations_in_registers(void ** /*state*/)
{
#ifdef STRIA_INCLUDE_FOLDER
    const char *source = R"(
        #include <stria/small.h>
        __global__ void kernel(double *data, int *info)
        {
            double a[64], b[8];
            int pivots[8];
            #pragma unroll
            for (int i = 0; i < 64; i++)
                a[i] = b[i % 8] = data[i];
            *info = stria_small_factor(8, a, pivots);
            stria_small_substitute(8, a, pivots, b);
            *info |= stria_small_inverse(8, a, pivots);
            *info |= stria_small_solve(8, a, b);
            #pragma unroll
            for (int i = 0; i < 8; i++)
                data[i] = b[i];
        })";
    const char *options[] = {"-arch=sm_75", ("-I" STRIA_INCLUDE_FOLDER), "--ptxas-options=-v"};
    nvrtcProgram program = nullptr;
    size_t bytes = 0;

    assert_int_equal(nvrtcCreateProgram(&program, source, "user.cu", 0, nullptr, nullptr),
                     NVRTC_SUCCESS);

    const nvrtcResult result = nvrtcCompileProgram(program, 3, options);
    nvrtcGetProgramLogSize(program, &bytes);
    std::string log(bytes, '\0');
    nvrtcGetProgramLog(program, log.data());
    nvrtcDestroyProgram(&program);
    if (result != NVRTC_SUCCESS || log.find(" 0 bytes stack frame") == std::string::npos)
        fail_msg("%s", log.c_str());
#else
    skip();
#endif
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(cplusplus_takes_its_own_complex_numbers_and_lambdas),
        cmocka_unit_test(nvrtc_keeps_eight_equations_in_registers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
