target_sources(stria_objects PRIVATE
    arguments.c
    calls.c
    dense.c
    large.c
    layout.c
    operations.c
    run.c
    staging.c
    workspace.c)
