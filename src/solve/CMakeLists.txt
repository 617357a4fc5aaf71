target_sources(stria_objects PRIVATE
    calls.c
    condition.c
    determinant.c
    equilibrate.c
    estimate.c
    factorize.c
    forward_error.c
    krylov.c
    measure.c
    operator.c
    refine.c
    right_sides.c
    verdict.c
    workspace.c)
