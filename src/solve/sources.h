/* From a caller's stria_source to the store of a system's matrix. */
#ifndef STRIA_SOLVE_SOURCES_H
#define STRIA_SOLVE_SOURCES_H

#include "solve/linear_system.h"

/* Checks a caller's source, and copies it. If `may_be_empty`, it need not name any entries. */
bool check_source(stria_context *context, const stria_source *given, bool may_be_empty,
                  stria_source *source);

/* The part of that which holds for any shape: its one kind of entries, and its offset. */
bool check_source_kind(stria_context *context, const stria_source *source, bool may_be_empty);

stria_source source_of_matrix(view a);

/* Makes the call fail if the source's file is missing or too short. */
void open_source(stria_context *context, linear_system *s, const stria_source *source);

/* The same for a source with a path, of any shape. Returns whether `file` is open. */
bool open_path_of(queue q, const stria_source *source, const char *name, view shape,
                  data_file *file);

#endif
