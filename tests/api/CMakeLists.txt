# The interface as a whole: bad arguments, options, progress, threads, limits, and use from C++.

find_package(Threads REQUIRED)

stria_add_test(arguments SOURCES test_arguments.c BACKENDS cpu checking gpu)
stria_add_test(context SOURCES test_context.c BACKENDS cpu checking gpu)
stria_add_test(embedding SOURCES test_embedding.c LIBRARIES Threads::Threads BACKENDS cpu checking gpu)
stria_add_test(cplusplus SOURCES test_cplusplus.cpp LIBRARIES stria)
