# find_package(stria [COMPONENTS io lapack sundials mpi]) gives stria::stria, and stria::NAME for
# each component that is installed.

include("${CMAKE_CURRENT_LIST_DIR}/stria-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/stria-adapters.cmake" OPTIONAL)

foreach(stria_component IN LISTS stria_FIND_COMPONENTS)
    set(stria_${stria_component}_FOUND FALSE)
    if(TARGET stria::${stria_component})
        set(stria_${stria_component}_FOUND TRUE)
    elseif(stria_FIND_REQUIRED_${stria_component})
        set(stria_FOUND FALSE)
        set(stria_NOT_FOUND_MESSAGE "This Stria was installed without '${stria_component}'.")
    endif()
endforeach()
unset(stria_component)
