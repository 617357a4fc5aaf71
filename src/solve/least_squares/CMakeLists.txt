target_sources(stria_objects PRIVATE
    error_bound.c
    extended.c
    file_rows.c
    householder.c
    least_norm.c
    lstsq.c
    measure.c
    memory.c
    normal_equations.c
    plan.c
    pseudoinverse.c
    rank.c
    residual.c
    row_blocks.c
    singular_values.c)
