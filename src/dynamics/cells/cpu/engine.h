/* A pass on the CPU, compiled for each type and SIMD level. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_ENGINE_H
#define STRIA_DYNAMICS_CELLS_CPU_ENGINE_H

#include "base/view.h"
#include "dynamics/cells/cpu/code.h"
#include "dynamics/cells/shared/arguments.h"

/* An array has room for a tile past its end. The inputs of a strip of cells are found together,
 * which spreads the cost of that. */
enum { STRIP = 1024 };

typedef struct cpu_pass {
    const cell_pass *pass;
    const cpu_code *code;
    const pass_arguments *arguments;
    void *const *fields;
    const void *uniforms;
    const axis_nodes *axes;
    span senders; /* the slice of a sum over all pairs that is to be added */
} cpu_pass;

typedef struct cell_engine {
    int64_t (*workspace_bytes)(const cpu_pass *work);

    /* Does the cells in `range`, which begins at a multiple of WIDEST_TILE, and returns the word
     * FAILURE_CELL. The workspace is aligned to 64 bytes. Statistics are merged into `partials`. */
    integer (*run)(const cpu_pass *work, span range, void *workspace, cell_statistics *partials);
} cell_engine;

#endif
