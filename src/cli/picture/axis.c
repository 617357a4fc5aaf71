#include "cli/picture/axis.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TICKS = 20, LONGEST_LABEL = 9 };

/* The ends stay where their difference is finite. */
void reach_value(axis *a, double value)
{
    if (!isfinite(value))
        return;
    value = fmax(fmin(value, 1e300), -1e300);
    a->least = fmin(a->least, value);
    a->most = fmax(a->most, value);
}

static bool has_long_labels(const axis *a)
{
    tick each;

    for (int i = 0; find_tick(a, i, &each); i++)
        if (strlen(each.label) > LONGEST_LABEL)
            return true;
    return false;
}

static void choose_origin(axis *a)
{
    const double unit = pow(10, ceil(log10(a->most - a->least)) + 1);

    a->origin = has_long_labels(a) ? unit * round(a->least / unit) + 0 : 0;
    if (a->origin != 0)
        (void)snprintf(a->origin_label, sizeof a->origin_label, "%.12g +", a->origin);
}

/* Ticks are 1, 2 or 5 times a power of ten apart, and whole decades on a logarithmic axis. */
void choose_ticks(axis *a, double count, bool widens)
{
    if (!(a->least <= a->most))
        a->least = a->most = 0;
    if (a->most - a->least <= 1e-11 * fabs(a->most) + 1e-300) {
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
    choose_origin(a);
}

/* A large round number is shorter with an exponent. */
static void write_label(const axis *a, double value, tick *to)
{
    if (a->is_log) {
        (void)snprintf(to->label, sizeof to->label, value == 0 ? "1" : "1e%.0f", value);
        return;
    }
    (void)snprintf(to->label, sizeof to->label, "%g", value);
    if (fabs(strtod(to->label, NULL) - value) > 1e-3 * a->step)
        (void)snprintf(to->label, sizeof to->label, "%.12g", value);
}

bool find_tick(const axis *a, int index, tick *found)
{
    const double steps = ceil(a->least / a->step - 1e-3) + index;

    found->at = place_on(a, steps * a->step);
    write_label(a, (steps - round(a->origin / a->step)) * a->step + 0, found);
    return index < MOST_TICKS && steps <= a->most / a->step + 1e-3;
}

double place_on(const axis *a, double value)
{
    return a->begin + (a->end - a->begin) * (value - a->least) / (a->most - a->least);
}
