# The stria-mpi command.

if(NOT TARGET stria_mpi)
    return()
endif()

add_executable(stria-mpi main.c rank.c)
target_link_libraries(stria-mpi PRIVATE stria_cli stria_mpi MPI::MPI_C PkgConfig::OPENBLAS)
