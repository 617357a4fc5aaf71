target_sources(stria_objects PRIVATE
    cholesky_slabs.c
    early_transfer.c
    factor_file.c
    file_errors.c
    left_looking.c
    lu_slabs.c
    pipeline.c
    plan.c
    slot.c
    store.c
    streamed_lu.c
    substitute_stored.c)
