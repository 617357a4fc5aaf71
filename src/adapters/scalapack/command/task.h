/* A rank's part in the solve of a file. */
#ifndef STRIA_ADAPTERS_SCALAPACK_COMMAND_TASK_H
#define STRIA_ADAPTERS_SCALAPACK_COMMAND_TASK_H

#include "cli/flags.h"
#include "stria/solve.h"

/* What rank 0 has found out about A. */
typedef struct task {
    stria_type type; /* of the solve */
    int64_t n;
    bool is_ready_made; /* the file has the elements in that very form */
    bool row_major;
    int64_t offset;
} task;

/* `reader` has A open. */
stria_status describe_task(stria_reader *reader, stria_type type, task *found);

/* Collective. `b`, which X replaces, counts only on rank 0. */
stria_status perform_task(stria_context *context, const arguments *given, const task *t,
                          stria_matrix b, stria_report *report);

#endif
