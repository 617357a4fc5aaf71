# The stria command. It links to the public interface alone. stria-mpi shares all but main.c.

add_library(stria_cli STATIC
    answer.c
    batch.c
    cells/command.c
    cells/fields.c
    cells/plot.c
    cells/recording.c
    cells/setup.c
    cells/summary.c
    convert.c
    dry_run.c
    elements.c
    factor.c
    flag_values.c
    flags.c
    info.c
    inverse.c
    json.c
    numbers.c
    ode/chart.c
    ode/command.c
    ode/plot.c
    ode/systems.c
    ode/sampling.c
    operand.c
    outcome.c
    paths.c
    picture/axis.c
    picture/canvas.c
    picture/figure.c
    picture/file.c
    picture/font.c
    picture/png.c
    plan.c
    program.c
    progress.c
    report.c
    saved.c
    solve.c
    solving.c
    symbols.c
    system.c
    trajectory.c
    words.c)
target_include_directories(stria_cli PUBLIC ..)
target_link_libraries(stria_cli PUBLIC stria_io m)

add_executable(stria_command main.c)
target_link_libraries(stria_command PRIVATE stria_cli)
set_target_properties(stria_command PROPERTIES OUTPUT_NAME stria)

# Without libpng, the --plot of stria cells says that it is missing.
find_package(PNG 1.6 QUIET)
if(PNG_FOUND AND NOT "PNG" IN_LIST STRIA_IO_WITHOUT)
    target_link_libraries(stria_cli PRIVATE PNG::PNG)
    set(STRIA_HAVE_PNG 1 CACHE INTERNAL "")
else()
    set(STRIA_HAVE_PNG 0 CACHE INTERNAL "")
endif()
set_property(SOURCE picture/png.c PROPERTY COMPILE_DEFINITIONS STRIA_HAVE_PNG=${STRIA_HAVE_PNG})
