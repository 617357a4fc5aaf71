# libstria_sundials under the real CVODE, IDA and ARKODE. -DSUNDIALS_ROOT chooses their version.

if(NOT TARGET stria_sundials OR NOT TARGET Sundials::cvode OR NOT TARGET Sundials::ida
   OR NOT TARGET Sundials::arkode OR NOT STRIA_SUNDIALS_PRECISION STREQUAL "DOUBLE")
    add_test(NAME sundials COMMAND sh -c "echo 'skipped: no SUNDIALS in double precision'; exit 77")
    set_tests_properties(sundials PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

add_executable(test_sundials integrators.c test_sundials.c)
target_link_libraries(test_sundials PRIVATE
    stria::sundials Sundials::cvode Sundials::ida Sundials::arkode PkgConfig::CMOCKA m)
foreach(device cpu gpu)
    add_test(NAME sundials.${device} COMMAND test_sundials ${device})
    set_tests_properties(sundials.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
set_tests_properties(sundials.gpu PROPERTIES LABELS gpu)

add_executable(example_cvode "${PROJECT_SOURCE_DIR}/examples/cvode.c")
target_link_libraries(example_cvode PRIVATE stria::sundials Sundials::cvode m)
add_test(NAME sundials.example COMMAND example_cvode)
