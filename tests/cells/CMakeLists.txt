# The engine of coupled cells. tests/coupled has the examples, and the helpers that both use.

stria_add_test(cells SOURCES test_cells.c adaptive.c calls.c distances.c watch.c methods.c stencils.c sums.c
               ../coupled/running.c
               LIBRARIES stria_example_models BACKENDS cpu gpu)
add_test(NAME cells.portable COMMAND test_cells cpu)
set_tests_properties(cells.portable PROPERTIES ENVIRONMENT STRIA_SIMD=portable)
set_property(TEST cells.gpu APPEND PROPERTY
    ENVIRONMENT "STRIA_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels")

if(TARGET stria_jit)
    stria_add_test(cells_compile SOURCES test_compile.cpp
                   LIBRARIES stria_jit stria_objects stria_example_models)
endif()
