/* The scale against which the watch measures a state's error: the range that it has covered. Unlike
 * its size, that does not depend on where its zero is, as for a temperature or a phase.
 *
 * Phases that turn together cover a range that dwarfs their differences. So the part of the error
 * that differs from cell to cell is also measured against the spread over the cells. */
#include "dynamics/cells/control/control.h"

#include <float.h>
#include <math.h>

/* A range is taken as at least this share of the state's size, and so many roundings of the largest
 * state, whose noise may be all that another has. */
#define LEAST_RANGE 1e-3
#define NOISE_ROUNDINGS 1e4

/* A state that begins the same in all cells has yet to show its range, and the first steps of t^3
 * have no right digit by any method of second order. So it has the benefit of the doubt at first.
 */
#define FIRST_RANGE 0.3

/* As a share of the range. */
#define FINEST_DETAIL 0.01

static double mean_of(cell_statistics values)
{
    return values.sum / fmax(values.count, 1);
}

static double mean_square_of(cell_statistics values)
{
    return values.squares / fmax(values.count, 1);
}

static double deviation_of(cell_statistics values)
{
    return fmin(sqrt(fabs(mean_square_of(values) - mean_of(values) * mean_of(values))),
                values.highest - values.lowest);
}

static state_scale widened(const stria_cells *cells, int state)
{
    const cell_statistics values = cells->measures[state][MEASURE_VALUE];
    const state_scale old = cells->scales[state];
    const double mean = mean_of(values);

    return (state_scale){fmin(old.lowest, values.lowest),
                         fmax(old.highest, values.highest),
                         fmin(old.lowest_mean, mean),
                         fmax(old.highest_mean, mean),
                         fmax(old.spread, values.highest - values.lowest),
                         fmax(old.deviation, deviation_of(values)),
                         old.began_uniform};
}

void widen_scales(stria_cells *cells)
{
    for (int s = 0; s < state_count(cells->model); s++)
        cells->scales[s] = widened(cells, s);
}

void start_scales(stria_cells *cells)
{
    for (int s = 0; s < state_count(cells->model); s++) {
        const cell_statistics values = cells->measures[s][MEASURE_VALUE];

        cells->scales[s] = (state_scale){NAN, NAN, NAN, NAN, 0, 0, values.lowest == values.highest};
    }
    widen_scales(cells);
}

double size_of_states(const stria_cells *cells)
{
    double largest = 0;

    for (int s = 0; s < state_count(cells->model); s++)
        largest = fmax(largest, size_of_state(cells, s));
    return largest;
}

bool has_been_zero(const stria_cells *cells)
{
    for (int s = 0; s < state_count(cells->model); s++)
        if (cells->scales[s].lowest != 0 || cells->scales[s].highest != 0)
            return false;
    return true;
}

static double least_range(const stria_cells *cells, int state)
{
    const state_scale *seen = &cells->scales[state];
    const double own = fmax(fabs(seen->lowest), fabs(seen->highest));
    const double all = size_of_states(cells);
    const double rounding = is_single(cells->options.type) ? FLT_EPSILON : DBL_EPSILON;
    const double doubt = seen->began_uniform
                             ? FIRST_RANGE / (double)(1 + cells->clock.steps - cells->watch.first)
                             : 0;
    const bool began_at_zero = seen->lowest <= 0 && seen->highest >= 0;

    return fmax(fmax(LEAST_RANGE * own, NOISE_ROUNDINGS * rounding * all),
                doubt * (began_at_zero ? all : own)) +
           DBL_MIN;
}

double range_of_state(const stria_cells *cells, int state)
{
    const state_scale scale = widened(cells, state);

    return fmax(scale.highest - scale.lowest, least_range(cells, state));
}

double detail_of_state(const stria_cells *cells, int state)
{
    const double spread = widened(cells, state).spread;
    const double range = range_of_state(cells, state);

    return spread > 0 ? fmax(fmax(spread, FINEST_DETAIL * range), least_range(cells, state))
                      : range;
}

static relative_error error_of_state(const stria_cells *cells, int state)
{
    const cell_statistics errors = cells->measures[state][MEASURE_DIFFERENCE];
    const state_scale scale = widened(cells, state);
    const double least = least_range(cells, state);
    const double typical_spread = fmax(3 * scale.deviation, least);
    const double worst = fmax(largest_of(errors) / range_of_state(cells, state),
                              (errors.highest - errors.lowest) / 2 / fmax(scale.spread, least));
    const double typical = fmax(sqrt(mean_square_of(errors)) /
                                    fmax(scale.highest_mean - scale.lowest_mean, typical_spread),
                                deviation_of(errors) / typical_spread);

    return (relative_error){worst, fmin(typical, worst), state};
}

relative_error relative_difference(const stria_cells *cells)
{
    relative_error all = {0};

    for (int s = 0; s < state_count(cells->model); s++) {
        const relative_error own = error_of_state(cells, s);

        all.state = own.worst > all.worst ? s : all.state;
        all.worst = fmax(all.worst, own.worst);
        all.typical = fmax(all.typical, own.typical);
    }
    return all;
}
