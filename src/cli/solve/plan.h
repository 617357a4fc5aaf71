/* What a job will take, found before anything large is read or written. */
#ifndef STRIA_CLI_SOLVE_PLAN_H
#define STRIA_CLI_SOLVE_PLAN_H

#include "cli/matrix_file.h"

/* Has the library plan `job`, with the size of `subject`, which is A or its saved factors, and with
 * any staging of `a`. Then it refuses the job or sets the solver's budget. For --dry-run, it also
 * tells the plan. */
stria_plan plan_job(run *self, const matrix_file *subject, const matrix_file *a, stria_job job);

/* The second half of that, for a plan that the library has made and returned `status` for. */
void adopt_plan(run *self, const matrix_file *subject, const stria_job *job, const stria_plan *plan,
                stria_status status);

#endif
