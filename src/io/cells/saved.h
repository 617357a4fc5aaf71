/* The saved state of coupled cells, which docs/cells.md specifies. */
#ifndef STRIA_IO_CELLS_SAVED_H
#define STRIA_IO_CELLS_SAVED_H

#include "io/binary/npz_write.h"

enum { SAVED_VERSION = 1, SAVED_FIGURES = 11 };

/* The members that are neither the model, nor a state or a parameter. */
typedef struct saved_run {
    int64_t version, precision, method, steps;
    double time;
    stria_cells_options options;
} saved_run;

/* Describes them, with their elements in `run`. The version comes first. */
void list_figures(const saved_run *run, npz_array figures[SAVED_FIGURES]);

/* The member of a state or a parameter: one value for each cell, or else one double. */
npz_array symbol_member(const saved_run *run, const stria_model *model, stria_symbol_kind kind,
                        int64_t index, bool varies);

/* A member's elements as the column that a stepper takes or fills. */
stria_matrix column_of(const npz_array *member, const void *elements);

/* Passes a failure of the stepper on to the job, with its message. */
bool stepper_did(job *work, stria_status status);

#endif
