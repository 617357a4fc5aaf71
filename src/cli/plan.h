/* What a job will take, found before anything large is read or written. */
#ifndef STRIA_CLI_PLAN_H
#define STRIA_CLI_PLAN_H

#include "cli/operand.h"

/* What stria_factorize_source() adds to the name of a factor file until it is whole. */
#define UNFINISHED_SUFFIX ".partial"

/* The caller fills the first part, and the rest starts as zeros. */
typedef struct job_plan {
    const operand *subject; /* A or its saved factors: the size, and the name in messages */
    const operand *a;       /* it is not open if saved factors come alone */
    stria_type type;        /* of the factors */
    int64_t sides;
    int64_t held;            /* bytes of B, and of the command's other buffers */
    const char *factor_path; /* where the factors are to be saved, or NULL */

    stria_plan whole; /* the solver's plan, with the command's own needs added */
    bool loads_a;     /* the command reads A whole, and holds it */
    int64_t staged;   /* bytes of A's copy in the scratch folder */
    int64_t room;     /* the memory that is left to the solver */
    /* Of that, what saved factors are opened in; the rest is for the right-hand sides. */
    int64_t room_to_open;
} job_plan;

/* Refuses a job that cannot fit. For --dry-run, it also tells the plan. */
stria_status plan_job(run *self, job_plan *job);

/* Gives the solver `bytes` if the user set a budget; otherwise it takes what is free. */
stria_status pass_budget(run *self, int64_t bytes);

/* Prints the plan of a job that fits in memory, or adds that of any job to what --json prints. */
void tell_plan(run *self, const job_plan *job, bool fits);

#endif
