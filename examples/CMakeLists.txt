# Each example is also a test.

add_executable(example_first first.c)
target_link_libraries(example_first PRIVATE stria::stria)
add_test(NAME example.first COMMAND example_first)
set_tests_properties(example.first PROPERTIES
    PASS_REGULAR_EXPRESSION "^ok: x = \\(1\\.33333, 0\\.5\\)")

add_executable(example_capacitance capacitance.c)
target_link_libraries(example_capacitance PRIVATE stria::io m)

add_executable(example_cylinder cylinder.c)
target_link_libraries(example_cylinder PRIVATE stria::stria m)
add_test(NAME example.cylinder COMMAND example_cylinder 500 2)
set_tests_properties(example.cylinder PROPERTIES FAIL_REGULAR_EXPRESSION " 0\\.0 MB written")

add_executable(example_polynomial_fit polynomial_fit.c)
target_link_libraries(example_polynomial_fit PRIVATE stria::stria m)
add_test(NAME example.polynomial_fit COMMAND example_polynomial_fit)
set_tests_properties(example.polynomial_fit PROPERTIES
    PASS_REGULAR_EXPRESSION "Householder QR\nexp\\(t\\) = 1\\.000 \\+ 1\\.000 t \\+ 0\\.500 t")

# What demo.sh runs. The core library brings the GPU module with it, if there is a GPU.
add_custom_target(demo_programs)
if(TARGET stria_command)
    add_dependencies(demo_programs example_capacitance stria_command)
    add_test(NAME example.demo COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/demo.sh" "${PROJECT_BINARY_DIR}")
endif()

add_subdirectory(models)
foreach(name sweep nonlocal)
    add_executable(example_${name} ${name}.c)
    target_link_libraries(example_${name} PRIVATE stria::stria m)
endforeach()
add_test(NAME example.sweep COMMAND example_sweep)
set_tests_properties(example.sweep PROPERTIES PASS_REGULAR_EXPRESSION "a = 0\\.7158 at t = 40")
add_test(NAME example.nonlocal COMMAND example_nonlocal 400)
set_tests_properties(example.nonlocal PROPERTIES PASS_REGULAR_EXPRESSION "after 50 steps, with 1 f")

add_executable(example_gaussian_process gaussian_process.c)
target_link_libraries(example_gaussian_process PRIVATE stria::stria m)
add_test(NAME example.gaussian_process COMMAND example_gaussian_process)
set_tests_properties(example.gaussian_process PROPERTIES
    PASS_REGULAR_EXPRESSION "scale 2\\.0: [^\n]* = (0\\.9[7-9]|1\\.0[0-2]) [^\n]*Cholesky")

add_executable(example_batch batch.c)
target_link_libraries(example_batch PRIVATE stria::stria)
add_test(NAME example.batch COMMAND example_batch)
set_tests_properties(example.batch PROPERTIES
    PASS_REGULAR_EXPRESSION "^ok: \\(1\\.33333, 0\\.5\\)\nsingular: .*\nok: \\(1, 2\\)")

# Robertson's reaction leaves 0.7158 at t = 40.
function(add_reactions_example name source)
    add_executable(example_${name} ${source})
    target_include_directories(example_${name} PRIVATE ../include)
    add_test(NAME example.${name} COMMAND example_${name})
    set_tests_properties(example.${name} PROPERTIES
        PASS_REGULAR_EXPRESSION "rate 0\\.04 leaves 0\\.716" SKIP_RETURN_CODE 77)
endfunction()
add_reactions_example(reactions reactions.c)
if(STRIA_HAVE_CUDA)
    add_reactions_example(reactions_gpu reactions.cu)
    set_tests_properties(example.reactions_gpu PROPERTIES LABELS gpu)
endif()

# The sum over the zeros j of J0 of 2 exp(-j^2 t) / (j J1(j)) is 0.2825 at t = 0.3.
add_executable(example_heat heat.c)
target_link_libraries(example_heat PRIVATE stria::stria)
add_test(NAME example.heat COMMAND example_heat)
set_tests_properties(example.heat PROPERTIES PASS_REGULAR_EXPRESSION "u = 0\\.28[0-4] at t = 0\\.3")

add_executable(example_oscillators oscillators.c)
target_link_libraries(example_oscillators PRIVATE stria::io m)
if("LIBZIP" IN_LIST STRIA_IO_LIBRARIES)
    add_test(NAME example.oscillators COMMAND sh -c
        "rm -f phases.npz; printf '0 1 1\\n1 0 1\\n1 1 0\\n' >three.txt; $0 three.txt phases.npz && $0 three.txt phases.npz"
        $<TARGET_FILE:example_oscillators>)
    set_tests_properties(example.oscillators PROPERTIES
        PASS_REGULAR_EXPRESSION "coherence (1\\.00|0\\.99) at t = 20")
endif()
