# The ODE steppers, a part of stria_objects. The GPU module embeds shared/ as text.

stria_add_variants(stria_cpu_pack_steppers cpu/pack.c TYPES s d)
stria_add_variants(stria_cpu_euler_steppers cpu/euler.c cpu/euler_tiles.c TYPES s d)
# One lane has use for vectors only in exp, and none for the widest.
list(SUBLIST STRIA_SIMD_LEVELS 0 2 scalar_levels)
stria_add_variants(stria_cpu_single_steppers cpu/single.c TYPES s d LEVELS ${scalar_levels})
# No product is fused with a sum, so that a system has the same bits in every engine.
set_source_files_properties(cpu/euler.c cpu/euler_tiles.c cpu/pack.c cpu/single.c PROPERTIES
    COMPILE_OPTIONS -ffp-contract=off)
# With one lane the bytecode's switch counts, and conditional jumps are better predicted.
set_property(SOURCE cpu/single.c APPEND PROPERTY COMPILE_OPTIONS -fno-jump-tables)
# Unrolling its loops over so many lanes would only take longer to compile.
set_property(SOURCE cpu/euler.c APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

target_sources(stria_objects PRIVATE
    assembly.c
    blocked.c
    checks.c
    device.c
    kernel_shape.c
    kernel_source.c
    launch.c
    lu_assembly.c
    lu_source.c
    methods.c
    ode.c
    pieces.c
    records.c
    unfinished.c
    windows.c)
target_link_libraries(stria_objects PUBLIC
    stria_cpu_euler_steppers stria_cpu_pack_steppers stria_cpu_single_steppers)
