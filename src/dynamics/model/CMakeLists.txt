# The model language, a part of stria_objects. The GPU module embeds shared/ as text.

target_sources(stria_objects PRIVATE
    border.c
    boundaries.c
    bounds.c
    bumps.c
    bytecode.c
    compile.c
    coupling.c
    derivative.c
    diagnosis.c
    emit.c
    evaluate.c
    events.c
    expression.c
    forcing.c
    functions.c
    graph.c
    growth.c
    host_code.c
    interpret.c
    lexer.c
    limits.c
    model.c
    operations.c
    operators.c
    ordering.c
    paths.c
    program.c
    resolve.c
    signs.c
    siphons.c
    source.c
    statements.c
    switches.c
    system.c
    tables.c)
