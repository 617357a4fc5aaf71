# Finds SUNDIALS 6 or later, under SUNDIALS_ROOT if that is set, and makes the target Sundials::NAME
# for each library that is there. Its own CMake package is not used, as Debian's asks for
# every library that any of its modules needs.

set(SUNDIALS_ROOT "" CACHE PATH "The prefix of the SUNDIALS to build against")

function(stria_find_sundials)
    if(SUNDIALS_ROOT)
        set(where PATHS "${SUNDIALS_ROOT}" PATH_SUFFIXES include lib lib64 NO_DEFAULT_PATH)
    endif()
    find_path(stria_sundials_headers sundials/sundials_context.h ${where} NO_CACHE)
    if(NOT stria_sundials_headers)
        if(SUNDIALS_ROOT)
            message(FATAL_ERROR "SUNDIALS_ROOT is ${SUNDIALS_ROOT}, which has no SUNDIALS 6 or later")
        endif()
        return()
    endif()
    file(READ "${stria_sundials_headers}/sundials/sundials_config.h" config)
    string(REGEX MATCH "\n#define SUNDIALS_VERSION \"([^\"]+)\"" unused "${config}")
    set(version "${CMAKE_MATCH_1}")
    if(NOT config MATCHES "\n#define SUNDIALS_(SINGLE|DOUBLE)_PRECISION")
        message(STATUS "SUNDIALS ${version} is passed over, as it works in long double")
        return()
    endif()
    message(STATUS "Found SUNDIALS ${version}")
    set(STRIA_SUNDIALS_PRECISION ${CMAKE_MATCH_1} PARENT_SCOPE)

    foreach(name core cvode ida arkode)
        set(file sundials_${name})
        if(name STREQUAL "core" AND version VERSION_LESS 7)
            set(file sundials_generic)
        endif()
        find_library(stria_sundials_${name} ${file} ${where} NO_CACHE)
        if(stria_sundials_${name})
            add_library(Sundials::${name} INTERFACE IMPORTED)
            target_include_directories(Sundials::${name} INTERFACE "${stria_sundials_headers}")
            target_link_libraries(Sundials::${name} INTERFACE
                "${stria_sundials_${name}}" "${stria_sundials_core}")
        endif()
    endforeach()
endfunction()

stria_find_sundials()
