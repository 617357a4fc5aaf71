# "example_models.h" holds these models as strings, for the tests and the benchmark: NAME_model for
# each, and the lists example_models and cell_models.

function(embed_models list pattern)
    file(GLOB models CONFIGURE_DEPENDS ${pattern})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${models})
    set(names "")
    foreach(path IN LISTS models)
        get_filename_component(name "${path}" NAME_WE)
        file(READ "${path}" bytes HEX)
        string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
        string(APPEND header "static const char ${name}_model[] = {${bytes} 0};\n")
        string(APPEND names "${name}_model, ")
    endforeach()
    set(header "${header}static const char *const ${list}[] = {${names}0};\n" PARENT_SCOPE)
endfunction()

set(header "#pragma once\n")
embed_models(example_models *.model)
embed_models(cell_models cells/*.model)
file(CONFIGURE OUTPUT example_models.h CONTENT "${header}")

add_library(stria_example_models INTERFACE)
target_include_directories(stria_example_models SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
