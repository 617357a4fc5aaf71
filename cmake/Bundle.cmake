# For a wheel that needs nothing from the system. auditwheel adds the libraries that are linked; these
# are opened by name at run time, from beside the library that wants them.

foreach(name archive icuuc)
    find_library(stria_${name}_link ${name} REQUIRED NO_CACHE)
    file(REAL_PATH "${stria_${name}_link}" library)
    string(REGEX MATCH "lib${name}\\.so\\.[0-9]+" soname "${library}")
    install(FILES "${library}" DESTINATION "${CMAKE_INSTALL_LIBDIR}" RENAME "${soname}"
        COMPONENT runtime)
endforeach()
