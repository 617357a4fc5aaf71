# The ODE steppers, a part of stria_objects. The GPU module embeds shared/ as text.

stria_add_variants(stria_cpu_pack_steppers cpu/pack.c TYPES s d)
stria_add_variants(stria_cpu_single_steppers cpu/single.c TYPES s d LEVELS portable)
# The loops that matter say that they are SIMD, so -O3 would only take longer to compile.
set_source_files_properties(cpu/pack.c cpu/single.c PROPERTIES
    COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>")

target_sources(stria_objects PRIVATE
    blocked.c
    checks.c
    device.c
    kernel_source.c
    launch.c
    methods.c
    ode.c
    records.c
    unfinished.c
    windows.c)
target_link_libraries(stria_objects PUBLIC stria_cpu_pack_steppers stria_cpu_single_steppers)
