/* What the calls of <stria/solve.h> and <stria/source.h> share: their checks and their ending. */
#ifndef STRIA_SOLVE_CALL_H
#define STRIA_SOLVE_CALL_H

#include "base/blank_report.h"
#include "core/placement.h"
#include "solve/right_hand_sides.h"

/* As those of core/arguments.h. `a` need only have its shape. The first also rejects no context. */
bool check_report(stria_context *context, const stria_report *report);
bool check_answer(stria_context *context, const char *name, view x, view a, int64_t cols);
bool check_b_and_x(stria_context *context, view a, view b, view x);

/* Hands the diagnostics to the caller, and returns `status`. */
stria_status deliver(stria_status status, stria_report diagnostics, stria_report *report);

/* The report counts what is moved from here on. */
void start_traffic(linear_system *s);

/* Closes the call and completes the report. If nothing failed, the diagnostics decide the status.
 */
stria_status conclude(stria_context *context, linear_system *s, solve_outcome *found);

static inline located locate_for(queue q, const operand *x)
{
    return (located){x->matrix, is_resident(q, x)};
}

/* Solves into `x`, which stays as it was unless all of the answer is there; then concludes. */
stria_status solve_and_conclude(stria_context *context, linear_system *s, stria_operation operation,
                                located b, const operand *x, stria_report *report);

/* The same for A X = B, if small_system.h can take it. False, with the call still open, if not. */
bool solve_small_and_conclude(stria_context *context, linear_system *s, located b, const operand *x,
                              stria_report *report);

#endif
