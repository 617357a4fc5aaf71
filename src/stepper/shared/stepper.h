/* The steppers' arithmetic is written once, in the subset that C and CUDA share, over a platform.
 *
 * A thread works on LANES systems side by side, and holds some rows of each of their vectors: all
 * of them, unless it shares its system with other threads. Before this header a platform defines
 *
 *     real, LANES, lanes    the type of the states, and an array of LANES of them
 *     vector                an array of `lanes`, or a pointer to one
 *     platform              its own state
 *     SHARED                how a function is declared
 *     UNROLLED, EACH_LANE   a loop over stages or rows; the head of a SIMD loop over lanes
 *
 * and after it, the functions declared here. On a GPU everything is inlined and every index is a
 * constant, so the stepper lives in registers and other methods' code falls away. */
#ifndef STRIA_STEPPER_SHARED_STEPPER_H
#define STRIA_STEPPER_SHARED_STEPPER_H

#include "stepper/shared/job.h"
#include "stepper/shared/tableau.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared. */
#define EACH_ROW(w, i)                                                                             \
    UNROLLED                                                                                       \
    for (int i = 0; (i) < rows_held(w); (i)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* One system: its record as job.h describes it, and the step that it is trying. */
typedef struct course {
    double time, step, last_step, last_error, origin;
    integer steps, rejected, evaluations, factorizations, due, tries, cursor;
    stria_outcome outcome;

    bool present; /* the lane has a system */
    bool running;
    bool stopping; /* the stop condition holds at `time` */
    bool accepted;
    double size;  /* of the step being tried */
    double end;   /* where it ends, or where the stop condition cuts it short */
    real reached; /* the fraction of it that lies before `end` */
    float error;  /* in units of the tolerance */
} course;

typedef struct stepper {
    const ode_job *job;
    integer first; /* the system in lane 0 */
    course course[LANES];
    vector y, next; /* the states before and after the step */
    vector slope;   /* f(t, y) */
    vector drift;   /* df/dt */
    vector point, spare, k[MOST_STAGES];
    platform own;
} stepper;

/* Where the model is evaluated. */
typedef struct position {
    double time[LANES];
    lanes *y;
} position;

/* ---- What is being run ---- */

SHARED const tableau *method_of(const stepper *w);
SHARED bool is_adaptive(const stepper *w);
SHARED bool has_algebraic(const stepper *w);
SHARED bool has_stop(const stepper *w);
SHARED bool is_autonomous(const stepper *w);
SHARED int states_of(const stepper *w);

/* ---- The thread's share ---- */

SHARED int rows_held(const stepper *w);

/* The state in the thread's row i. Rows past the last state are padding, and stay zero. */
SHARED int state_in(const stepper *w, int i);
SHARED bool is_algebraic(const stepper *w, int state);

/* Whether this is the one thread that writes what belongs to the whole system. */
SHARED bool is_leader(const stepper *w);

/* Replaces `x` by its sum over the threads that share the system. */
SHARED void add_shares(stepper *w, real *x);

SHARED void load_parameters(stepper *w);

/* Stores a vector as a row of `a` by wide stores, if the platform has them and `a` allows it. */
SHARED bool store_in_pairs(strided a, integer row, lanes *values);

/* Whether the call has failed, so that the systems are to be left where they are. */
SHARED bool is_abandoned(const stepper *w);

/* ---- The model ---- */

SHARED void evaluate(stepper *w, const position *at, lanes *rates);

/* Sets `holds` to 1 where the stop condition does, else to 0. */
SHARED void test_stop(stepper *w, const position *at, real *holds);

/* Factors shift M - J, given the `rates` there, and sets `drift` for a Rosenbrock method. With
 * `frozen`, J's rows for rate equations count as zero. */
SHARED void factor(stepper *w, const position *at, lanes *rates, const real *shift, bool frozen);

/* b <- A^-1 b, for the matrix last factored. A singular one gives NaN or Inf. */
SHARED void solve(stepper *w, lanes *b);

/* Whether factors are dear enough to be kept while Newton's iteration converges with them, and
 * whether those that are held were made with this shift. Only a platform of one lane keeps them. */
SHARED bool keeps_factors(const stepper *w);
SHARED bool holds_factors(const stepper *w, real shift);

#endif
