/* What the host hands to a time loop. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_LAUNCH_H
#define STRIA_DYNAMICS_ODE_SHARED_LAUNCH_H

#include "dynamics/common/shared/portable.h"
#include "stria/outcome.h"

typedef struct strided {
    void *data;
    integer row_stride, col_stride;
} strided;

/* A system's record, which is all zeros at its start but for the time. Each field is a column of
 * 8-byte words. The first are those of stria_ode_field. */
enum record_field {
    FIELD_TIME,
    FIELD_STEP,
    FIELD_OUTCOME,
    FIELD_STEPS,
    FIELD_REJECTED,
    FIELD_EVALUATIONS,
    FIELD_FACTORIZATIONS,
    FIELD_LAST_STEP,  /* the last accepted one, or 0; negative once another has been rejected */
    FIELD_LAST_ERROR, /* its error */
    FIELD_DUE,        /* the number of steps at which the next sample is taken */
    FIELD_ORIGIN,     /* the time at which the call began */
    FIELD_TRIES,      /* steps tried in the call */
    FIELD_CURSOR,     /* the call's next sample */

    /* These are kept only for a system that has not finished. */
    FIELD_HORIZON,
    FIELD_LONGEST,
    FIELD_EVENT_TIME,
    FIELD_ERRORS,  /* two floats */
    FIELD_CULPRIT, /* an int, and more that union word shows */
    FIELD_COUNT    /* and then a word for each state, with its tolerance and what it has lost */
};

/* The record's last word, which too is kept only for a system that has not finished. */
#define FIELD_GROWING_MODE(states) (FIELD_COUNT + (states))

typedef union word {
    double real_value;
    integer count;
    struct {
        float rejected_error, stalls;
    } errors;
    struct {
        int culprit;
        unsigned last_event : 16, is_negative : 1, thawed : 1, follows_growth : 1, rings : 1;
    } marks;
    float pair[2];
} word;

/* The stepper has a number of each kind for each state. */
enum setting {
    SETTING_RTOL,
    SETTING_ATOL,
    SETTING_SHARE, /* the c_i of tolerances.h, or negative if atol is the user's and stays */
    SETTING_COUNT
};

/* Over all systems, after one launch: sums, then maxima. */
enum tally_field {
    TALLY_STEPS,
    TALLY_REJECTED,
    TALLY_EVALUATIONS,
    TALLY_FACTORIZATIONS,
    TALLY_STOPPED,
    TALLY_UNFINISHED,
    TALLY_INTERRUPTED,
    TALLY_OUTPUT_FULL,
    TALLY_PROGRESS, /* each system adds up to WHOLE_PROGRESS */
    TALLY_SUMS,
    TALLY_SAMPLES = TALLY_SUMS,
    TALLY_FROM_FIRST_UNFINISHED, /* how many systems there are from that one on */
    TALLY_COUNT
};

enum { WHOLE_PROGRESS = 1 << 16 };

/* One launch. A call has several if it reports progress or hands over windows of samples. */
typedef struct ode_launch {
    integer systems;
    strided states, parameters, records;
    const double *tables;
    integer *tally;
    void *workspace;

    double start, to;  /* of the run, and of the call */
    double first_step; /* or the fixed one */
    double max_step;
    integer most_tries; /* in the call */
    integer slice;      /* most tries in this launch */
    int resuming;       /* it is not the call's first launch */

    /* The systems are new, and at `blank_time`. To save two passes over their records, those
     * have not been cleared and are not read. */
    int is_blank;
    double blank_time;

    const double *times; /* `time_count` times to sample at, or else each `every` steps, or never */
    integer time_count, every;
    integer window_begin, window_end; /* the samples that there is room for */
    strided samples, sample_times;
} ode_launch;

#endif
