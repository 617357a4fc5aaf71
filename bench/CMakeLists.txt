# stria-bench: the public API against cuSOLVER and LAPACKE. Without nvcc it has the CPU cases only.

pkg_check_modules(BENCH_PEERS REQUIRED IMPORTED_TARGET lapacke openblas)

# The plain loops that coupled cells are held against, with every liberty for the compiler.
add_library(stria_plain_loops STATIC coupled/plain_grids.c coupled/plain_networks.c)
target_include_directories(stria_plain_loops PUBLIC . ../include)
target_compile_options(stria_plain_loops PRIVATE -ffast-math)
target_link_libraries(stria_plain_loops PUBLIC m)

add_executable(stria-bench
    cases.c
    ceiling.c
    coupled/errors.c
    coupled/trial.c
    cpu_machine.c
    dense.c
    families/batched.c
    families/batched_cpu.c
    families/cholesky.c
    families/coupled.c
    families/factor.c
    families/least_squares.c
    families/ode.c
    families/out_of_core.c
    families/solve.c
    families/substitute.c
    host_entries.c
    main.c
    output.c
    timing.c
    versions.c)
target_include_directories(stria-bench PRIVATE .)
target_link_libraries(stria-bench PRIVATE stria stria_plain_loops PkgConfig::BENCH_PEERS Threads::Threads m)

# CVODE is the peer of the stiff ODE cases, where SUNDIALS is optimized and has its LAPACK solvers.
target_link_libraries(stria-bench PRIVATE stria_example_models)
if(TARGET Sundials::cvode AND STRIA_SUNDIALS_PRECISION STREQUAL "DOUBLE")
    target_sources(stria-bench PRIVATE cvode.c)
    target_link_libraries(stria-bench PRIVATE Sundials::cvode)
    target_compile_definitions(stria-bench PRIVATE STRIA_BENCH_CVODE)
    if(STRIA_SUNDIALS_IS_RELEASE AND TARGET Sundials::sunlinsollapackdense)
        target_link_libraries(stria-bench PRIVATE
            Sundials::sunlinsollapackdense Sundials::sunlinsollapackband)
        target_compile_definitions(stria-bench PRIVATE STRIA_BENCH_FAST_SUNDIALS)
    endif()
    if(TARGET stria_sundials)
        target_sources(stria-bench PRIVATE families/sundials.c)
        target_link_libraries(stria-bench PRIVATE stria_sundials)
        set_property(SOURCE cases.c APPEND PROPERTY COMPILE_DEFINITIONS STRIA_BENCH_SUNDIALS)
        add_test(NAME bench.sundials
                 COMMAND stria-bench cvode/cpu/d/50 cvode-blocks/cpu/d/3 --repeats 1)
    endif()
endif()
add_test(NAME bench.ode COMMAND stria-bench ode/cpu/rober ode/cpu/pollu ode/cpu/chain5 --repeats 1
         --no-baseline)

if(STRIA_HAVE_CUDA)
    # The tests of very large matrices make their input in the same way.
    add_library(stria_gpu_entries STATIC gpu_entries.cu)
    target_include_directories(stria_gpu_entries PUBLIC . ../include)
    target_link_libraries(stria_gpu_entries PUBLIC CUDA::cudart_static)

    target_sources(stria-bench PRIVATE gpu_machine.c families/least_squares_gpu.c)
    target_link_libraries(stria-bench PRIVATE stria_gpu_entries CUDA::cublas CUDA::cusolver)
    target_compile_definitions(stria-bench PRIVATE STRIA_BENCH_GPU)
    target_sources(stria-bench PRIVATE families/batched_gpu.c coupled/gpu_peers.cu
                   coupled/waves_peer.c)
    target_link_libraries(stria-bench PRIVATE CUDA::cublas CUDA::cusparse)
endif()

add_test(NAME bench.cpu COMMAND stria-bench lu/cpu/s/33 lu-row/cpu/z/70 nopivot/cpu/d/65
         getrs/cpu/c/90 checked/cpu/d/50 mixed/cpu/z/80 host/cpu/d/40 ooc/cpu/z/700
         --pad 3 --repeats 1 --profile)
add_test(NAME bench.cholesky COMMAND stria-bench potrf/cpu/d/150 potrf-upper/cpu/c/33 --repeats 1)
add_test(NAME bench.lstsq COMMAND stria-bench lstsq/cpu/d/300x40 lstsq-row/cpu/d/300x7
         lstsq-qr/cpu/d/90x90 --repeats 1)
add_test(NAME bench.batched COMMAND stria-bench batched/cpu/s/5 batched-row/cpu/z/9
         interleaved/cpu/d/3 tridiagonal/cpu/c/17 --repeats 1)
add_test(NAME bench.coupled COMMAND stria-bench grid/cpu/advection/1001 grid/cpu/acoustic/13
         grid/cpu/waves10/40 grid/cpu/brusselator/21 network/cpu/columns/300 network/cpu/nbody/203
         --repeats 1)
add_test(NAME bench.peer_version COMMAND stria-bench mixed/cpu/d/81 --cpu-time --json --repeats 1)
set_tests_properties(bench.peer_version PROPERTIES
    PASS_REGULAR_EXPRESSION "LAPACKE.* \\(OpenBLAS [0-9]+\\.[0-9]+.*\"correct\": true"
    FAIL_REGULAR_EXPRESSION "cannot run|backward error")

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_Interpreter_FOUND)
    add_test(NAME bench.published
             COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/publish.py" --check)
    add_test(NAME bench.publishing
             COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/test_publish.py")
endif()
