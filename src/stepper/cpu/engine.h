/* The time loop on the CPU: the platform of shared/stepper.h, compiled for each type and SIMD level
 * and for two numbers of lanes. */
#ifndef STRIA_STEPPER_CPU_ENGINE_H
#define STRIA_STEPPER_CPU_ENGINE_H

#include "model/model.h"
#include "stepper/blocked.h"
#include "stepper/shared/job.h"
#include "stepper/shared/tableau.h"

#include <stdatomic.h>

typedef struct cpu_job {
    const ode_job *job;
    const stria_model *model;
    const tableau *method;
    bool adaptive;
    blocked_matrix *blocked; /* NULL for a small system */
    atomic_int *refusal;     /* a callback's negative result, or 0 */
} cpu_job;

typedef struct cpu_engine {
    int lanes;
    int64_t (*workspace_bytes)(const cpu_job *job);

    /* Advances the systems in `range`, which begins at a multiple of `lanes`, and adds them to
     * `tally`. The workspace is aligned to 64 bytes. */
    void (*advance)(const cpu_job *job, span range, void *workspace, integer *tally);
} cpu_engine;

#endif
