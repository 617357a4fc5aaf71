# What only the CPU back end has: its threads, its limits on memory, and its SIMD levels.

stria_add_test(threads SOURCES test_threads.c BACKENDS cpu)
stria_add_test(limits SOURCES test_limits.c BACKENDS cpu)

# The plain runs take the processor's best level. One that it lacks falls to the next below.
foreach(level portable avx2)
    foreach(suite movement arithmetic panel)
        add_test(NAME ${suite}.cpu-${level} COMMAND test_${suite} cpu)
        set_tests_properties(${suite}.cpu-${level} PROPERTIES
            ENVIRONMENT STRIA_SIMD=${level} TIMEOUT 900)
    endforeach()
endforeach()
