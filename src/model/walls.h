/* The statements boundary and ghost. */
#ifndef STRIA_MODEL_WALLS_H
#define STRIA_MODEL_WALLS_H

#include "model/model.h"
#include "model/parser.h"

/* Gives its condition to each wall that a statement names, unless another names that wall more
 * narrowly. The model has its periodic axes. False after a mistake. */
bool add_wall(parser *p, stria_model *model, const statement *s);

#endif
