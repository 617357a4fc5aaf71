target_sources(stria_objects PRIVATE
    cholesky/factor.c
    cholesky/substitute.c
    lu/factor.c
    lu/invert.c
    lu/substitute.c
    qr/apply.c
    qr/factor.c
    schedule.c
    trsm.c)
