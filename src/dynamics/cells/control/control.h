/* Control of the error, by step doubling: a step is compared with two of half its size. That serves
 * every method alike. Adaptive steps are chosen by it, and a given step is watched. */
#ifndef STRIA_DYNAMICS_CELLS_CONTROL_CONTROL_H
#define STRIA_DYNAMICS_CELLS_CONTROL_CONTROL_H

#include "dynamics/cells/stepper.h"

#include <math.h>

static inline double largest_of(cell_statistics values)
{
    return fmax(fabs(values.lowest), fabs(values.highest));
}

/* ---- doubling.c ---- */

/* Compiles its plans and finds room. */
void prepare_doubling(stria_cells *cells, queue q);

/* Sets the measures of the difference between two sets of states, and of the second's values. */
void compare_states(stria_cells *cells, queue q, const buffer *first, const buffer *second);

/* The cell in which two sets of states differ most in one state. */
int64_t find_worst_cell(stria_cells *cells, queue q, int state, const buffer *first,
                        const buffer *second);

/* Sets MEASURE_JUMP and MEASURE_STRIDE by PLAN_PATH or PLAN_SCREEN. */
void measure_path(stria_cells *cells, queue q, plan_id id, moment when);

/* Takes the step from `when.from` without noise: whole into the stepper's `scratch`, and in two
 * into its `halves`. Unless a cell fails, it sets all the measures but that of diffusion. */
cell_failure try_step(stria_cells *cells, queue q, plan_id id, moment when);

/* From those measures: a state's largest absolute value; what a forcing or a switch may have added
 * to it unseen in a step of that size; and whether the step was too long to follow a growing mode
 * in it. */
double size_of_state(const stria_cells *cells, int state);
double unseen_change(const stria_cells *cells, int state, double step);
bool misses_growth(const stria_cells *cells, int state);

/* Whether the run's given step would damp a growing mode, by the last try of this size. */
bool damps_growth(const stria_cells *cells, double step);

/* Whether a step fails to resolve some function of t that all cells share. */
bool is_abrupt(const stria_cells *cells, moment when);

/* No step from that time is shorter. */
double least_step(const stria_cells *cells, double time);

/* ---- search.c ---- */

typedef struct step_search {
    moment when;    /* its step is the first to try, and then the one that passed */
    double longest; /* that may be tried */
    double (*tolerance)(const stria_cells *cells, int state); /* at the present measures */

    double next_step; /* what the last error suggests */
    bool met_growth;  /* a try was refused for a growing mode */
    int64_t tries;
    int forced; /* steps in a row that were too short to be cut further */
} step_search;

/* The plan for an adaptive step. */
plan_id plan_of_step(stria_cells *cells, queue q, moment when);

/* Tries ever shorter steps until one meets the tolerances. */
cell_failure find_step(stria_cells *cells, queue q, step_search *search);

/* The largest error of the last try in units of the tolerance, and the state that has it. */
double scaled_error(const stria_cells *cells, const step_search *search, int *state);

/* Improves `halves` by the whole step in `scratch`, and stops saturating states at zero. */
void extrapolate(stria_cells *cells, queue q, moment when);

/* ---- adaptive.c ---- */

/* Compiles and finds room, and gives atol its default if it has none yet. */
void prepare_adaptive_steps(stria_cells *cells, queue q);

void take_adaptive_steps(cells_call *call);

/* ---- scales.c: errors as shares of each state's range ---- */

typedef struct relative_error {
    double worst;   /* of any cell */
    double typical; /* the root mean square over the cells */
    int state;      /* that has the worst */
} relative_error;

/* These take the values that were measured last. */
void start_scales(stria_cells *cells);
void widen_scales(stria_cells *cells);
double range_of_state(const stria_cells *cells, int state);
double size_of_states(const stria_cells *cells);

/* What the reference must resolve: the range, or the spread over the cells if that is less. */
double detail_of_state(const stria_cells *cells, int state);

/* Whether the scales have seen nothing but zeros. */
bool has_been_zero(const stria_cells *cells);

/* Of the difference that was measured last. */
relative_error relative_difference(const stria_cells *cells);

/* ---- watch.c ---- */

void prepare_watch(stria_cells *cells, queue q);

/* Checks the next step if that is due. Returns how many may be taken before it is called again. */
int64_t watch_next_steps(cells_call *call);

/* Puts any verdict in the report of a call that has taken its steps. */
void conclude_watch(cells_call *call);

/* The error by which the watch judges. With noise, single cells may go their own ways. */
double judged_error(const stria_cells *cells, relative_error error);

/* Finds the step too long, as the stepper's `copy` of the run shows against `truth`. */
void condemn_step(stria_cells *cells, queue q, double time, const buffer *truth, double suggestion);

/* ---- leaps.c ---- */

/* After a try, of so large a `part` of the run's step, that has shown no harm. */
void limit_leaps(stria_cells *cells, double part);

/* Whether the failure of one of the run's steps may be only a leap. It is then to be tried again.
 */
bool note_leap(stria_cells *cells, cell_failure failure);

/* ---- stretches.c ---- */

/* Opens a stretch if none is. Returns how many steps may be taken before it is called again. */
int64_t continue_stretch(stria_cells *cells, queue q);

/* Screens the stretch up to the present, which may begin an audit. */
void close_stretch(cells_call *call);

/* ---- audit.c ---- */

/* From the stepper's `copy`, which has the run's states after so many steps. */
void begin_audit_at(stria_cells *cells, queue q, int64_t steps);
void begin_audit(stria_cells *cells, queue q);

/* Follows the run to `count` steps beyond the clock. Returns whether it has blown up. */
bool continue_audit(cells_call *call, int64_t count);

/* Condemns the step if the audit's present error is too large. */
void conclude_audit(cells_call *call);

/* ---- instability.c ---- */

/* Finds room for them too. */
void copy_states(stria_cells *cells, queue q, const buffer *from, buffer *to);

/* Takes a step of the stepper's `copy`, without noise. */
void step_copy(stria_cells *cells, queue q, moment when);

/* Condemns the step if the states grow exponentially, and do not with a shorter one. */
void test_stability(stria_cells *cells, queue q, moment when);

#endif
