/* Brief events that a given step meets, such as an ignition or a bounce on a stiff wall.
 *
 * Each shows as a leap: a state changes far more in one step than it has in those that were
 * checked. The step's last pass tests every cell for that, and fails as it would for a NaN. So the
 * run halts before the leap, where the watch checks it. */
#include "dynamics/cells/control/control.h"

#include <float.h>
#include <math.h>

/* A leap is at least this share of the state's range, and so many times its last checked change,
 * to which its noise adds so many standard deviations. */
#define LEAST_LEAP 0.05
#define LEAP_FACTOR 3
#define NOISE_DEVIATIONS 2.5

/* What is left of an old limit after each check. */
#define LIMIT_DECAY 0.9

static void set_limit(stria_cells *cells, int state, double limit)
{
    const double largest = is_single(cells->options.type) ? FLT_MAX : DBL_MAX;

    cells->leap_limits[state] = limit;
    cells->leap_controls[state] = fmin(sqrt(largest) / limit, largest);
}

void limit_leaps(stria_cells *cells, double part)
{
    for (int s = 0; s < state_count(cells->model); s++) {
        const cell_statistics *measures = cells->measures[s];
        const double change = largest_of(measures[MEASURE_MOTION]) +
                              NOISE_DEVIATIONS * largest_of(measures[MEASURE_NOISE]);
        const double least =
            fmax(LEAST_LEAP * range_of_state(cells, s), LIMIT_DECAY * cells->leap_limits[s]);

        set_limit(cells, s, fmax(LEAP_FACTOR * change / part, least));
    }
}

bool note_leap(stria_cells *cells, cell_failure failure)
{
    error_watch *w = &cells->watch;

    if (!w->is_armed || failure.outcome != STRIA_OUTCOME_NON_FINITE)
        return false;
    w->has_leapt = true;
    w->last_leap = cells->clock.steps;
    set_limit(cells, failure.state, 2 * cells->leap_limits[failure.state]);
    return true;
}
