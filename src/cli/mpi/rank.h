/* A rank's part in the solve of a file. */
#ifndef STRIA_CLI_MPI_RANK_H
#define STRIA_CLI_MPI_RANK_H

#include "cli/matrix_file.h"

/* What rank 0 has found out about A. */
typedef struct shared_matrix {
    stria_type type; /* of the solve */
    int64_t n;
    bool is_ready_made; /* the file has the elements in that very form */
    bool row_major;
    int64_t offset;
} shared_matrix;

shared_matrix describe_shared_matrix(run *self, const matrix_file *a, stria_type type);

/* Collective. `b`, which X replaces, counts only on rank 0. */
stria_status solve_on_rank(stria_context *context, const arguments *given, const shared_matrix *t,
                           stria_matrix b, stria_report *report);

#endif
