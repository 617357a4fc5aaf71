# The steppers. The checking back end compiles no kernels, but factors for large systems.

add_library(stria_test_stepping STATIC stepping.c)
target_link_libraries(stria_test_stepping PUBLIC stria_test_support stria_example_models)

stria_add_test(ode SOURCES test_ode.c methods.c ensembles.c samples.c switches.c scales.c
               LIBRARIES stria_test_stepping BACKENDS cpu gpu gpu-portable)
stria_add_test(ode_callbacks SOURCES test_callbacks.c LIBRARIES stria_test_stepping
               BACKENDS cpu checking gpu)
stria_add_test(ode_engines SOURCES test_engines.c LIBRARIES stria_test_stepping BACKENDS cpu)
stria_add_test(ode_large_loops SOURCES test_large_loops.c LIBRARIES stria_test_stepping BACKENDS cpu)
stria_add_test(ode_sparse_lu SOURCES test_sparse_lu.c LIBRARIES stria_test_stepping
               BACKENDS cpu gpu)

if(TARGET stria_jit)
    stria_add_test(ode_compile SOURCES test_compile.cpp
                   LIBRARIES stria_jit stria_objects stria_test_stepping)
endif()

get_property(tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "STRIA_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels")

add_test(NAME ode_engines.portable COMMAND test_ode_engines cpu)
set_tests_properties(ode_engines.portable PROPERTIES ENVIRONMENT STRIA_SIMD=portable)
