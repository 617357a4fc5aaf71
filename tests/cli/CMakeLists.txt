# The stria command, as a script sees it. Python's own library is the strict reader of its JSON.

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT STRIA_HAVE_JANSSON)
    add_test(NAME cli COMMAND sh -c "echo 'python3 or Jansson is missing'; exit 77")
    set_tests_properties(cli PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

set(subjects solve lstsq batch files process streaming factors ode cells)
if(STRIA_HAVE_CAIRO)
    list(APPEND subjects plot)
endif()
foreach(subject IN LISTS subjects)
    add_test(NAME cli_${subject}
        COMMAND Python3::Interpreter -B -m unittest -v test_${subject}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(cli_${subject} PROPERTIES TIMEOUT 900 ENVIRONMENT
        "STRIA=$<TARGET_FILE:stria_command>;STRIA_IO_LIBRARIES=$<JOIN:${STRIA_IO_LIBRARIES},$<COMMA>>;STRIA_SANITIZE=$<BOOL:${STRIA_SANITIZE}>")
endforeach()
