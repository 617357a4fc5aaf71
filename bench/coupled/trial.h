/* One of the example models of coupled cells, ready to be timed. */
#ifndef STRIA_BENCH_COUPLED_TRIAL_H
#define STRIA_BENCH_COUPLED_TRIAL_H

#include "bench.h"
#include "coupled/plain.h"

typedef struct trial trial;

typedef struct example {
    const char *family, *name, *text;
    stria_cells_method method;
    stria_type type;            /* that of the plain loop, and the default */
    int64_t cpu_side, gpu_side; /* cells along each axis */
    int steps;                  /* in a timed run */
    bool starts_rough;          /* from random states, in which no misplaced cell can hide */

    /* The step is step + courant * dx, within the limit of explicit diffusion. */
    double step, courant, diffusion;

    plain_step_fn *plain;
    double (*error)(trial *t, const double *after); /* of one step from `start` to `after` */
    double tolerance;                               /* in that type */
    void (*gpu_peer)(trial *t, result *out);        /* or NULL */
} example;

struct trial {
    const bench_case *c;
    const example *example;
    stria_model *model;
    stria_cells *stepper;
    stria_cells_report report;
    stria_matrix local; /* room for the states in the machine's memory, a state after another */
    plain_run whole;    /* without states */

    /* The last planes of a large grid, or else all cells. Their states are doubles. */
    plain_run part;
    double *start;
};

bool open_trial(trial *t);
void close_trial(trial *t);

bool advance_trial(trial *t, int steps);

/* Copies the part's states from `local`. */
bool fetch_part(const trial *t, double *to);

/* A plain run of the part from `start`, in `type`. The caller frees its two arrays. */
bool begin_plain_run(const trial *t, stria_type type, plain_run *run);

/* errors.c: against a step of the plain loop, and against Newton's law for a few bodies. */
double error_against_plain(trial *t, const double *after);
double error_of_bodies(trial *t, const double *after);

/* waves_peer.c */
void measure_waves_peer(trial *t, result *out);

static inline int64_t part_elements(const trial *t)
{
    return t->part.cells * t->local.cols;
}

#endif
