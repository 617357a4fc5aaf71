# The model language, a part of stria_objects.

target_sources(stria_objects PRIVATE
    compile.c
    coupling.c
    derivative.c
    emit.c
    evaluate.c
    expression.c
    graph.c
    lexer.c
    model.c
    operations.c
    operators.c
    program.c
    resolve.c
    source.c
    statements.c
    walls.c)
