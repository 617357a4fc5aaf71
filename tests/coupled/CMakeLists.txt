# The example models of coupled cells, each against its known answer.

stria_add_test(coupled SOURCES test_coupled.c grids.c networks.c running.c
               LIBRARIES stria_example_models stria_plain_loops BACKENDS cpu gpu)
set_tests_properties(coupled.cpu coupled.gpu PROPERTIES
    ENVIRONMENT "STRIA_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels")
