# The stria command. It links to the public interface alone. stria-mpi shares all but main.c.

add_library(stria_cli STATIC
    dispatch.c
    flag_values.c
    flags.c
    format.c
    matrix_file.c
    numbers.c
    outcome.c
    paths.c
    progress.c
    report.c
    resources.c
    signals.c
    symbols.c
    trajectory.c
    cells/command.c
    cells/fields.c
    cells/plot.c
    cells/recording.c
    cells/setup.c
    cells/summary.c
    files/convert.c
    files/info.c
    ode/command.c
    ode/plot.c
    ode/sampling.c
    ode/systems.c
    plot/axis.c
    solve/answer.c
    solve/batch.c
    solve/command.c
    solve/factor.c
    solve/inverse.c
    solve/lstsq.c
    solve/plan.c
    solve/saved.c
    solve/solving.c
    solve/system.c)
target_include_directories(stria_cli PUBLIC ..)
target_link_libraries(stria_cli PUBLIC stria_io stria_base m)

add_executable(stria_command main.c)
target_link_libraries(stria_command PRIVATE stria_cli)
set_target_properties(stria_command PROPERTIES OUTPUT_NAME stria)

# Its archive is preferred, so that the command starts on a machine that lacks it.
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson)
find_path(JANSSON_INCLUDE_DIR jansson.h)
if(JANSSON_LIBRARY AND JANSSON_INCLUDE_DIR AND NOT "JANSSON" IN_LIST STRIA_IO_WITHOUT)
    set(STRIA_HAVE_JANSSON ON PARENT_SCOPE)
    target_sources(stria_cli PRIVATE json.c)
    target_include_directories(stria_cli SYSTEM PRIVATE "${JANSSON_INCLUDE_DIR}")
    target_link_libraries(stria_cli PRIVATE "${JANSSON_LIBRARY}")
else()
    message(STATUS "Jansson was not found: building the command without --json")
    target_sources(stria_cli PRIVATE json_absent.c)
endif()

# Cairo is loaded when a plot is drawn, so only its headers are needed here.
find_path(CAIRO_INCLUDE_DIR cairo-svg.h PATH_SUFFIXES cairo)
if(CAIRO_INCLUDE_DIR AND NOT "CAIRO" IN_LIST STRIA_IO_WITHOUT)
    set(STRIA_HAVE_CAIRO ON PARENT_SCOPE)
    target_sources(stria_cli PRIVATE plot/canvas.c plot/figure.c plot/subplot.c)
    target_include_directories(stria_cli SYSTEM PRIVATE "${CAIRO_INCLUDE_DIR}")
else()
    message(STATUS "Cairo was not found: building the command without --plot")
    target_sources(stria_cli PRIVATE plot/absent.c)
endif()
