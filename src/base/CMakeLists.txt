# What every library here builds on. It knows nothing of solvers.

# apt itself needs this library, so it is there even where its development package is not.
find_library(XXHASH_LIBRARY NAMES xxhash libxxhash.so.0 REQUIRED)
find_package(Threads REQUIRED GLOBAL)

add_library(stria_base STATIC arguments.c cgroup.c cores.c file.c path.c replacement.c text.c
    thread_pool.c wavefront.c words.c)
target_include_directories(stria_base PUBLIC .. ../../include)
target_link_libraries(stria_base PUBLIC ${XXHASH_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

# ICU is loaded on demand, so only its headers are needed here.
find_path(ICU_HEADERS unicode/ucnv.h)
set(STRIA_HAVE_ICU 0 CACHE INTERNAL "")
if(ICU_HEADERS AND NOT "ICU" IN_LIST STRIA_IO_WITHOUT)
    set(STRIA_HAVE_ICU 1 CACHE INTERNAL "")
    set_property(SOURCE text.c PROPERTY INCLUDE_DIRECTORIES "${ICU_HEADERS}")
endif()
set_property(SOURCE text.c PROPERTY COMPILE_DEFINITIONS STRIA_HAVE_ICU=${STRIA_HAVE_ICU})
