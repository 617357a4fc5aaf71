# Systems that do not fit in memory, and saved factors: <stria/source.h>.

add_library(stria_test_jobs STATIC jobs.c)
target_link_libraries(stria_test_jobs PUBLIC stria_test_solving)

stria_add_test(tiers SOURCES test_tiers.c LIBRARIES stria_test_jobs BACKENDS cpu checking gpu)
stria_add_test(certificate SOURCES test_certificate.c LIBRARIES stria_test_jobs
               BACKENDS cpu checking gpu)
stria_add_test(streamed_lu SOURCES test_streamed_lu.c LIBRARIES stria_test_jobs
               BACKENDS checking gpu gpu-portable)
stria_add_test(saved SOURCES test_saved.c LIBRARIES stria_test_jobs BACKENDS cpu checking gpu)
stria_add_test(resuming SOURCES test_resuming.c LIBRARIES stria_test_jobs BACKENDS cpu checking gpu)
stria_add_test(factor_file SOURCES test_factor_file.c LIBRARIES stria_test_jobs BACKENDS cpu)
target_compile_definitions(test_factor_file PRIVATE
                           VERSION_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/version1.lu")

stria_add_test(faults SOURCES test_faults.c faults.c LIBRARIES stria_test_jobs
               BACKENDS cpu checking)
foreach(call pread pwrite fdatasync fsync fallocate rename pthread_create)
    target_link_options(test_faults PRIVATE "LINKER:--wrap=${call}")
endforeach()
