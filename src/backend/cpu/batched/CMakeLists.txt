stria_add_variants(stria_cpu_batched_kernels dense.c tridiagonal.c)
target_sources(stria_objects PRIVATE postprocess.c table.c)
target_link_libraries(stria_objects PUBLIC stria_cpu_batched_kernels)
