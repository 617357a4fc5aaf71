/* What a stepper remembers as it watches the error of a given step. control.h has the calls. */
#ifndef STRIA_DYNAMICS_CELLS_CONTROL_WATCH_H
#define STRIA_DYNAMICS_CELLS_CONTROL_WATCH_H

#include "backend/buffer.h"
#include "stria/outcome.h"

/* All zeros is none. */
typedef struct cell_failure {
    stria_outcome outcome;
    int state; /* or -1 */
    int64_t cell;
    int64_t passes; /* that ran before it */
} cell_failure;

/* What has been seen of a state, over its cells and over time. */
typedef struct state_scale {
    double lowest, highest;
    double lowest_mean, highest_mean;
    double spread, deviation; /* the most at any one time: highest less lowest, and standard */
    bool began_uniform;
} state_scale;

typedef struct error_audit {
    bool is_running;
    bool sees_growth;            /* the run damps a mode, which may yet be too faint to show */
    bool is_thorough;            /* the reference resolves kinks and bumps too */
    int64_t first;               /* the run's count of steps at its start */
    int64_t age, tries;          /* steps of the run, and of the reference */
    int64_t least_age;           /* at which it may end well */
    double last_step, next_step; /* of the reference */
    double finest;               /* the least mean of its steps within one of the run */
    double least_range;          /* for the reference, if the states have all been 0 */
    double error;                /* of the run, at present */
    double peak, earlier; /* of that error, since the age was a power of 2 and in the span before */
} error_audit;

/* The steps since the states were put aside; see stretches.c. */
typedef struct step_stretch {
    bool is_open, has_middle;
    int64_t first;
    int64_t replayed; /* steps so far */
} step_stretch;

typedef struct error_watch {
    bool is_on, has_local_error, is_started;
    bool is_noisy;                       /* the noise outweighs the error of the drift */
    int64_t first, last_check, interval; /* counts of steps */
    int64_t spacing;             /* of the checks, unless audits have stretched the `interval` */
    int64_t last_look;           /* at the size of the states */
    int64_t dense_end;           /* every step before this is checked */
    int64_t scanned;             /* the steps before this have no event in t */
    bool has_event;              /* and this one has */
    int64_t event_checks;        /* so far */
    double debt, tolerated_debt; /* sums of local errors */
    double tolerated_size;       /* of the states, before their growth is looked into */
    bool is_armed;               /* the run's steps stop at a leap */
    bool has_leapt;              /* the next step does leap */
    int64_t last_leap;           /* a count of steps */
    step_stretch stretch;
    error_audit audit;

    cell_failure verdict;
    double verdict_time, suggested_step;
} error_watch;

#endif
