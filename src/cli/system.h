/* What the commands that solve share: a system from files, and its answer to a file. */
#ifndef STRIA_CLI_SYSTEM_H
#define STRIA_CLI_SYSTEM_H

#include "cli/operand.h"

/* The elements of an answer that is small enough to print without being asked. */
enum { MOST_PRINTED = 1000 };

/* Start from zeros, and end with close_system(). */
typedef struct linear_system {
    operand a, b;  /* `b` has no file if it lies beside A, or is the identity */
    operand saved; /* if it has a name, factors stand for A, and `a` is open only for --matrix */
    double saved_rcond;
    stria_type type;    /* of B and X */
    stria_array answer; /* the shape of the output file */
    bool takes_batch;   /* A may have three dimensions */
    double seconds;     /* that the solver took */
} linear_system;

void close_system(linear_system *system);

/* What the first operand names: A, or its saved factors. */
const operand *subject_of(const linear_system *system);

/* Whether B is one row that counts as a vector. */
bool is_row_vector(const stria_array *b, int64_t n);

/* Opens A or its saved factors, once the output has passed its checks. */
stria_status open_matrix(run *self, linear_system *system);

/* Then opens B, checks the two shapes, and gives the answer its type and shape. */
stria_status open_right_sides(run *self, linear_system *system);

/* Checks that the answer has somewhere to go, and that a GPU that was asked for is there. */
stria_status check_answer_and_device(run *self, const linear_system *system);
stria_status check_device(run *self);

/* Once the files are open and the answer has its shape: plans the solve, and does it. */
stria_status solve_system(run *self, linear_system *system);

/* Delivers `x` if the solver's `status` says that there is an answer, and words the message in
 * terms of the files. */
stria_status finish_system(run *self, const linear_system *system, stria_matrix x,
                           stria_status status);

/* Adds a small answer to what --json prints. The matrices of a batch are stacked in `x`. */
void add_answer(run *self, const stria_array *array, stria_matrix x);

/* batch.c: the rest of a solve whose A, which is open, has three dimensions. Without a file B,
 * each item is inverted. */
stria_status solve_batch(run *self, linear_system *system);

#endif
