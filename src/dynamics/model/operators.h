/* The expressions of coupled cells: their names, their operators, and neighbours in brackets.
 * After an error each value is ZERO. */
#ifndef STRIA_DYNAMICS_MODEL_OPERATORS_H
#define STRIA_DYNAMICS_MODEL_OPERATORS_H

#include "dynamics/model/parser.h"

/* The value of a coordinate, of dx, dt, cell and their like, or ZERO if `name` is none of them. */
node_id value_of_cells(parser *p, const token *name);

/* What laplacian(), sum() or the like applies, or INPUT_KINDS. */
input_kind operator_named(const token *name);

node_id apply_operator(parser *p, const token *where, input which, node_id operand);

/* Reads what follows a '[', and moves `at` past the ']'. */
node_id parse_neighbour(parser *p, const token **at, node_id operand);

#endif
