/* The steppers' arithmetic is written once, in the subset that C and CUDA share, over a platform.
 *
 * A thread works on LANES systems side by side, and holds some rows of each of their vectors: all
 * of them, unless it shares its system with other threads. Before this header a platform defines
 * what portable.h lists, and
 *
 *     platform              its own state
 *     ROWS_UNROLLED         like UNROLLED, for a loop over its rows
 *     LASTING_ROWS_UNROLLED the same, if the loop uses no vector but `y`, `atol` and `rates`
 *     ROLLED                for a loop whose body is to be compiled only once
 *     STAGES_UNROLLED       for the loop over the stages: one or the other
 *     CALL_FOR_STAGE(f,w,s) f(w, s) for a stage after the first, if need be with s made a constant
 *     LACKS_REGISTERS       whether they hold the factors or the step's results, but not both
 *     ROLLS_EVERY_LOOP      whether short code counts for more than quick code
 *     HAS_CONSTANT_WEIGHTS  whether the compiler knows those of each stage
 *     FORGET_MEMORY()       keeps the compiler from holding in registers what it has stored
 *     FORGET(x)             keeps the compiler from reusing what it has worked out from x
 *     CLEAR_BLOCK           how many fixed steps may pass between two tests for NaN
 *     CLEAR_STAGES          the most stages of a method that its run_block() takes
 *
 * and after it, the functions declared here. On a GPU everything is inlined, so other methods' code
 * falls away. Unless the model is large every index is a constant, and the stepper is in registers.
 */
#ifndef STRIA_DYNAMICS_ODE_SHARED_STEPPER_H
#define STRIA_DYNAMICS_ODE_SHARED_STEPPER_H

#include "dynamics/common/shared/controller.h"
#include "dynamics/model/shared/system.h"
#include "dynamics/ode/shared/launch.h"
#include "dynamics/ode/shared/tableau.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared. */
#define EACH_ROW(w, i)                                                                             \
    ROWS_UNROLLED                                                                                  \
    for (int i = 0; (i) < rows_held(w); (i)++)
