/* The time loop on the CPU: the platform of shared/stepper.h, compiled for each type and SIMD level
 * and for three numbers of lanes. */
#ifndef STRIA_DYNAMICS_ODE_CPU_ENGINE_H
#define STRIA_DYNAMICS_ODE_CPU_ENGINE_H

#include "dynamics/cells/cpu/code.h"
#include "dynamics/model/model.h"
#include "dynamics/ode/blocked.h"
#include "dynamics/ode/shared/launch.h"
#include "dynamics/ode/shared/tableau.h"

#include <stdatomic.h>

typedef struct cpu_engine cpu_engine;

typedef struct cpu_launch {
    const ode_launch *launch;
    const void *settings; /* of the tolerances */
    const stria_model *model;
    const tableau *method;
    const cpu_engine *wide; /* the one like this in double */
    bool adaptive, has_given_atol, seeks_switches, has_sign_rules;
    const cpu_code *euler_step; /* for the engine of euler.c */
    blocked_matrix *blocked;    /* NULL for a small system */
    atomic_int *refusal;        /* a callback's negative result, or 0 */
} cpu_launch;

struct cpu_engine {
    int lanes;
    int64_t (*workspace_bytes)(const cpu_launch *launch);

    /* Advances the systems in `range`, which begins at a multiple of `lanes`, and adds them to
     * `tally`. The workspace is aligned to 64 bytes. */
    void (*advance)(const cpu_launch *launch, span range, void *workspace, integer *tally);

    /* Of an engine in double. */
    void (*run)(const bytecode *code, void *registers, const double *tables, const bool *needed);
};

#endif
