# The Python package as it lies in the build tree, and a wheel made of that tree.

# Only GCC links the sanitizer's runtime in a way that an interpreter can preload.
if(NOT TARGET stria_python OR (STRIA_SANITIZE AND NOT CMAKE_C_COMPILER_ID STREQUAL "GNU"))
    return()
endif()
set(STRIA_TEST_PYTHON python3 CACHE STRING
    "An interpreter with numpy, scipy, pytest and scikit-build-core")

set(environment "PYTHONPATH=${PROJECT_BINARY_DIR}/python" "STRIA_BUILD_DIR=${PROJECT_BINARY_DIR}"
    PYTHONDONTWRITEBYTECODE=1)
if(STRIA_SANITIZE)
    # The interpreter is not built with the sanitizer, and leaves memory behind on purpose.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
        OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND environment "STRIA_PRELOAD=${runtime}:libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
endif()

function(stria_add_pytest name)
    add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" "${STRIA_TEST_PYTHON}" ${ARGN}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES
        SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${environment}")
endfunction()

stria_add_pytest(python -m "not gpu and not torch" --ignore test_wheel.py
    --ignore test_upstream.py --ignore test_guides.py)
if(NOT STRIA_SANITIZE)
    stria_add_pytest(python_wheel test_wheel.py)
    stria_add_pytest(python_upstream test_upstream.py)
    stria_add_pytest(python_guides test_guides.py)
    stria_add_pytest(python.gpu -m gpu)
    set_tests_properties(python.gpu PROPERTIES
        LABELS gpu SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
endif()
