/* What LAPACK's interface has no argument for: a context for each thread, and the settings. */
#ifndef STRIA_ADAPTERS_LAPACK_SESSION_H
#define STRIA_ADAPTERS_LAPACK_SESSION_H

#include "stria/context.h"

#include <stdbool.h>

typedef struct session {
    stria_context *context;
    stria_options options;
    int64_t *integers;
    int64_t capacity;
} session;

/* The calling thread's session, or NULL if memory ran out. */
session *session_of_thread(void);

/* Room for `count` integers, kept for the next call; or NULL, with the context's message set. */
int64_t *session_integers(session *s, int64_t count);

/* Whether STRIA_VERBOSE asks for a line about each call. */
bool session_is_verbose(void);

#endif
