/* What the commands that solve share: a system from files, and its answer to a file. */
#ifndef STRIA_CLI_SYSTEM_H
#define STRIA_CLI_SYSTEM_H

#include "cli/operand.h"

/* The elements of an answer that is small enough to print without being asked. */
enum { MOST_PRINTED = 1000 };

/* Start from zeros, and end with close_system(). */
typedef struct linear_system {
    operand a, b; /* `b` is unused if one file holds everything */
    stria_type type;
    stria_array answer; /* the shape of the output file */
    double seconds;     /* that the solver took */
} linear_system;

void close_system(linear_system *system);

/* Refuses a file for its shape, in the words "FILE is SHAPE, COMPLAINT". A fault inside the file,
 * which may be the cause, is reported instead if there is one. */
stria_status refuse_shape(run *self, operand *file, const char *complaint);

/* Opens A, once the output has passed its checks. */
stria_status open_matrix(run *self, linear_system *system);

/* Checks the device, the output and the memory before anything large is allocated, and leaves the
 * solver what the files do not take of the budget. */
stria_status prepare_system(run *self, linear_system *system);

/* Delivers `x` if the solver's `status` says that there is an answer, and words the message in
 * terms of the files. */
stria_status finish_system(run *self, const linear_system *system, stria_matrix x,
                           stria_status status);

#endif
