# libstria_io, through its public interface.

add_library(stria_io_test_support STATIC files.c)
target_link_libraries(stria_io_test_support PUBLIC stria_io PkgConfig::CMOCKA)
target_compile_definitions(stria_io_test_support PUBLIC
    FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/"
    STRIA_HAVE_ICU=${STRIA_HAVE_ICU}
    $<TARGET_PROPERTY:stria_io_base,INTERFACE_COMPILE_DEFINITIONS>)

foreach(subject binary containers interface market module output round_trip samples saved_cells source sparse
                table table_dialect table_layout)
    stria_add_test(io_${subject} SOURCES test_${subject}.c LIBRARIES stria_io_test_support)
endforeach()

set_tests_properties(io_module PROPERTIES
    ENVIRONMENT LD_LIBRARY_PATH=. WORKING_DIRECTORY "${PROJECT_BINARY_DIR}")

# A locale with a decimal comma, for the test that it changes nothing.
find_program(LOCALEDEF localedef)
if(LOCALEDEF AND EXISTS /usr/share/i18n/locales/de_DE)
    set(locale "${CMAKE_CURRENT_BINARY_DIR}/de_DE.UTF-8")
    add_custom_command(OUTPUT "${locale}/LC_NUMERIC" COMMAND ${LOCALEDEF} -i de_DE -f UTF-8 "${locale}")
    target_sources(test_io_table PRIVATE "${locale}/LC_NUMERIC")
    set_tests_properties(io_table PROPERTIES ENVIRONMENT "LOCPATH=${CMAKE_CURRENT_BINARY_DIR}")
endif()
