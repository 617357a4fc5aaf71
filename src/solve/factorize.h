/* From a matrix to factors that can be relied on: the choice of a method, and its fallbacks. Each
 * step makes the call fail if it must. */
#ifndef STRIA_SOLVE_FACTORIZE_H
#define STRIA_SOLVE_FACTORIZE_H

#include "solve/linear_system.h"

/* Scales A, and starts to factor and certify it: in single precision, with `try_mixed`. Where work
 * can run side by side, the factors are left queued, so that a solve can start without a wait. */
void start_factors(linear_system *s, bool try_mixed);

/* Waits for queued factors, replaces them if they will not do, and fills the report. False if they
 * were replaced. A zero pivot makes the call fail with STRIA_SINGULAR. */
bool accept_factors(linear_system *s);

/* Replaces the factors by those of a surer method, and notes the reason. False if there is none. */
bool fall_back(linear_system *s, const char *reason);

/* Replaces the factors by Cholesky's in full precision, if the matrix has those. */
void insist_on_cholesky(linear_system *s);

/* Accepts saved factors, with what is known of them, and completes their certificate. */
void adopt_factors(linear_system *s);

/* Whether a matrix of floats can be factored with FP16 products. */
bool can_split_floats(const linear_system *s);

/* Sets up for factors of that method, in mixed precision or in full. */
void choose_factors(linear_system *s, const factorization_ops *method, bool mixed);

/* Makes the call fail if the columns so far have a zero pivot, or overflow. */
void check_breakdown(linear_system *s);

void note_fallback(stria_report *report, const char *note);

#endif
