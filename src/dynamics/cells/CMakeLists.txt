# Coupled cells, a part of stria_objects. The GPU module embeds shared/ as text.

stria_add_variants(stria_cpu_cells cpu/variant.c TYPES s d)

target_sources(stria_objects PRIVATE
    advance.c
    anchor.c
    compiled_plan.c
    control/adaptive.c
    control/audit.c
    control/doubling.c
    control/instability.c
    control/leaps.c
    control/scales.c
    control/search.c
    control/stretches.c
    control/watch.c
    cpu/code.c
    cpu/executor.c
    cpu/instructions.c
    cpu/table.c
    cpu/trees.c
    device.c
    edges.c
    fixed_steps.c
    gpu_executor.c
    kernel_source.c
    options.c
    plan/adi.c
    plan/builder.c
    plan/bumps.c
    plan/distances.c
    plan/fluxes.c
    plan/forcing.c
    plan/growth.c
    plan/linearization.c
    plan/lower.c
    plan/make.c
    plan/measures.c
    plan/passes.c
    plan/paths.c
    plan/rules.c
    plan/runge_kutta.c
    plan/saturation.c
    plan/small_cells.c
    plan/split.c
    plan/stages.c
    plan/structure.c
    plan/sums.c
    plan/switches.c
    plan/systems.c
    plan/verlet.c
    readback.c
    report.c
    snapshots.c
    stepper.c
    uniforms.c
    values.c)
target_link_libraries(stria_objects PUBLIC stria_cpu_cells)
