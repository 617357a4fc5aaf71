/* A model's tables: functions that are linear between given knots, and constant beyond them. */
#ifndef STRIA_DYNAMICS_MODEL_TABLES_H
#define STRIA_DYNAMICS_MODEL_TABLES_H

#include "dynamics/model/model.h"
#include "dynamics/model/parser.h"

/* In all tables together. A float must be able to say where a piece is. */
enum { MOST_KNOTS = 1 << 22 };

node_id table_value(graph *g, int table, node_id argument);

/* Gives the model the knots that its text has. False after an error. */
bool add_tables(parser *p, stria_model *model);

#endif
