/* What a planned job asks of the disks. Each step makes the call fail if it must. */
#ifndef STRIA_SOLVE_DISKS_H
#define STRIA_SOLVE_DISKS_H

#include "solve/system.h"

/* Whether there is room for the factor file at `path` or, if that is NULL, for scratch files. */
void check_disks(const stria_context *context, const linear_system *s, const char *path);

/* Gives the store of the factors a file in each scratch folder, and takes their room. */
void open_scratch_files(const stria_context *context, linear_system *s);

/* Once all of the job's files are open. */
void choose_direct_io(const stria_context *context, linear_system *s);

#endif
