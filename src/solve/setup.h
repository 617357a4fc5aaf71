/* Setting a system up for a job: the back end, the plan, and the stores of the matrix and factors.
 */
#ifndef STRIA_SOLVE_SETUP_H
#define STRIA_SOLVE_SETUP_H

#include "core/placement.h"
#include "solve/sources.h"

typedef struct solve_request {
    stria_source source; /* checked; all zeros but for the type and n if there is no matrix */
    bool has_matrix;
    bool keep_copy;          /* the caller may change the matrix afterwards */
    operand *b, *x;          /* or NULL */
    int64_t nrhs;            /* right-hand sides to plan for */
    stria_type rhs_type;     /* their type, or 0 for that of the matrix */
    const char *factor_path; /* or NULL */
    bool factored;           /* that file is open in the system already */
    bool must_resume;
    const stria_options *options; /* for the device, the pivoting and the precision */

    /* For a plan alone. */
    bool will_be_loaded; /* the matrix will be in host memory */
    int64_t staged;      /* bytes that its copy will take in the first scratch folder */
} solve_request;

/* The size that `auto` holds against the crossover to float factors; 0 if they cannot pay. */
int64_t rows_for_mixing(const problem *d, const stria_options *options);

/* Picks the back end. If that succeeds a call is open, and whatever follows may make it fail. */
stria_status begin_system(stria_context *context, linear_system *s, const solve_request *r);

/* Plans the job, and fails if memory or disk are short. It changes no file. */
void plan_system(stria_context *context, linear_system *s, const solve_request *r);

/* Opens the files, plans, and brings the matrix to where the plan has it. */
void set_up_system(stria_context *context, linear_system *s, const solve_request *r);

/* Fits the blocks of refinement to right-hand sides of that shape and type. */
void set_up_rhs(linear_system *s, view b);

/* The system of the calls that need no handle, which the context keeps; NULL if memory ran out. */
linear_system *cached_system(stria_context *context);

/* A new handle takes that system's workspace, and leaves its own there when it is destroyed, so
 * that a loop of small handles allocates nothing. */
void borrow_workspace(stria_context *context, linear_system *s);
void return_workspace(stria_context *context, linear_system *s);

/* Closes the system's files and frees its memory. */
void clear_system(linear_system *s);

#endif
