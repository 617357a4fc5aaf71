# What only a real GPU can show. These programs call CUDA themselves, as a user's would.

if(NOT STRIA_HAVE_CUDA)
    return()
endif()

stria_add_test(streams SOURCES test_streams.c delay.cu LIBRARIES CUDA::cudart_static
               BACKENDS gpu gpu-portable)
stria_add_test(large SOURCES test_large.c LIBRARIES stria_gpu_entries BACKENDS gpu gpu-portable)

# They measure the GPU's free memory.
set_tests_properties(large.gpu large.gpu-portable PROPERTIES RUN_SERIAL ON)
