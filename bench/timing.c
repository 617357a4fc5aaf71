#include "bench.h"

#include <stdlib.h>
#include <time.h>

enum { FEWEST_RUNS = 3, MOST_RUNS = 10001 };

static const double patience = 0.1;

static clockid_t chosen_clock = CLOCK_MONOTONIC;

void use_cpu_time(void)
{
    chosen_clock = CLOCK_PROCESS_CPUTIME_ID;
}

double now(void)
{
    struct timespec time;

    clock_gettime(chosen_clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a;
    const double y = *(const double *)b;

    return (x > y) - (x < y);
}

double median_seconds(const machine *on, timed_work work, int64_t repeats)
{
    static double times[MOST_RUNS];
    const double deadline = repeats ? 0 : now() + patience;
    int runs = 0;

    while (runs < MOST_RUNS && (runs < (repeats ? repeats : FEWEST_RUNS) || now() < deadline)) {
        if (work.prepare)
            work.prepare(work.data);
        on->synchronize();

        const double start = now();
        if (!work.run(work.data))
            return NAN;
        on->synchronize();
        times[runs++] = now() - start;
    }
    qsort(times, (size_t)runs, sizeof *times, ascending);
    return (times[(runs - 1) / 2] + times[runs / 2]) / 2;
}
