# What only the CPU back end has: its threads, its limits on memory, and its SIMD levels.

stria_add_test(threads SOURCES test_threads.c BACKENDS cpu)
stria_add_test(limits SOURCES test_limits.c BACKENDS cpu)
stria_add_test(thread_count SOURCES test_thread_count.c BACKENDS cpu)

find_package(OpenMP COMPONENTS C QUIET)
if(OpenMP_C_FOUND)
    stria_add_test(binding SOURCES test_binding.c LIBRARIES OpenMP::OpenMP_C BACKENDS cpu)
    set_property(TEST binding.cpu APPEND PROPERTY ENVIRONMENT OMP_PROC_BIND=true OMP_PLACES=threads
        OPENBLAS_NUM_THREADS=1024 STRIA_NUM_THREADS=)
endif()

# The plain runs take the processor's best level. One that it lacks falls to the next below.
foreach(level portable avx2)
    foreach(suite movement arithmetic triangles panel)
        add_test(NAME ${suite}.cpu-${level} COMMAND test_${suite} cpu)
        set_tests_properties(${suite}.cpu-${level} PROPERTIES
            ENVIRONMENT STRIA_SIMD=${level} TIMEOUT 900)
    endforeach()
endforeach()
