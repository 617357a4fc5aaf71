# The model language, through its public calls.

stria_add_test(model SOURCES test_model.c LIBRARIES stria)
