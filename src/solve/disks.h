/* What a planned job asks of the disks. Each step makes the call fail if it must. */
#ifndef STRIA_SOLVE_DISKS_H
#define STRIA_SOLVE_DISKS_H

#include "solve/linear_system.h"

/* Whether there is room for the factor file at `path` or, if that is NULL, for scratch files,
 * beside `staged` bytes that the matrix will take in the first scratch folder. */
void check_disks(const stria_context *context, const linear_system *s, const char *path,
                 int64_t staged);

/* Gives the store of the factors a file in each scratch folder. */
void open_scratch_files(const stria_context *context, linear_system *s);

/* Takes their room, once it is known what kind of factors they will hold. */
void size_scratch_files(linear_system *s);

/* Once all of the job's files are open. */
void choose_direct_io(const stria_context *context, linear_system *s);

#endif
