/* From a caller's stria_source to the store of a system's matrix. */
#ifndef STRIA_SOLVE_SOURCES_H
#define STRIA_SOLVE_SOURCES_H

#include "solve/system.h"

/* Checks a caller's source, and copies it. If `may_be_empty`, it need not name any entries. */
bool check_source(stria_context *context, const stria_source *given, bool may_be_empty,
                  stria_source *source);

stria_source source_of_matrix(view a);

/* Makes the call fail if the source's file is missing or too short. */
void open_source(stria_context *context, linear_system *s, const stria_source *source);

#endif
