/* The statements boundary and ghost. */
#ifndef STRIA_DYNAMICS_MODEL_BOUNDARIES_H
#define STRIA_DYNAMICS_MODEL_BOUNDARIES_H

#include "dynamics/model/model.h"
#include "dynamics/model/parser.h"

/* Gives its condition to each wall that a statement names, unless another names that wall more
 * narrowly. The model has its periodic axes. False after an error. */
bool add_boundary_condition(parser *p, stria_model *model, const statement *s);

#endif
