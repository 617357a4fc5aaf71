# <stria/batched.h> against LAPACKE, and <stria/small.h>.

stria_add_test(batched SOURCES batches.c test_dense.c BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(batch_verdict SOURCES batches.c test_verdict.c BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(batch_certificate SOURCES batches.c test_certificate.c BACKENDS cpu checking gpu)
stria_add_test(batch_calls SOURCES batches.c test_calls.c BACKENDS cpu checking gpu)
stria_add_test(batch_checked SOURCES batches.c test_checked.c BACKENDS cpu checking gpu)
stria_add_test(tridiagonal SOURCES batches.c test_tridiagonal.c BACKENDS cpu checking gpu)
stria_add_test(small SOURCES test_small.c BACKENDS cpu)
stria_add_test(small_compilers SOURCES test_small_compilers.cpp)
target_include_directories(test_small_compilers PRIVATE "${PROJECT_SOURCE_DIR}/include")

# The runs above take the best SIMD level that the processor has.
foreach(level portable avx2)
    foreach(suite batched batch_verdict batch_certificate tridiagonal)
        add_test(NAME ${suite}.cpu-${level} COMMAND test_${suite} cpu)
        set_tests_properties(${suite}.cpu-${level} PROPERTIES ENVIRONMENT STRIA_SIMD=${level})
    endforeach()
endforeach()

if(STRIA_HAVE_CUDA)
    target_link_libraries(test_small_compilers PRIVATE CUDA::nvrtc)
    target_compile_definitions(test_small_compilers PRIVATE
        STRIA_INCLUDE_FOLDER="${PROJECT_SOURCE_DIR}/include")
    stria_add_test(batch_streams SOURCES batches.c test_streams.c ../gpu/delay.cu
                   LIBRARIES CUDA::cudart_static BACKENDS gpu)
endif()
