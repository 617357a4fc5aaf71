target_sources(stria_objects PRIVATE
    arguments.c
    calls.c
    cholesky.c
    dense.c
    large.c
    lattice.c
    operations.c
    retry.c
    retry_large.c
    run.c
    staging.c
    tally.c
    workspace.c)
