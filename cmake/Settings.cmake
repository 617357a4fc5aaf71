# Language standards, warnings and output folders for every target.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${STRIA_WERROR})
foreach(language C CXX CUDA)
    set(CMAKE_${language}_VISIBILITY_PRESET hidden)
endforeach()

# The core library finds the GPU module beside itself, so all products share one folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wformat=2;-Wvla>"
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")

if(STRIA_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers}>")
    add_link_options(${sanitizers})
endif()

set(STRIA_SIMD_LEVELS portable avx2 avx512)
list(FIND STRIA_SIMD_LEVELS "${STRIA_SIMD}" widest)
if(widest EQUAL -1)
    message(FATAL_ERROR "STRIA_SIMD is '${STRIA_SIMD}', not portable, avx2 or avx512")
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(STRIA_SIMD_LEVELS portable)
elseif(widest LESS 2)
    math(EXPR count "${widest} + 1")
    list(SUBLIST STRIA_SIMD_LEVELS 0 ${count} STRIA_SIMD_LEVELS)
    add_compile_definitions(SIMD_LEVELS=${count})
endif()

find_package(PkgConfig REQUIRED)
