/* Telling where in a model's text a run has failed. */
#ifndef STRIA_DYNAMICS_MODEL_DIAGNOSIS_H
#define STRIA_DYNAMICS_MODEL_DIAGNOSIS_H

#include "dynamics/model/model.h"

enum { DIAGNOSIS_BYTES = 256 };

/* A system that could not get any further. */
typedef struct last_point {
    double time, step; /* the step that it tried */
    const double *states, *parameters;
    double largest; /* the largest finite number of its type */
} last_point;

/* The line of the switch or event that has this mode. */
int line_of_mode(const stria_model *model, int mode);

/* Names the first value that is NaN or infinite at the point, or else just ahead of it. If there is
 * none to be found, it leaves `text` as it is. */
void name_non_finite(const stria_model *model, const last_point *at, char text[DIAGNOSIS_BYTES]);

#endif
