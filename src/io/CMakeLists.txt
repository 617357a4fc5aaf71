# libstria_io, and its module for MATLAB and HDF5 files. Each format's library is optional.

set(STRIA_IO_WITHOUT "" CACHE STRING "Libraries to leave out: any of ZLIB;LIBARCHIVE;LIBZIP;HDF5;MATIO;ICU;CAIRO;JANSSON")

find_package(ZLIB QUIET)
pkg_check_modules(LIBARCHIVE QUIET libarchive>=3.3.3)
pkg_check_modules(LIBZIP QUIET IMPORTED_TARGET libzip)
pkg_search_module(HDF5 QUIET IMPORTED_TARGET hdf5-serial hdf5)
pkg_check_modules(MATIO QUIET IMPORTED_TARGET matio>=1.5.18)

# What formats are built from. It has no state, so the module links a copy of its own.
add_library(stria_io_base STATIC
    binary/write.c
    catalog.c
    describe.c
    common/arguments.c
    common/call.c
    common/dtype.c
    common/slice.c
    common/window.c
    stream/input.c
    stream/output.c
    stream/stream.c)
target_link_libraries(stria_io_base PUBLIC stria stria_base m)

if(NOT ZLIB_FOUND OR "ZLIB" IN_LIST STRIA_IO_WITHOUT)
    set(MATIO_FOUND 0) # compressed variables are checked with zlib
endif()
set(found "")
foreach(library ZLIB LIBARCHIVE LIBZIP HDF5 MATIO)
    set(have_${library} 0)
    if(${library}_FOUND AND NOT library IN_LIST STRIA_IO_WITHOUT)
        set(have_${library} 1)
        list(APPEND found ${library})
    endif()
    target_compile_definitions(stria_io_base PUBLIC STRIA_HAVE_${library}=${have_${library}})
endforeach()
set(STRIA_IO_LIBRARIES "${found}" CACHE INTERNAL "The optional libraries in libstria_io")
message(STATUS "Libraries for file formats: ${found}")

add_library(stria_io SHARED
    binary/dense.c
    binary/npy.c
    binary/raw.c
    blocks.c
    cells/weights.c
    delimited/choice.c
    delimited/fields.c
    delimited/layout.c
    delimited/readings.c
    delimited/records.c
    delimited/sample.c
    delimited/table.c
    destination.c
    detect.c
    formats.c
    matrix_market/entries.c
    matrix_market/header.c
    reader.c
    source.c
    sparse.c
    stream/compressed.c
    stream/text.c
    text/digits.cpp
    text/lines.c
    text/number.c
    text/plain_rows.c
    text/write.c
    writer.c)
add_library(stria::io ALIAS stria_io)
target_link_libraries(stria_io PUBLIC stria PRIVATE stria_io_base)
set_target_properties(stria_io PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME io)

# The module shares private structs with the library, so its name carries the version.
set(module_name stria_io_hdf5-${PROJECT_VERSION})
target_compile_definitions(stria_io PRIVATE STRIA_IO_MODULE="lib${module_name}.so")

if(have_ZLIB)
    target_link_libraries(stria_io_base PUBLIC ZLIB::ZLIB)
endif()
target_include_directories(stria_io PRIVATE ${LIBARCHIVE_INCLUDE_DIRS})
if(have_LIBZIP)
    target_sources(stria_io PRIVATE npz/archive.c npz/sparse.c npz/write.c
                   cells/load.c cells/save.c cells/saved.c cells/canonical_text.c)
    target_link_libraries(stria_io PRIVATE PkgConfig::LIBZIP)
else()
    target_sources(stria_io PRIVATE npz/absent.c cells/absent.c)
endif()

if(have_HDF5 OR have_MATIO)
    add_library(stria_io_hdf5 MODULE)
    target_link_libraries(stria_io_hdf5 PRIVATE stria_io_base)
    set_target_properties(stria_io_hdf5 PROPERTIES OUTPUT_NAME ${module_name})
    add_dependencies(stria_io stria_io_hdf5)
endif()
if(have_HDF5)
    target_sources(stria_io_hdf5 PRIVATE hdf5/common.c hdf5/dataset.c
                   hdf5/read.c hdf5/sources.c hdf5/variables.c hdf5/write.c)
    target_link_libraries(stria_io_hdf5 PRIVATE PkgConfig::HDF5)
endif()
if(have_MATIO)
    target_sources(stria_io_hdf5 PRIVATE mat/frame.c mat/read.c mat/write.c)
    target_link_libraries(stria_io_hdf5 PRIVATE PkgConfig::MATIO)
endif()
