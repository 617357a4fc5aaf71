stria_add_variants(stria_cpu_qr_kernels geqrf_panel.c nrm2.c)
target_sources(stria_objects PRIVATE operations.c)
target_link_libraries(stria_objects PUBLIC stria_cpu_qr_kernels)
