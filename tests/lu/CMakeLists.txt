# The calls of <stria/lu.h> against LAPACKE, and their schedule under the checking back end.
stria_add_test(lu SOURCES test_lu.c BACKENDS ${STRIA_EVERY_BACKEND})
stria_add_test(schedule SOURCES test_schedule.c BACKENDS checking)
