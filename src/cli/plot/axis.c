#include "cli/plot/axis.h"

#include "cli/elements.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TICKS = 20, LONGEST_LABEL = 9 };

plot_axis axis_over(const double range[2], bool is_log)
{
    return (plot_axis){.least = is_log ? log10(range[0]) : range[0],
                       .most = is_log ? log10(range[1]) : range[1],
                       .is_log = is_log};
}

/* The ends stay where their difference is finite. */
static void reach_value(plot_axis *a, double value)
{
    value = a->is_log ? log10(value) : value;
    if (!isfinite(value))
        return;
    value = fmax(fmin(value, 1e300), -1e300);
    a->least = fmin(a->least, value);
    a->most = fmax(a->most, value);
}

plot_axis axis_round(const stria_matrix *values, int count, bool is_log)
{
    plot_axis a = {.least = INFINITY, .most = -INFINITY, .is_log = is_log};

    for (int k = 0; k < count; k++)
        for (int64_t i = 0; i < values[k].rows; i++)
            for (int64_t j = 0; j < values[k].cols; j++)
                reach_value(&a, matrix_value(values[k], i, j));
    return a;
}

void equalize_axes(plot_axis *x, plot_axis *y)
{
    const double half = 0.53 * fmax(x->most - x->least, y->most - y->least);

    for (plot_axis *a = x; a; a = a == x ? y : NULL) {
        const double middle = a->least / 2 + a->most / 2;

        *a = (plot_axis){.least = middle - half, .most = middle + half};
    }
}

static bool has_long_labels(const plot_axis *a)
{
    tick each;

    for (int i = 0; find_tick(a, i, &each); i++)
        if (strlen(each.label) > LONGEST_LABEL)
            return true;
    return false;
}

static void choose_origin(plot_axis *a)
{
    const double unit = pow(10, ceil(log10(a->most - a->least)) + 1);

    a->origin = has_long_labels(a) ? unit * round(a->least / unit) + 0 : 0;
    if (a->origin != 0)
        (void)snprintf(a->origin_label, sizeof a->origin_label, "%.12g +", a->origin);
}

/* Ticks are 1, 2 or 5 times a power of ten apart, and whole decades on a logarithmic axis. */
static void choose_ticks(plot_axis *a, double count, bool widens)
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

/* Labels stand further apart along x, where they lie end to end. */
plot_axis placed_axis(plot_axis a, double begin, double end, bool widens)
{
    a.begin = begin;
    a.end = end;
    choose_ticks(&a, fmin(fmax(fabs(end - begin) / (end > begin && !a.is_log ? 80 : 30), 2), 11),
                 widens);
    return a;
}

/* A large round number is shorter with an exponent. */
static void write_label(const plot_axis *a, double value, tick *to)
{
    if (a->is_log) {
        (void)snprintf(to->label, sizeof to->label, value == 0 ? "1" : "1e%.0f", value);
        return;
    }
    (void)snprintf(to->label, sizeof to->label, "%g", value);
    if (fabs(strtod(to->label, NULL) - value) > 1e-3 * a->step)
        (void)snprintf(to->label, sizeof to->label, "%.12g", value);
}

bool find_tick(const plot_axis *a, int index, tick *found)
{
    const double steps = ceil(a->least / a->step - 1e-3) + index;

    found->at = place_on(a, steps * a->step);
    write_label(a, (steps - round(a->origin / a->step)) * a->step + 0, found);
    return index < MOST_TICKS && steps <= a->most / a->step + 1e-3;
}

double place_on(const plot_axis *a, double value)
{
    return a->begin + (a->end - a->begin) * (value - a->least) / (a->most - a->least);
}
