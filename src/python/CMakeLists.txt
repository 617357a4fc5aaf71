# The Python package. In a build tree it is imported with PYTHONPATH=build/python.

if(SKBUILD)
    set(needed REQUIRED)
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${needed})
if(NOT Python_FOUND)
    message(STATUS "Python's headers were not found: building without the Python package")
    return()
endif()

# On the stable ABI, so that one build serves Python 3.10 and every later version.
set(package "${PROJECT_BINARY_DIR}/python/stria")
Python_add_library(stria_python MODULE
    extension/batched.c
    extension/cells.c
    extension/cholesky.c
    extension/context.c
    extension/convert.c
    extension/dense.c
    extension/lstsq.c
    extension/model.c
    extension/module.c
    extension/ode.c
    extension/sources.c
    extension/views.c)
target_compile_definitions(stria_python PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_link_libraries(stria_python PRIVATE stria_io)
set_target_properties(stria_python PROPERTIES
    OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY "${package}")

file(MAKE_DIRECTORY "${package}")
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/stria" stria/*.*)
foreach(file IN LISTS files)
    file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/stria/${file}" "${package}/${file}" SYMBOLIC)
endforeach()

# In a wheel the package's folder is the prefix, and holds the component `runtime` too.
include(GNUInstallDirs)
set_target_properties(stria_python PROPERTIES INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
install(TARGETS stria_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
