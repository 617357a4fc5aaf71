/* One call of a LAPACK routine: how it reports, and how it recovers. */
#ifndef STRIA_ADAPTERS_LAPACK_CALL_H
#define STRIA_ADAPTERS_LAPACK_CALL_H

#include "adapters/lapack/thread_state.h"
#include "base/clock.h"
#include "stria/cholesky.h"

/* INFO after a failure that LAPACK has no code for: LAPACKE's code for lack of memory. */
enum { INFO_FAILED = -1010 };

typedef struct call {
    stria_type type;
    const char *routine; /* without its type's letter */
    bool verbose;
    double started;
    const unblocked_routines *unblocked; /* NULL if they are not to be used */
} call;

static inline call start_call(stria_type type, const char *routine)
{
    const settings *s = process_settings();

    return (call){type, routine, s->verbose, s->verbose ? seconds_now() : 0,
                  s->unblocked ? s->unblocked[type - STRIA_FLOAT] : NULL};
}

/* Logs the call, with its sizes as printf would format them, and returns `info`. */
#define finish_call(c, info, ...) ((c)->verbose ? log_call(c, info, __VA_ARGS__) : (info))
int log_call(const call *c, int info, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Tells xerbla_ that the argument at `position`, counting from 1, is bad. Returns INFO. */
int refuse_argument(const call *c, int position);

enum { MOST_ARGUMENTS = 8 };

/* Which of a routine's arguments are bad, by their position from 1. */
typedef struct faults {
    bool at[MOST_ARGUMENTS + 1];
} faults;

/* Refuses the first bad argument, as LAPACK does. Returns INFO. */
static inline int check_arguments(const call *c, faults bad)
{
#pragma GCC unroll 8
    for (int position = 1; position <= MOST_ARGUMENTS; position++)
        if (bad.at[position])
            return refuse_argument(c, position);
    return 0;
}

static inline bool too_short(int leading_dimension, int height)
{
    return leading_dimension < height || leading_dimension < 1;
}

static inline bool lies_before(view a, view b)
{
    return (uintptr_t)a.data +
               (uintptr_t)(((a.cols - 1) * a.col_stride + a.rows) * element_size(a)) <=
           (uintptr_t)b.data;
}

/* Whether `b` is best left to the unblocked routines. The library looks into any overlap. */
static inline bool solves_unblocked(view a, view b)
{
    if (!(lies_before(a, b) || lies_before(b, a)))
        return false;
    if (b.cols > 1)
        return b.rows <= UNBLOCKED_SOLVE_ROWS &&
               (b.cols <= UNBLOCKED_NRHS || b.rows * b.rows * b.cols <= UNBLOCKED_SOLVE_PRODUCTS);

    const thread_state *s = b.rows > UNSHARED_SOLVE_ROWS ? state_of_thread() : NULL;
    return !s || stria_thread_count(s->context) == 1;
}

/* Many programs never look at INFO, so this also prints the cause and fills `result` with NaN. */
int fail_loudly(const call *c, stria_matrix result);

/* The in-place calls of the library, which turn to the CPU if the GPU has no room. They return
 * whether the work is done; a bad pivot is no failure. */
bool call_factor(const call *c, stria_matrix a, int64_t *pivots, int64_t *zero_pivot);
bool call_solve(const call *c, stria_operation operation, stria_matrix lu, const int64_t *pivots,
                stria_matrix b);
bool call_cholesky(const call *c, stria_triangle half, stria_matrix a, int64_t *bad_pivot);
bool call_cholesky_solve(const call *c, stria_triangle half, stria_matrix factor, stria_matrix b);
bool call_triangular_solve(const call *c, stria_triangle half, stria_diagonal ones, stria_matrix t,
                           stria_matrix b);

#endif
