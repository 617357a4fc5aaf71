# stria_add_variants(NAME SOURCE...) makes a static library that holds the sources compiled once for
# each element type and SIMD level. scalar.h gives them their type; simd.h chooses among them.

function(stria_add_variants name)
    set(portable_flags "")
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl
        -mprefer-vector-width=512)

    add_library(${name} STATIC)
    foreach(level IN LISTS STRIA_SIMD_LEVELS)
        foreach(type s d c z)
            set(variant ${name}_${type}_${level})
            string(TOUPPER ${type} letter)
            add_library(${variant} OBJECT ${ARGN})
            target_compile_definitions(${variant} PRIVATE SCALAR_${letter} VARIANT=${type}_${level})
            target_include_directories(${variant} PRIVATE
                "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
            # None of these reorders arithmetic or gives up NaN, Inf or subnormal numbers.
            target_compile_options(${variant} PRIVATE ${${level}_flags}
                -ffp-contract=fast -fno-math-errno -fno-trapping-math -fopenmp-simd)
            target_sources(${name} PRIVATE $<TARGET_OBJECTS:${variant}>)
        endforeach()
    endforeach()
endfunction()
