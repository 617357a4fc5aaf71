# libstria_mpi and stria-mpi, on real ranks of this machine.

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT TARGET stria_mpi OR NOT MPIEXEC_EXECUTABLE OR NOT Python3_FOUND)
    add_test(NAME mpi COMMAND sh -c "echo 'skipped: no MPI, ScaLAPACK or Python'; exit 77")
    set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

set(mpirun "${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh")

add_executable(test_mpi test_mpi.c ../cholesky/definite.c)
target_link_libraries(test_mpi PRIVATE stria_test_support stria_objects stria::mpi MPI::MPI_C)
foreach(ranks 1 2 4 6)
    add_test(NAME mpi.${ranks} COMMAND "${mpirun}" ${ranks} $<TARGET_FILE:test_mpi> cpu)
endforeach()

add_executable(example_cluster "${PROJECT_SOURCE_DIR}/examples/cluster.c")
target_link_libraries(example_cluster PRIVATE stria::mpi MPI::MPI_C m)
add_test(NAME mpi.example COMMAND "${mpirun}" 2 $<TARGET_FILE:example_cluster>)
set_tests_properties(mpi.example PROPERTIES PASS_REGULAR_EXPRESSION "x.0. = 1\\.000000, .* 1 x 2")

add_test(NAME mpi.command COMMAND Python3::Interpreter -B -m unittest -v test_mpi_command
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")

# A rank that waits spins, and would starve the one it waits for if other tests ran beside it.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 900 PROCESSORS 2 ENVIRONMENT
    "MPIEXEC=${MPIEXEC_EXECUTABLE};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli;STRIA=$<TARGET_FILE:stria_command>;STRIA_MPI=$<TARGET_FILE:stria-mpi>;STRIA_IO_LIBRARIES=;STRIA_SANITIZE=$<BOOL:${STRIA_SANITIZE}>")
