/* One call of a LAPACK routine: how it reports, and how it recovers. */
#ifndef STRIA_ADAPTERS_LAPACK_CALL_H
#define STRIA_ADAPTERS_LAPACK_CALL_H

#include "adapters/lapack/thread_state.h"
#include "stria/matrix.h"

/* INFO after a failure that LAPACK has no code for: LAPACKE's code for lack of memory. */
enum { INFO_FAILED = -1010 };

typedef struct call {
    stria_type type;
    const char *routine;  /* without its type's letter */
    thread_state *thread; /* NULL if memory ran out */
    double started;
} call;

call start_call(stria_type type, const char *routine);

/* Logs the call, with its sizes as printf would format them, and returns `info`. */
int finish_call(const call *c, int info, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Tells xerbla_ that the argument at `position`, counting from 1, is bad. Returns INFO. */
int refuse_argument(const call *c, int position);

/* Many programs never look at INFO, so this also prints the cause and fills `result` with NaN. */
int fail_loudly(const call *c, stria_matrix result);

/* stria_lu_factor() and stria_lu_solve(), which turn to the CPU if the GPU has no room. They
 * return whether the work is done; a zero pivot does not stop it. */
bool call_factor(const call *c, stria_matrix a, int64_t *pivots, int64_t *zero_pivot);
bool call_solve(const call *c, stria_operation operation, stria_matrix lu, const int64_t *pivots,
                stria_matrix b);

#endif
