/* What LAPACK's interface has no argument for: a context for each thread, and the settings. */
#ifndef STRIA_ADAPTERS_LAPACK_THREAD_STATE_H
#define STRIA_ADAPTERS_LAPACK_THREAD_STATE_H

#include "adapters/lapack/unblocked.h"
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

/* Room for `count` integers, kept for the thread's next call; or NULL if memory ran out. */
int64_t *thread_integers(int64_t count);

/* What is read once, at the first call. */
typedef struct settings {
    bool verbose;
    bool has_wide_lapack; /* the program's own has 64-bit integers under the usual names */
    stria_options options;
    const unblocked_routines *const *unblocked; /* by type; NULL if the options rule them out */
} settings;

const settings *process_settings(void);

/* The routine of that name in the program's own LAPACK. */
typedef void any_routine(const void *first, ...);
any_routine *next_routine(const char *name);

#endif
