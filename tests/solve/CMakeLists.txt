# The checked solves of <stria/solve.h>.

add_library(stria_test_solving STATIC solving.c truth.c)
target_link_libraries(stria_test_solving PUBLIC stria_test_support)

foreach(suite report verdict mixed handle promotion)
    stria_add_test(${suite} SOURCES test_${suite}.c LIBRARIES stria_test_solving
                   BACKENDS ${STRIA_EVERY_BACKEND})
endforeach()
stria_add_test(planning SOURCES test_planning.c LIBRARIES stria_test_solving BACKENDS cpu)
stria_add_test(resources SOURCES test_resources.c LIBRARIES stria_test_solving BACKENDS checking)
stria_add_test(public SOURCES test_public.c LIBRARIES stria_test_solving stria_io
               BACKENDS cpu checking gpu)
