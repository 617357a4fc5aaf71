target_sources(stria_gpu PRIVATE geqrf_panel.cu keep_triangle.cu nrm2.cu)
