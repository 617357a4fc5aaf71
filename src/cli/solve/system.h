/* What the commands that solve share: a system from files, and its answer to a file. */
#ifndef STRIA_CLI_SOLVE_SYSTEM_H
#define STRIA_CLI_SOLVE_SYSTEM_H

#include "cli/matrix_file.h"
#include "cli/report.h"

/* The elements of an answer that is small enough to print without being asked. */
enum { MOST_PRINTED = 1000 };

/* Start from zeros. */
typedef struct system_files {
    /* `b` has no file if it lies beside A, or is the identity. If `saved` has a name, factors stand
     * for A, and `a` is open only for --matrix. */
    matrix_file a, b, saved;
    int64_t equations, unknowns;
    stria_type matrix_type;         /* that A is factored in */
    stria_type type;                /* of X */
    stria_array answer;             /* the shape of the output file */
    bool takes_batch;               /* A may have three dimensions */
    const stria_lstsq_options *fit; /* or NULL for a square system */
    double seconds;                 /* that the solver took */
} system_files;

/* What the first operand names: A, or its saved factors. */
const matrix_file *subject_of(const system_files *system);

/* The columns of A's file that belong to the matrix: all but those of B, with --augmented. */
int64_t matrix_width(const run *self, const system_files *system);

/* Whether B is one row that counts as a vector. */
bool is_row_vector(const stria_array *b, int64_t n);

/* Checks that there is a file B, or else --augmented. */
void check_system_operands(run *self, const char *command);

/* Opens A or its saved factors. */
void open_matrix(run *self, system_files *system);

/* Refuses any other shape. `advice` ends the message. */
void check_square(run *self, const matrix_file *a, const char *advice);

/* Once A is open: opens B, checks the two shapes, and gives the answer its type and shape. */
void open_rhs(run *self, system_files *system);

/* The same for an A of any shape. The answer gets the shape of B. */
void open_any_rhs(run *self, system_files *system);

/* Gives the answer its type. Checks that it has somewhere to go, and that a GPU that was asked for
 * is there. */
void check_answer_and_device(run *self, system_files *system);
void check_device(run *self);

/* Has the library plan `job`, with the system's size and any staging of A, before anything large is
 * read. Then it refuses the job or sets the solver's budget. For --dry-run, it tells the plan. */
stria_plan plan_job(run *self, const system_files *system, stria_job job);

/* Once the files are open and the answer has its shape: plans the solve, and does it. */
void solve_system(run *self, system_files *system);

/* Delivers `x` if the solver's `status` says that there is an answer, and makes that status
 * the outcome, in terms of the files. */
void finish_system(run *self, const system_files *system, stria_matrix x, stria_status status);

/* Adds a small answer to what --json prints. The matrices of a batch are stacked in `x`. */
void add_answer(run *self, const stria_array *array, stria_matrix x);

/* batch.c: the rest of a solve whose A, which is open, has three dimensions. Without a file B,
 * each item is inverted. */
void solve_batch(run *self, system_files *system);

#endif
