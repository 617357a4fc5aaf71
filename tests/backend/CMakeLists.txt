# Every operation of the back-end table against plain loops, and the checking back end itself.
stria_add_test(movement SOURCES test_movement.c BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(arithmetic SOURCES test_arithmetic.c BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(triangles SOURCES test_triangles.c BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(panel SOURCES test_panel.c BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(checker SOURCES test_checker.c BACKENDS checking)
