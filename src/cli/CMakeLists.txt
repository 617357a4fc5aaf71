# The stria command. It uses the public interface alone.

add_executable(stria_command
    answer.c
    batch.c
    convert.c
    dry_run.c
    factor.c
    flags.c
    info.c
    inverse.c
    json.c
    main.c
    ode/chart.c
    ode/command.c
    ode/numbers.c
    ode/plot.c
    ode/systems.c
    ode/trajectory.c
    operand.c
    outcome.c
    plan.c
    progress.c
    report.c
    saved.c
    solve.c
    solving.c
    system.c)
target_include_directories(stria_command PRIVATE ..)
target_link_libraries(stria_command PRIVATE stria_io m)
set_target_properties(stria_command PROPERTIES OUTPUT_NAME stria)
