# The calls of <stria/lstsq.h>.
stria_add_test(lstsq SOURCES fitting.c test_answers.c BACKENDS cpu checking gpu)
stria_add_test(lstsq_calls SOURCES fitting.c test_calls.c BACKENDS cpu checking gpu)
