/* Judging an adaptive step. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_ERROR_H
#define STRIA_DYNAMICS_ODE_SHARED_ERROR_H

#include "dynamics/ode/shared/dense.h"
#include "dynamics/ode/shared/modes.h"

/* Limits the step's stride; see model/bumps.h. The path is the parabola through the middle of the
 * dense output. */
SHARED void limit_stride(stepper *w)
{
    const tableau *m = method_of(w);
    region path = {.lower = w->y, .upper = w->next, .control = w->point};
    double weights[MOST_STAGES];
    bool is_good[LANES];

    for (int l = 0; l < LANES; l++) {
        path.from[l] = w->system[l].time;
        path.to[l] = w->system[l].end;
        is_good[l] = w->system[l].running && is_acceptable(w->system[l].error);
    }
    if (!any_of(is_good))
        return;
    UNROLLED
    for (int j = 0; j < MOST_STAGES; j++)
        weights[j] = m->b[j] / 2 + m->dense[0][j] / 2 + m->dense[1][j] / 4 + m->dense[2][j] / 8;
    step_along(w, weights, m->stages, w->point);
    examine(w, ASK_BUMPS, &path, is_good);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const float error = error_of_ratio(m, (float)w->results[0][l]);

        if (is_good[l] && error > c->error && !c->is_last_resort)
            c->error = error;
    }
}

/* Sets each lane's `error`. It is NaN if the step gave no finite states. */
SHARED void estimate_error(stepper *w)
{
    const tableau *m = method_of(w);
    lanes square;

    EACH_ROW (w, i)
        combine_stages(w, i, m->e, m->stages, w->point[i]);
    if (has_sign_rules(w))
        add_crossings(w, w->point);
    if (follows_scales(w) && w->may_rise)
        mean_square(w, w->point, w->y, w->next, square);
    else
        mean_square_if(false, w, w->point, w->y, w->next, square);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        c->error = rough_sqrt((float)square[l]);
        if (m->family == FAMILY_ROSENBROCK && square[l] > 0 && c->error == 0)
            c->error = 1e-20F; /* for refuse_strides() */
        if (follows_scales(w) && c->running && !c->detouring)
            allow_for_noise(w, l, w->point);
    }
    if (m->family == FAMILY_ROSENBROCK)
        refuse_strides(w);
    if (has_bumps(w))
        limit_stride(w);
}

#endif
