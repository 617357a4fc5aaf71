# The test suite. Every folder here with a CMakeLists.txt registers its own programs.

set(STRIA_TEST_DATA "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
    "Public matrices and files; tests that need them skip where this folder is absent")

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)

# stria_add_test(NAME SOURCES file... [LIBRARIES target...] [BACKENDS name...])
#
# Builds the cmocka program test_NAME, with the macro STRIA_TEST_DATA as a string. With BACKENDS it
# also links support/ and the library's objects, and runs once for each as the test NAME.BACKEND.
# A program that exits with 77 has skipped.
function(stria_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;BACKENDS")
    add_executable(test_${name} ${arg_SOURCES})
    target_link_libraries(test_${name} PRIVATE PkgConfig::CMOCKA m ${arg_LIBRARIES})
    target_include_directories(test_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
    target_compile_definitions(test_${name} PRIVATE STRIA_TEST_DATA="${STRIA_TEST_DATA}")

    if(NOT arg_BACKENDS)
        add_test(NAME ${name} COMMAND test_${name})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
        return()
    endif()
    target_link_libraries(test_${name} PRIVATE stria_test_support stria_objects)
    if(TARGET stria_gpu)
        add_dependencies(test_${name} stria_gpu)
    endif()
    foreach(backend IN LISTS arg_BACKENDS)
        add_test(NAME ${name}.${backend} COMMAND test_${name} ${backend})
        # OpenBLAS's spinning threads make tests that run side by side ten times slower.
        set_tests_properties(${name}.${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
                             ENVIRONMENT OMP_WAIT_POLICY=passive)
        if(backend MATCHES "^gpu")
            set_tests_properties(${name}.${backend} PROPERTIES LABELS gpu)
        endif()
    endforeach()
endfunction()

set(STRIA_EVERY_BACKEND cpu checking gpu gpu-portable)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    get_filename_component(folder "${suite}" DIRECTORY)
    add_subdirectory("${folder}")
endforeach()
