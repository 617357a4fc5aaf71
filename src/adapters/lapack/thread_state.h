/* What LAPACK's interface has no argument for: a context for each thread, and the settings. */
#ifndef STRIA_ADAPTERS_LAPACK_THREAD_STATE_H
#define STRIA_ADAPTERS_LAPACK_THREAD_STATE_H

#include "stria/context.h"

#include <stdbool.h>

typedef struct thread_state {
    stria_context *context;
    stria_options options;
    int64_t *integers;
    int64_t capacity;
} thread_state;

/* The calling thread's state, or NULL if memory ran out. */
thread_state *state_of_thread(void);

/* Room for `count` integers, kept for the next call; or NULL, with the context's message set. */
int64_t *thread_integers(thread_state *s, int64_t count);

/* NULL, unless the program's own LAPACK has 64-bit integers under the usual names. */
typedef void any_routine(const void *first, ...);
any_routine *routine_of_wide_lapack(const char *name);

/* Whether STRIA_VERBOSE asks for a line about each call. */
bool is_verbose(void);

#endif
