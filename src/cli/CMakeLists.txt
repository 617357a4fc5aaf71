# The stria command. It uses the public interface alone. stria-mpi shares all but main.c.

add_library(stria_cli STATIC
    answer.c
    batch.c
    convert.c
    dry_run.c
    factor.c
    flags.c
    info.c
    inverse.c
    json.c
    ode/chart.c
    ode/command.c
    ode/numbers.c
    ode/plot.c
    ode/systems.c
    ode/trajectory.c
    operand.c
    outcome.c
    plan.c
    program.c
    progress.c
    report.c
    saved.c
    solve.c
    solving.c
    system.c)
target_include_directories(stria_cli PUBLIC ..)
target_link_libraries(stria_cli PUBLIC stria_io m)

add_executable(stria_command main.c)
target_link_libraries(stria_command PRIVATE stria_cli)
set_target_properties(stria_command PROPERTIES OUTPUT_NAME stria)
