/* The methods, each written once as arithmetic on values. U is the old state, h the step, and a
 * `fraction` is one of the step. I is the local part of the rates, and E the coupled part. */
#ifndef STRIA_DYNAMICS_CELLS_PLAN_METHODS_H
#define STRIA_DYNAMICS_CELLS_PLAN_METHODS_H

#include "dynamics/cells/plan/builder.h"
#include "dynamics/model/paths.h"

/* A value for each state. */
typedef struct state_vector {
    node_id of[MOST_CELL_STATES];
} state_vector;

/* Each makes the passes of a step. */
void plan_runge_kutta(plan_builder *b);
void plan_adi(plan_builder *b, int order);
void plan_verlet(plan_builder *b);
void plan_rules(plan_builder *b);

/* ---- measures.c ---- */

void plan_compare(plan_builder *b);
void plan_path(plan_builder *b);
void plan_screen(plan_builder *b);
void plan_probe(plan_builder *b);
void plan_extrapolate(plan_builder *b);
void plan_diffusion(plan_builder *b);

/* ---- growth.c ---- */

/* For each state, 1 if it takes part in a mode of the local terms at `y` that grows by more than e
 * in a step; else 0. It is ZERO for a state that can be seen to have none. */
state_vector find_fast_growth(plan_builder *b, double fraction, const state_vector *y);

/* ---- linearization.c ---- */

/* MEASURE_DAMPING, and MEASURE_ROUNDING of each state. */
node_id find_damping(plan_builder *b);
state_vector find_rounding(plan_builder *b);

/* ---- forcing.c ---- */

/* How a value follows t within a step, at the old states. See `measure_kind`. */
typedef struct time_profile {
    node_id variation, unseen;
} time_profile;

/* Of a state's equation. Both are ZERO if that does not hold t. */
time_profile profile_of_equation(plan_builder *b, int state);

/* Builds the plan's program `is_abrupt`. It must come before anything else in the plan. */
void build_abruptness(plan_builder *b);

/* ---- paths.c ---- */

#define HOLDING_KINDS (KIND(SENT) | KIND(EDGES) | KIND(PAIRS))
#define PATH_STATE_KINDS (KIND(OLD) | HOLDING_KINDS)

/* Each state's rate or algebraic equation. It must come before anything else in the plan. */
state_vector deferred_equations(plan_builder *b);

/* The input of one of the HOLDING_KINDS. */
node_id holding(plan_builder *b, input_kind kind, node_id value);

/* At the fraction 0, 0.5 or 1 of the step. */
node_id value_on_path(plan_builder *b, node_id value, double fraction);

/* On a blurred path, what moves by less than its tolerance stays where it is. */
step_path path_of_step(plan_builder *b, bool is_blurred);

/* Carries out the deferred sums in a value. */
node_id with_sums(plan_builder *b, node_id value);

/* ---- switches.c and bumps.c: the deferred `equations` are made of the first `nodes` ---- */

/* MEASURE_JUMP of each state, and MEASURE_STRIDE, less the kinks and the bumps of some nodes. */
state_vector find_jumps(plan_builder *b, const state_vector *equations, int nodes,
                        const bool *is_left_out);
node_id find_bumps(plan_builder *b, const state_vector *equations, int nodes,
                   const bool *is_left_out);

/* ---- saturation.c ---- */

/* Counts it as a jump if a state has crossed zero against its rate there. */
void add_saturation(plan_builder *b, state_vector *jumps);

void plan_saturate(plan_builder *b);

/* ---- small_cells.c ---- */

/* MEASURE_OWN_ERROR of each state. */
state_vector find_own_errors(plan_builder *b, const state_vector *rounding);

/* ---- stages.c ---- */

node_id number(plan_builder *b, double x);

node_id step_times(plan_builder *b, double fraction);

state_vector inputs_of(plan_builder *b, input_kind kind);

method_stage stage_at(plan_builder *b, double fraction, const state_vector *y);

/* The rates of the states that have them, and ZERO for the others. */
state_vector rates_of(plan_builder *b, double fraction, const state_vector *y, rate_part part);

/* y <- y + factor x */
void add_scaled(plan_builder *b, state_vector *y, node_id factor, const state_vector *x);

/* The same where y is of the size of the states, so that the sum may be dithered. */
void add_increments(plan_builder *b, state_vector *y, node_id factor, const state_vector *x);

/* g(t, U) dW. With g held at the start of the step, every method follows Ito's rule. */
state_vector noise_of(plan_builder *b);

/* Solves z = base + gamma h I(z) with the algebraic equations, from the guess `y`, into `y`. */
void solve_stage(plan_builder *b, double fraction, double gamma, const state_vector *base,
                 state_vector *y);

void add_checked_pass(plan_builder *b, const field_store *stores, int count);

/* Ends a pass, after which each value of the vectors is a field or the same in all cells. */
void store_vectors(plan_builder *b, state_vector *vectors, int count);

/* Ends a pass that stores as new states those values that are known and are not there yet. Returns
 * how many they are. */
int store_states(plan_builder *b, state_vector *y);

/* Whether the step is given and watched, and the states could leap in it. */
bool may_leap(plan_builder *b, bool is_implicit);

/* store_states() for the end of a step, whose leaps are measured from `before`. */
void store_step(plan_builder *b, state_vector *y, const state_vector *before);

#endif
