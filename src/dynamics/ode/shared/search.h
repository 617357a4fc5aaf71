/* Finding the first switch within a step.
 *
 * The step was taken with every switch held, so its dense output is smooth, and true up to there.
 * The search moves along it from the start. Interval arithmetic clears a whole stretch at once; one
 * that it cannot clear is halved, down to a leaf, of which only the end is tried. A point at which
 * a switch has changed is then approached by bisection. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_SEARCH_H
#define STRIA_DYNAMICS_ODE_SHARED_SEARCH_H

#include "dynamics/ode/shared/dense.h"

/* Leaves, as parts of the step. They grow while the bounds decide nothing, as where the two sides
 * of a comparison stay equal, and after so many probes they stay coarse. */
#define FINEST_LEAF 0x1p-32
#define COARSEST_LEAF 0x1p-4
#define LEAF_GROWTH 16
enum { MOST_FINE_PROBES = 256 };

/* A switch has changed only once that is beyond the states' rounding. Otherwise noise could take it
 * back across, and an event would happen twice. */
#define BLUR ((real)(IS_SINGLE ? 0x1p-22 : 0x1p-51))

typedef struct search {
    double clear;  /* nothing changes up to this time */
    double change; /* and at this one something has, if `found` */
    double width, leaf;
    int found; /* as RESULT_SWITCH */
    bool active;
    bool is_on_a_run; /* the last stretch was cleared too */
} search;

SHARED double leaf_width(const stepper *w, const system_state *c, double part)
{
    const double rounding = TIME_RESOLUTION * fmax(fabs(c->time), fabs(c->end));

    return fmax((has_bounds(w) ? part : COARSEST_LEAF) * c->size, rounding);
}

/* Sets the times of the next probe, or ends the search. */
SHARED void aim(const system_state *c, search *s, double *from, double *to)
{
    if (s->found) {
        *from = *to = s->clear + (s->change - s->clear) / 2;
        s->active = s->active && *to > s->clear && *to < s->change &&
                    s->change - s->clear > 0x1p-64 * c->size;
        return;
    }
    *to = s->clear + s->width < c->end ? s->clear + s->width : c->end;
    *from = s->width <= s->leaf ? *to : s->clear;
    s->active = s->active && s->clear < c->end;
}

SHARED void take_in(const stepper *w, int l, search *s, double to, int probes)
{
    const system_state *c = &w->system[l];
    const double coarsest = leaf_width(w, c, COARSEST_LEAF);
    const bool is_point = s->found || s->width <= s->leaf;

    if (is_point && w->results[RESULT_SWITCH][l] != 0) {
        s->found = (int)w->results[RESULT_SWITCH][l];
        s->change = to;
    } else if (is_point) {
        s->clear = to;
        s->leaf = fmin(LEAF_GROWTH * s->leaf, coarsest);
        s->width = has_bounds(w) ? 2 * s->leaf : s->leaf;
    } else if (w->results[RESULT_MAY_CHANGE][l] != 0) {
        s->width = fmin(s->width, to - s->clear) / 2;
        s->is_on_a_run = false;
    } else {
        s->clear = to;
        s->width *= s->is_on_a_run ? 2 : 1;
        s->leaf = leaf_width(w, c, FINEST_LEAF);
        s->is_on_a_run = true;
    }
    if (probes > MOST_FINE_PROBES) {
        s->leaf = coarsest;
        s->width = fmax(s->width, coarsest);
    }
}

/* One probe in each lane that is still searching. False if none is. */
SHARED bool probe(stepper *w, search *searches, int probes)
{
    region box = {.lower = w->k[4], .upper = w->k[5]};
    bool active[LANES];
    lanes x;
    lanes width;

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        box.from[l] = box.to[l] = c->time;
        x[l] = width[l] = 0;
        if (searches[l].active) {
            aim(c, &searches[l], &box.from[l], &box.to[l]);
            x[l] = fraction_at(c, box.from[l]);
            width[l] = (real)((box.to[l] - box.from[l]) / c->size);
        }
        active[l] = searches[l].active;
    }
    if (!any_of(active))
        return false;
    bound_states(w, x, width, has_bounds(w) ? BLUR : 0, box.lower, box.upper);
    examine(w, ASK_SEARCH, &box, active);
    for (int l = 0; l < LANES; l++)
        if (active[l])
            take_in(w, l, &searches[l], box.to[l], probes);
    return true;
}

/* In the `chosen` lanes, moves `end` to the first switch and sets `landing`, if there is one. */
SHARED void find_switches(stepper *w, const bool *chosen)
{
    search searches[LANES];

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        /* What an event has just turned back, such as a ball, may return at once. */
        const double leaf =
            leaf_width(w, c, events_of(w) && c->event_time == c->time ? 0x1p-60 : FINEST_LEAF);
        const search first = {.clear = c->time,
                              .width = has_bounds(w) ? 2 * c->size : leaf,
                              .leaf = leaf,
                              .active = chosen[l]};

        searches[l] = first;
    }
    for (int probes = 0; probe(w, searches, probes) && !is_abandoned(w); probes++) {
    }
    for (int l = 0; l < LANES; l++)
        if (searches[l].found) {
            w->system[l].landing = searches[l].found;
            w->system[l].end = searches[l].change;
        }
}

#endif
