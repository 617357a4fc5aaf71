# libstria_io, and its module for MATLAB and HDF5 files. Each format's library is optional.

set(STRIA_IO_WITHOUT "" CACHE STRING "Libraries to leave out: any of ZLIB;BZIP2;LIBZIP;HDF5;MATIO;PNG")

find_package(Threads REQUIRED)
find_package(ZLIB QUIET)
find_package(BZip2 QUIET)
pkg_check_modules(LIBZIP QUIET IMPORTED_TARGET libzip)
pkg_search_module(HDF5 QUIET IMPORTED_TARGET hdf5-serial hdf5)
pkg_check_modules(MATIO QUIET IMPORTED_TARGET matio>=1.5.18)

# What formats are built from. It has no state, so the module links a copy of its own.
add_library(stria_io_base STATIC
    base/arguments.c
    base/codecs.c
    base/decoder.c
    base/descriptor.c
    base/encoding.c
    base/entries.c
    base/input.c
    base/job.c
    base/output.c
    base/slice.c
    base/stream.c
    base/window.c
    binary/write_binary.c
    catalog.c
    format.c)
target_include_directories(stria_io_base PUBLIC ..)
target_link_libraries(stria_io_base PUBLIC stria m)

set(found "")
foreach(library ZLIB BZIP2 LIBZIP HDF5 MATIO)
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
    base/threads.c
    binary/dense.c
    binary/npy.c
    binary/raw.c
    cells/weights.c
    destination.c
    detect.c
    module.c
    reader.c
    source.c
    sparse.c
    text/cells.c
    text/digits.cpp
    text/lines.c
    text/market.c
    text/market_header.c
    text/numeral.c
    text/plain_rows.c
    text/table.c
    text/table_doubts.c
    text/table_layout.c
    text/table_pairs.c
    text/table_survey.c
    text/write_text.c
    writer.c)
add_library(stria::io ALIAS stria_io)
target_link_libraries(stria_io PUBLIC stria PRIVATE stria_io_base Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(stria_io PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME io)

# The module shares private structs with the library, so its name carries the version.
set(module_name stria_io_hdf5-${PROJECT_VERSION})
target_compile_definitions(stria_io PRIVATE STRIA_IO_MODULE="lib${module_name}.so")

if(have_ZLIB)
    target_link_libraries(stria_io_base PRIVATE ZLIB::ZLIB)
endif()
if(have_BZIP2)
    target_link_libraries(stria_io_base PRIVATE BZip2::BZip2)
endif()
if(have_LIBZIP)
    target_sources(stria_io PRIVATE binary/npz.c binary/npz_sparse.c binary/npz_write.c
                   cells/load.c cells/save.c cells/saved.c cells/wording.c)
    target_link_libraries(stria_io PRIVATE PkgConfig::LIBZIP)
else()
    target_sources(stria_io PRIVATE binary/npz_absent.c cells/absent.c)
endif()

if(have_HDF5 OR have_MATIO)
    add_library(stria_io_hdf5 MODULE)
    target_link_libraries(stria_io_hdf5 PRIVATE stria_io_base)
    set_target_properties(stria_io_hdf5 PROPERTIES OUTPUT_NAME ${module_name})
    add_dependencies(stria_io stria_io_hdf5)
endif()
if(have_HDF5)
    target_sources(stria_io_hdf5 PRIVATE module/hdf5_common.c module/hdf5_dataset.c
                   module/hdf5_read.c module/hdf5_write.c)
    target_link_libraries(stria_io_hdf5 PRIVATE PkgConfig::HDF5)
endif()
if(have_MATIO)
    target_sources(stria_io_hdf5 PRIVATE module/mat_frame.c module/mat_read.c module/mat_write.c)
    target_link_libraries(stria_io_hdf5 PRIVATE PkgConfig::MATIO)
endif()
