# What only a real GPU can show. These programs call CUDA themselves, as a user's would.

if(NOT STRIA_HAVE_CUDA)
    return()
endif()

stria_add_test(streams SOURCES test_streams.c delay.cu LIBRARIES CUDA::cudart_static
               BACKENDS gpu gpu-portable)
stria_add_test(large SOURCES test_large.c LIBRARIES stria_gpu_entries BACKENDS gpu gpu-portable)
stria_add_test(int8_products SOURCES test_int8_products.c BACKENDS gpu gpu-portable)
stria_add_test(int8_solves SOURCES test_int8_solves.c
               LIBRARIES stria_test_definite stria_test_solving CUDA::cudart_static
               BACKENDS gpu gpu-portable)
stria_add_test(strides SOURCES test_strides.c LIBRARIES stria_test_definite BACKENDS gpu)
stria_add_test(watchdog SOURCES test_watchdog.c LIBRARIES stria_test_stepping BACKENDS gpu)
stria_add_test(unloadable SOURCES test_unloadable.c BACKENDS cpu)
set_tests_properties(unloadable.cpu PROPERTIES LABELS gpu)

# stria_add_gpu_variant(NAME VARIABLE=VALUE PROGRAM PART_OF_A_TEST_NAME)
function(stria_add_gpu_variant name environment program part)
    add_test(NAME ${name} COMMAND ${program} gpu ${part})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu ENVIRONMENT "${environment}")
endfunction()

stria_add_gpu_variant(arithmetic.gpu-tf32 NVIDIA_TF32_OVERRIDE=1 test_arithmetic "")
if(TARGET stria_lapack)
    stria_add_test(caller SOURCES test_caller.c delay.cu BACKENDS gpu
                   LIBRARIES stria_lapack stria_test_definite CUDA::cudart_static)
    stria_add_gpu_variant(caller.gpu-drop-in-on-cpu STRIA_DEVICE=cpu test_caller drop_in)
endif()

# They measure or fill the GPU's free memory, or time it.
set_tests_properties(large.gpu large.gpu-portable strides.gpu watchdog.gpu PROPERTIES RUN_SERIAL ON)
