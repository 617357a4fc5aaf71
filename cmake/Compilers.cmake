# What Stria needs of the compilers, and of the flags that it is given.

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__cpp_lib_to_chars charconv STRIA_HAVE_FROM_CHARS)
if(NOT STRIA_HAVE_FROM_CHARS)
    message(FATAL_ERROR "Stria needs std::from_chars for floating point, which the C++ library has "
        "from GCC 11. This compiler is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}; "
        "CC and CXX can name others, for a new build folder.")
endif()

# Under these flags the compiler removes tests for NaN, and the correction terms of exact sums. They
# are dropped for Stria's own folders only, so a project that embeds it keeps them.
set(unsafe -ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math
    -freciprocal-math -fcx-limited-range -fno-honor-nans -fno-honor-infinities -ffp-model=fast
    -mdaz-ftz --?use_fast_math)
list(JOIN unsafe "|" unsafe)

function(stria_drop_unsafe_flags variable)
    string(REGEX REPLACE "${unsafe}" "" flags "${${variable}}")
    string(REGEX REPLACE "-Ofast([^-]|$)" "-O3\\1" flags "${flags}")
    if(NOT flags STREQUAL "${${variable}}")
        message(WARNING "Stria's checks need IEEE arithmetic, so it is built with ${variable} "
                        "changed from '${${variable}}' to '${flags}'.")
        set(${variable} "${flags}" PARENT_SCOPE)
    endif()
endfunction()

foreach(tool C CXX CUDA EXE_LINKER SHARED_LINKER MODULE_LINKER)
    stria_drop_unsafe_flags(CMAKE_${tool}_FLAGS)
    foreach(type IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER ${type} type)
        stria_drop_unsafe_flags(CMAKE_${tool}_FLAGS_${type})
    endforeach()
endforeach()
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(${property} ${property})
    stria_drop_unsafe_flags(${property})
    set_directory_properties(PROPERTIES ${property} "${${property}}")
endforeach()
