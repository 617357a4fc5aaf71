# Cholesky and triangular systems: in place against LAPACKE, and as checked solves in every tier.

add_library(stria_test_definite STATIC checks.c definite.c)
target_link_libraries(stria_test_definite PUBLIC stria_test_jobs)

stria_add_test(cholesky SOURCES test_cholesky.c LIBRARIES stria_test_definite
               BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(structure SOURCES test_structure.c LIBRARIES stria_test_definite
               BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(stored_cholesky SOURCES test_stored_cholesky.c LIBRARIES stria_test_definite
               BACKENDS cpu checking gpu)
target_compile_definitions(test_stored_cholesky PRIVATE
                           VERSION_2_FILE="${CMAKE_CURRENT_SOURCE_DIR}/version2.lu")
stria_add_test(batch_cholesky SOURCES test_batch_cholesky.c ../batched/batches.c
               LIBRARIES stria_test_definite BACKENDS ${STRIA_EVERY_BACKEND})
