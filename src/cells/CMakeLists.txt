# Coupled cells, a part of stria_objects. The GPU module embeds shared/ as text.

stria_add_variants(stria_cpu_cells cpu/variant.c TYPES s d)

target_sources(stria_objects PRIVATE
    advance.c
    cpu/code.c
    cpu/orders.c
    cpu/run.c
    cpu/table.c
    cpu/trees.c
    device.c
    edges.c
    kernel_source.c
    options.c
    plan/alternating.c
    plan/builder.c
    plan/guards.c
    plan/lower.c
    plan/make.c
    plan/passes.c
    plan/rules.c
    plan/runge_kutta.c
    plan/split.c
    plan/stages.c
    plan/structure.c
    plan/sums.c
    plan/systems.c
    plan/verlet.c
    report.c
    schedule.c
    snapshots.c
    stepper.c
    uniforms.c
    values.c)
target_link_libraries(stria_objects PUBLIC stria_cpu_cells)