#define EACH_LASTING_ROW(w, i)                                                                     \
    LASTING_ROWS_UNROLLED                                                                          \
    for (int i = 0; (i) < rows_held(w); (i)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* One system: its record as launch.h describes it, and the step that it is trying. */
typedef struct system_state {
    double time, origin;
    step_controller control;
    integer steps, rejected, evaluations, factorizations, due, tries, cursor;
    stria_outcome outcome;

    double sample_time; /* of the sample at `cursor`; infinite if it has no given time */

    bool present; /* the lane has a system */
    bool running;
    bool stopping; /* the stop condition holds at `time` */
    bool accepted;
    bool has_stale_rates; /* those that a last stage has left do not hold at `time` */
    bool is_last_resort;  /* the step is about to be too short to go on */
    bool is_under_review; /* that, or another cause to look for noise in an accepted try */
    double size;          /* of the step being tried */
    double end;           /* where it ends, or where a switch cuts it short */
    float error;          /* in units of the tolerance */
    float rejected_error; /* what the last try's would be now if it fell with the step's square */
    int orientation;      /* see modes.h */
    bool follows_growth;  /* a growing mode, and no error, has limited the last try */

    /* What sample_growth() last found: the modulus of the fastest mode that grows, or 0; and
     * whether any is lightly damped. */
    double growing_mode;
    bool rings;

    /* No step up to `longest` that ends by `horizon` can hide a bump in t. */
    double horizon, longest;

    /* The tries are steps to the sample times before `detour_end`; see samples.h. */
    bool detouring;
    double detour_end;

    int landing; /* the switch at `end`, as RESULT_SWITCH; or -1 for a given time */
    int culprit; /* the last switch on states that it landed on, or a failed event: its mode + 1 */
    int holds;   /* 0 for no switch, 1 for those on t alone, 2 for all */
    int event;   /* CONTROL_EVENT */
    bool
        thawed; /* the last try gave NaN, so this one holds no switch and keeps its stages' signs */
    double event_time; /* of the last event that a switch on states has caused, which was */
    int last_event;
    float stalls; /* see switches.h */
} system_state;

typedef lanes *vector;
typedef double wide_lanes[LANES];

typedef struct stepper {
    const ode_launch *launch;
    const real *settings; /* of the tolerances: by setting and then by state */
    integer first;        /* the system in lane 0 */
    system_state system[LANES];
    vector y, next;         /* the states before and after the step */
    vector lost, next_lost; /* in float, what rounding has dropped from each */
    vector atol;            /* negative where noise has raised it */
    lanes scale;            /* see tolerances.h */
    lanes settled_sum;      /* no `atol` moves while the states' 1-norm is at most this */
    bool may_rise;          /* some `atol` may be 0 */
    lanes h, over_h;        /* the size of the step whose stages are in `k`, and 1 / h */
    vector rates;           /* f(t, y) */
    vector dfdt;
    vector point, spare, k[MOST_STAGES];
    wide_lanes *modes, *results; /* the second of examine() */
    platform own;
} stepper;

/* Where the model is evaluated. */
typedef struct position {
    double time[LANES];
    lanes *y;
} position;

/* Ranges of the time and the states; or for ASK_BUMPS, the ends and the control point of a path. */
typedef struct region {
    double from[LANES], to[LANES];
    lanes *lower, *upper, *control;
} region;

/* For the model's programs of these names. */
typedef enum question { ASK_SWITCHES, ASK_SEARCH, ASK_FORCING, ASK_BUMPS, ASK_GROWTH } question;

/* The results of ASK_GROWTH. Only a platform that computes them gives the second. */
enum { GROWTH_MODULUS, GROWTH_RINGS };

/* ---- What is being run ---- */

SHARED const tableau *method_of(const stepper *w);
SHARED bool is_adaptive(const stepper *w);
SHARED bool has_given_atol(const stepper *w); /* for every state */
SHARED bool has_algebraic(const stepper *w);
SHARED bool is_autonomous(const stepper *w);
SHARED bool has_forcing(const stepper *w);
SHARED bool has_bumps(const stepper *w);
SHARED bool has_domain(const stepper *w);
SHARED bool has_sign_rules(const stepper *w);
SHARED sign_rule sign_rule_of(const stepper *w, int state);
SHARED int states_of(const stepper *w);
SHARED int modes_of(const stepper *w);
SHARED int events_of(const stepper *w);

/* Whether the model has a program for ASK_GROWTH, and whether the platform answers without one. */
SHARED bool knows_growth(const stepper *w);
SHARED bool computes_growth(const stepper *w);

/* Whether steps are searched for switches, and whether that can look at more than single points. */
SHARED bool seeks_switches(const stepper *w);
SHARED bool has_bounds(const stepper *w);

/* C functions tell when they switch. The next time after this one is infinite if there is none. */
SHARED bool has_switch_times(const stepper *w);
SHARED double next_switch_time(const stepper *w, double time);

/* 1 / x, to the last place or so. */
SHARED real reciprocal(real x);

/* ---- The thread's share ---- */

SHARED int rows_held(const stepper *w);

/* The state in the thread's row i. Rows past the last state are padding, and stay zero. */
SHARED int state_in(const stepper *w, int i);
SHARED bool is_algebraic(const stepper *w, int state);

/* Whether this is the one thread that writes what belongs to the whole system. */
SHARED bool is_leader(const stepper *w);

/* Replaces `x` by its sum over the threads that share the system. */
SHARED void sum_over_group(stepper *w, real *x);

SHARED void load_parameters(stepper *w);

/* Stores a vector as a row of `a` by wide stores, if the platform has them and `a` allows it. */
SHARED bool store_in_pairs(strided a, integer row, lanes *values);

/* Whether the call has failed, so that the systems are to be left where they are. */
SHARED bool is_abandoned(const stepper *w);

/* ---- The model. Results in the lanes that do not `need` them are arbitrary. ---- */

SHARED void evaluate(stepper *w, const position *at, lanes *rates, const bool *need);

/* The states after each lane's event. */
SHARED void reset_states(stepper *w, const position *at, lanes *states, const bool *need);

/* Sets `results`. */
SHARED void examine(stepper *w, question what, const region *where, const bool *need);

/* Factors shift M - J, given the `rates` there, and sets `dfdt` for a Rosenbrock method. With
 * `frozen`, J's rows for rate equations count as zero. So does the diagonal entry of a state that
 * keeps its sign and is zero: its mode cannot grow. */
SHARED void factor(stepper *w, const position *at, lanes *rates, const real *shift, bool frozen,
                   const bool *need);

/* Whether those of the step's stages are gone: for lack of registers, or to compute the growth. */
SHARED bool has_dropped_factors(const stepper *w);

/* Of the matrix last factored. */
SHARED void find_negative_determinants(stepper *w, bool *is_negative);

/* b <- A^-1 b, for the matrix last factored. A singular one gives NaN or Inf. */
SHARED void solve(stepper *w, lanes *b);

/* Whether factors are dear enough to be kept while Newton's iteration converges with them, and
 * whether those that are held were made with this shift. Only a platform of one lane keeps them. */
SHARED bool keeps_factors(const stepper *w);
SHARED bool holds_factors(const stepper *w, real shift);

#endif
