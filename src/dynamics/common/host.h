/* What the steppers of systems and of coupled cells have in common on the host. */
#ifndef STRIA_DYNAMICS_COMMON_HOST_H
#define STRIA_DYNAMICS_COMMON_HOST_H

#include "backend/queue.h"

static inline double default_rtol(stria_type type)
{
    return is_single(type) ? 1e-4 : 1e-6;
}

static inline double default_atol(stria_type type)
{
    return is_single(type) ? 1e-7 : 1e-10;
}

/* Copies the first row to all the others. Each copy doubles the rows that are set. */
static inline void repeat_row(queue q, view a)
{
    for (int64_t done = 1; done < a.rows; done *= 2) {
        const int64_t count = least(done, a.rows - done);
        copy(q, rows(a, between(0, count)), rows(a, between(done, done + count)));
    }
}

#endif
