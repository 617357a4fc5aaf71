# Install rules, the CMake package and the pkg-config files. No installed file names the prefix, so
# the tree can be moved. The components:
#
#   runtime      libstria, libstria_io, the modules that lie beside them, and the command
#   development  headers, links for the linker, the CMake package, the pkg-config files
#   adapters     the adapters, each with all that is needed to build against it

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/stria")
set(pkgconfig_dir "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
set(generated "${PROJECT_BINARY_DIR}/package")

# Libraries outside the system's folders, such as cuBLAS, are found where they were linked from.
function(stria_install_target target component)
    get_target_property(type ${target} TYPE)
    set(run_path "$ORIGIN")
    if(type STREQUAL "EXECUTABLE")
        file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
        string(APPEND run_path "/${libraries}")
    endif()
    list(APPEND run_path ${CMAKE_INSTALL_RPATH})
    set_target_properties(${target} PROPERTIES
        INSTALL_RPATH "${run_path}" INSTALL_RPATH_USE_LINK_PATH ON)
    if(NOT type STREQUAL "SHARED_LIBRARY")
        install(TARGETS ${target} RUNTIME COMPONENT ${component}
            LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT ${component})
    endif()
endfunction()

# A library that programs link: stria::NAME in CMake, and its target's name with "-" in pkg-config.
function(stria_install_library target component development description)
    stria_install_target(${target} ${component})
    string(REGEX REPLACE "^stria_" "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    if(SKBUILD) # A wheel cannot hold links, so the file itself takes the name that programs load.
        set_property(TARGET ${target} PROPERTY VERSION)
    endif()
    install(TARGETS ${target} EXPORT stria_${development}
        LIBRARY COMPONENT ${component} NAMELINK_COMPONENT ${development}
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

    string(REPLACE "_" "-" package ${target})
    set(requires "stria = ${PROJECT_VERSION}")
    if(target STREQUAL "stria")
        set(requires "")
    endif()
    set(link -l${target})
    if(target STREQUAL "stria_lapack") # as its CMake target does, against --as-needed
        set(link "-Wl,--push-state,--no-as-needed,${link},--pop-state ${link}")
    endif()
    file(RELATIVE_PATH headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
    configure_file(cmake/stria.pc.in "${generated}/${package}.pc" @ONLY)
    install(FILES "${generated}/${package}.pc" DESTINATION "${pkgconfig_dir}"
        COMPONENT ${development})
endfunction()

function(stria_install_adapter target description)
    if(NOT TARGET ${target})
        return()
    endif()
    stria_install_library(${target} adapters adapters "${description}")
    get_target_property(folder ${target} SOURCE_DIR)
    if(EXISTS "${folder}/include")
        install(DIRECTORY "${folder}/include/" TYPE INCLUDE COMPONENT adapters)
    endif()
endfunction()

stria_install_library(stria runtime development "${PROJECT_DESCRIPTION}")
stria_install_library(stria_io runtime development "Stria's matrix file formats")
foreach(module stria_gpu stria_io_hdf5)
    if(TARGET ${module})
        stria_install_target(${module} runtime)
    endif()
endforeach()
stria_install_target(stria_command runtime)

stria_install_adapter(stria_lapack "LAPACK's general-matrix routines, on Stria")
stria_install_adapter(stria_sundials "Stria's linear solvers for CVODE, IDA and ARKODE")
stria_install_adapter(stria_mpi "Stria's checked solve on a cluster, by ScaLAPACK")
if(TARGET stria-mpi)
    stria_install_target(stria-mpi adapters)
endif()

install(DIRECTORY include/ TYPE INCLUDE COMPONENT development)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/stria"
    COMPONENT development)

install(EXPORT stria_development NAMESPACE stria:: FILE stria-targets.cmake
    DESTINATION "${package_dir}" COMPONENT development)
if(STRIA_ADAPTERS)
    install(EXPORT stria_adapters NAMESPACE stria:: FILE stria-adapters.cmake
        DESTINATION "${package_dir}" COMPONENT adapters)
endif()
write_basic_package_version_file("${generated}/stria-config-version.cmake"
    COMPATIBILITY AnyNewerVersion)
install(FILES cmake/stria-config.cmake "${generated}/stria-config-version.cmake"
    DESTINATION "${package_dir}" COMPONENT development)
