# libstria_lapack: LAPACK's own testers, what they miss, and a Fortran program that links it.

if(NOT TARGET stria_lapack)
    add_test(NAME lapack COMMAND sh -c "echo 'skipped: the adapters are not built'; exit 77")
    set_tests_properties(lapack PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

find_package(Threads REQUIRED)

stria_add_test(lapack_contract SOURCES contract.c LIBRARIES stria_lapack Threads::Threads)
target_include_directories(test_lapack_contract PRIVATE
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
set_target_properties(test_lapack_contract PROPERTIES ENABLE_EXPORTS ON) # its own xerbla_

stria_add_test(lapack_failures SOURCES failures.c LIBRARIES stria_lapack_objects)
target_link_options(test_lapack_failures PRIVATE
    "LINKER:--wrap=stria_lu_factor,--wrap=stria_lu_solve,--wrap=stria_in_place_can_repeat")

# A program that was not built with ASan must load its runtime before any library that was.
set(preload "$<TARGET_FILE:stria_lapack>")
if(STRIA_SANITIZE)
    set(runtime libasan.so)
    if(CMAKE_C_COMPILER_ID MATCHES Clang)
        set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
    endif()
    execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=${runtime}
                    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(preload "${runtime}:${preload}")
endif()

add_library(wide_lapack SHARED wide_lapack.c)
add_executable(test_wide_program wide_program.c)
target_link_libraries(test_wide_program PRIVATE wide_lapack)
add_dependencies(test_wide_program stria_lapack)
add_test(NAME lapack_wide_integers COMMAND env "LD_PRELOAD=${preload}" $<TARGET_FILE:test_wide_program>)

set(STRIA_LAPACK_TESTERS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack" CACHE PATH
    "The folder of LAPACK's xlintsts and its kin; their tests skip where they are absent")
# Narrow stripes reach every edge of the library's code; by default small calls are unblocked.
foreach(type s d c z)
    foreach(width 0 3)
        set(name lapack_tester.${type}.width${width})
        add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run_tester.sh"
                 "${STRIA_LAPACK_TESTERS}" ${type} "${preload}" ${width})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
    endforeach()
endforeach()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    add_executable(heat_rod "${PROJECT_SOURCE_DIR}/examples/heat_rod.f90")
    target_link_libraries(heat_rod PRIVATE stria_lapack)
    add_test(NAME lapack_fortran COMMAND heat_rod)
    set_tests_properties(lapack_fortran PROPERTIES
        ENVIRONMENT STRIA_VERBOSE=1
        PASS_REGULAR_EXPRESSION "stria: dgesv n=499 nrhs=1 info=0.*middle: 0.125000"
        FAIL_REGULAR_EXPRESSION "ERROR")
else()
    add_test(NAME lapack_fortran COMMAND sh -c "echo 'skipped: no Fortran compiler'; exit 77")
    set_tests_properties(lapack_fortran PROPERTIES SKIP_RETURN_CODE 77)
endif()
