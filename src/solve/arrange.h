/* Setting a system up for a job: the back end, the plan, and the stores of the matrix and factors.
 */
#ifndef STRIA_SOLVE_ARRANGE_H
#define STRIA_SOLVE_ARRANGE_H

#include "core/placement.h"
#include "solve/sources.h"

typedef struct request {
    stria_source source; /* checked; all zeros but for the type and n if there is no matrix */
    bool has_matrix;
    bool keep_copy;          /* the caller may change the matrix afterwards */
    operand *b, *x;          /* or NULL */
    int64_t sides;           /* right-hand sides to plan for */
    const char *factor_path; /* or NULL */
    bool factored;           /* that file is open in the system already */
    bool must_resume;
    const stria_options *options; /* for the device, the pivoting and the precision */
} request;

/* Picks the back end. If that succeeds a call is open, and whatever follows may make it fail. */
stria_status begin_system(stria_context *context, linear_system *s, const request *r);

/* Plans the job, and fails if memory or disk are short. It changes no file. */
void plan_system(stria_context *context, linear_system *s, const request *r);

/* Opens the files, plans, and brings the matrix to where the plan has it. */
void arrange_system(stria_context *context, linear_system *s, const request *r);

/* Fits the blocks of refinement to that many right-hand sides. */
void arrange_sides(linear_system *s, int64_t sides);

/* Closes the system's files and frees its memory. */
void clear_system(linear_system *s);

#endif
