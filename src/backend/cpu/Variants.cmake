# stria_add_variants(NAME SOURCE... [TYPES s d c z] [LEVELS portable avx2 avx512]) makes a static
# library that holds the sources compiled once for each element type and SIMD level, or for those
# that are named. scalar.h gives them their type; simd.h chooses among them. STRIA_OPTIONS_avx512
# and its like add compiler options for one level.

function(stria_add_variants name)
    cmake_parse_arguments(arg "" "" "TYPES;LEVELS" ${ARGN})
    if(NOT arg_TYPES)
        set(arg_TYPES s d c z)
    endif()
    if(NOT arg_LEVELS)
        set(arg_LEVELS ${STRIA_SIMD_LEVELS})
    endif()
    set(portable_flags "")
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl
        -mprefer-vector-width=512)

    add_library(${name} STATIC)
    foreach(level IN LISTS arg_LEVELS)
        foreach(type IN LISTS arg_TYPES)
            set(variant ${name}_${type}_${level})
            string(TOUPPER ${type} letter)
            add_library(${variant} OBJECT ${arg_UNPARSED_ARGUMENTS})
            target_compile_definitions(${variant} PRIVATE SCALAR_${letter} VARIANT=${type}_${level})
            target_include_directories(${variant} PRIVATE
                "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
            # None of these reorders arithmetic or gives up NaN, Inf or subnormal numbers.
            target_compile_options(${variant} PRIVATE ${${level}_flags}
                -ffp-contract=fast -fno-math-errno -fno-trapping-math -fopenmp-simd
                ${STRIA_OPTIONS_${level}})
            target_sources(${name} PRIVATE $<TARGET_OBJECTS:${variant}>)
        endforeach()
    endforeach()
endfunction()
