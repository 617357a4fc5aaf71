/* A pass on the CPU, compiled for each type and SIMD level. */
#ifndef STRIA_CELLS_CPU_ENGINE_H
#define STRIA_CELLS_CPU_ENGINE_H

#include "backend/view.h"
#include "cells/cpu/code.h"
#include "cells/shared/job.h"

/* No tile has more cells than WIDEST_TILE, and an array has room for one past its end. The inputs
 * of a strip of cells are found together, which spreads the cost of that. */
enum { WIDEST_TILE = 128, STRIP = 1024 };

typedef struct cpu_pass {
    const pass *pass;
    const cpu_code *code;
    const cell_job *job;
    void *const *fields;
    const void *uniforms;
    const axis_nodes *axes;
} cpu_pass;

typedef struct cell_engine {
    int64_t (*workspace_bytes)(const cpu_pass *work);

    /* Does the cells in `range`, which begins at a multiple of WIDEST_TILE, and returns the word
     * FAILURE_CELL. The workspace is aligned to 64 bytes. */
    integer (*run)(const cpu_pass *work, span range, void *workspace);
} cell_engine;

#endif
