/* The host's clock. */
#ifndef STRIA_BASE_CLOCK_H
#define STRIA_BASE_CLOCK_H

#include <time.h>

/* From some fixed moment in the past. */
static inline double seconds_now(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
