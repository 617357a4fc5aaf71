# "example_models.h" holds these models as strings, for the tests and the benchmark.

file(GLOB models CONFIGURE_DEPENDS *.model)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${models})
set(definitions "")
set(names "")
foreach(path IN LISTS models)
    get_filename_component(name "${path}" NAME_WE)
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND definitions "static const char ${name}_model[] = {${bytes} 0};\n")
    string(APPEND names "${name}_model, ")
endforeach()
file(CONFIGURE OUTPUT example_models.h CONTENT
    "#pragma once\n${definitions}static const char *const example_models[] = {${names}0};\n")

add_library(stria_example_models INTERFACE)
target_include_directories(stria_example_models SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
