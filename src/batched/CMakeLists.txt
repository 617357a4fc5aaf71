target_sources(stria_objects PRIVATE
    arguments.c
    calls.c
    checked.c
    dense.c
    errands.c
    large.c
    layout.c
    operations.c
    run.c
    second_look.c
    staging.c
    workspace.c)
