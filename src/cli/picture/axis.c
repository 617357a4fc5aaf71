#include "cli/picture/axis.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_TICKS = 20 };

/* The ends stay where their difference is finite. */
void reach_value(axis *a, double value)
{
    if (!isfinite(value))
        return;
    value = fmax(fmin(value, 1e300), -1e300);
    a->least = fmin(a->least, value);
    a->most = fmax(a->most, value);
}

/* Ticks are 1, 2 or 5 times a power of ten apart, and whole decades on a logarithmic axis. */
void choose_ticks(axis *a, double count, bool widens)
{
    if (!(a->least <= a->most))
        a->least = a->most = 0;
    if (a->most - a->least <= 1e-9 * fabs(a->most) + 1e-300) {
        const double margin = fabs(a->most) > 1e-290 ? fabs(a->most) / 10 : 1;
        a->least -= margin;
        a->most += margin;
    }

    const double rough = a->most / count - a->least / count;
    const double unit = pow(10, floor(log10(rough)));
    a->step = rough <= unit ? unit : 2 * unit;
    if (rough > 2 * unit)
        a->step = rough <= 5 * unit ? 5 * unit : 10 * unit;
    a->step = a->is_log ? fmax(a->step, 1) : a->step;
    if (widens) {
        a->least = floor(a->least / a->step + 1e-3) * a->step;
        a->most = fmax(ceil(a->most / a->step - 1e-3) * a->step, a->least + a->step);
    }
}

bool find_tick(const axis *a, int index, tick *found)
{
    const double steps = ceil(a->least / a->step - 1e-9) + index;
    const double value = steps * a->step + 0;

    found->at = place_on(a, value);
    (void)snprintf(found->label, sizeof found->label, a->is_log ? "1e%.0f" : "%.10g", value);
    if (a->is_log && value == 0)
        memcpy(found->label, "1", 2);
    return index < MOST_TICKS && steps <= a->most / a->step + 1e-9;
}

double place_on(const axis *a, double value)
{
    return a->begin + (a->end - a->begin) * (value - a->least) / (a->most - a->least);
}
