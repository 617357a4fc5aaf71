# Installing, packing and embedding, and the list of the public interface.

include(GNUInstallDirs)
find_package(Python3 3.10 COMPONENTS Interpreter)

# A program that is not built with the sanitizers cannot link libraries that are.
if(NOT Python3_FOUND OR STRIA_SANITIZE OR NOT PROJECT_IS_TOP_LEVEL)
    add_test(NAME package COMMAND sh -c "echo 'skipped: it needs Python and a plain build'; exit 77")
    set_tests_properties(package PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

function(add_package_test name tests)
    add_test(NAME package.${name} COMMAND Python3::Interpreter -B -m unittest -v ${tests}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(package.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
        "STRIA_BUILD=${PROJECT_BINARY_DIR};STRIA_LIBDIR=${CMAKE_INSTALL_LIBDIR};STRIA_HAVE_CUDA=${STRIA_HAVE_CUDA}")
endfunction()

add_package_test(installed test_package.InstalledTest)
add_package_test(packed test_package.PackedTest)
add_package_test(embedded test_package.EmbeddedTest)
add_package_test(interface_rules test_interface)
