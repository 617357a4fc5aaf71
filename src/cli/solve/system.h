/* What the commands that solve share: a system from files, and its answer to a file. */
#ifndef STRIA_CLI_SOLVE_SYSTEM_H
#define STRIA_CLI_SOLVE_SYSTEM_H

#include "cli/matrix_file.h"

/* The elements of an answer that is small enough to print without being asked. */
enum { MOST_PRINTED = 1000 };

/* Start from zeros. */
typedef struct system_files {
    matrix_file a, b; /* `b` has no file if it lies beside A, or is the identity */
    matrix_file
        saved; /* if it has a name, factors stand for A, and `a` is open only for --matrix */
    stria_type matrix_type; /* that A is factored in */
    stria_type type;        /* of X */
    stria_array answer;     /* the shape of the output file */
    bool takes_batch;       /* A may have three dimensions */
    double seconds;         /* that the solver took */

    /* Prints the summary, if it is not that of a square solve. */
    void (*summarize)(run *self, FILE *to, double seconds);
} system_files;

/* What the first operand names: A, or its saved factors. */
const matrix_file *subject_of(const system_files *system);

/* Whether B is one row that counts as a vector. */
bool is_row_vector(const stria_array *b, int64_t n);

/* Checks that there is a file B, or else --augmented. */
void check_system_operands(run *self, const char *command);

/* Opens A or its saved factors. */
void open_matrix(run *self, system_files *system);

/* Then opens B, checks the two shapes, and gives the answer its type and shape. */
void open_rhs(run *self, system_files *system);

/* The same for an A of any shape, with `height` equations. The answer gets the shape of B. */
void open_rhs_of_height(run *self, system_files *system, int64_t height);

/* Checks that the answer has somewhere to go, and that a GPU that was asked for is there. */
void check_answer_and_device(run *self, const system_files *system);
void check_device(run *self);

/* B from its own file, from the last columns of A's, or as the identity. One that is loaded with A
 * waits for that. */
void load_rhs(run *self, system_files *system, const stria_plan *plan);

/* Then the first `cols` columns of A's file, loaded or to be streamed; and B, wherever it is. */
stria_source source_of(run *self, system_files *system, const stria_plan *plan, int64_t cols);
stria_matrix rhs_of(const system_files *system, int64_t cols);

/* For --transpose. `name` holds the source's new name. */
void transpose_source(stria_source *a, char name[PATH_MAX]);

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
