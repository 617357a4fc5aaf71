/* The methods, each written once as arithmetic on values. U is the old state, h the step, and a
 * `fraction` is one of the step. I is the local part of the rates, and E the coupled part. */
#ifndef STRIA_CELLS_PLAN_METHODS_H
#define STRIA_CELLS_PLAN_METHODS_H

#include "cells/plan/builder.h"

/* A value for each state. */
typedef struct state_vector {
    node_id of[MOST_CELL_STATES];
} state_vector;

/* Each makes the passes of a step. */
void plan_runge_kutta(builder *b);
void plan_alternating(builder *b);
void plan_verlet(builder *b);
void plan_rules(builder *b);

/* ---- stages.c ---- */

node_id number(builder *b, double x);

node_id step_times(builder *b, double fraction);

state_vector inputs_of(builder *b, input_kind kind);

stage stage_at(builder *b, double fraction, const state_vector *y);

/* The rates of the states that have them, and ZERO for the others. */
state_vector rates_of(builder *b, double fraction, const state_vector *y, rate_part part);

/* y <- y + factor x */
void add_scaled(builder *b, state_vector *y, node_id factor, const state_vector *x);

/* g(t, U) dW. With g held at the start of the step, every method follows Ito's rule. */
state_vector noise_of(builder *b);

/* Solves z = base + gamma h I(z) with the algebraic equations, from the guess `y`, into `y`. */
void solve_stage(builder *b, double fraction, double gamma, const state_vector *base,
                 state_vector *y);

void add_checked_pass(builder *b, const store *stores, int count);

/* Ends a pass, after which each value of the vectors is a field or the same in all cells. */
void store_vectors(builder *b, state_vector *vectors, int count);

/* Ends a pass that stores as new states those values that are known and are not there yet. Returns
 * how many they are. */
int store_states(builder *b, state_vector *y);

#endif
