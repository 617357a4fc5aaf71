/* The statements of coupled cells: what each may hold, and its place in the model. */
#ifndef STRIA_DYNAMICS_MODEL_COUPLING_H
#define STRIA_DYNAMICS_MODEL_COUPLING_H

#include "dynamics/model/model.h"
#include "dynamics/model/parser.h"

/* What a cell has for the whole of a run. */
#define FIXED_KINDS                                                                                \
    (KIND(PARAMETER) | KIND(EXTENT) | KIND(PLACE) | KIND(COORDINATE) | KIND(SPACING) | KIND(RANDOM))

/* Sets the features and completes the equations of a model that has its states. */
bool add_coupling(parser *p, stria_model *model);

#endif
