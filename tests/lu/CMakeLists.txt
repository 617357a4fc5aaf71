# The calls of <stria/lu.h> against LAPACKE, and their schedule under the checking back end.
stria_add_test(lu SOURCES test_lu.c BACKENDS ${STRIA_EVERY_BACKEND})
