/* The saved state of coupled cells, which docs/cells.md specifies. */
#ifndef STRIA_IO_CELLS_SAVED_H
#define STRIA_IO_CELLS_SAVED_H

#include "io/binary/npz_write.h"

enum { SAVED_VERSION = 1, SAVED_FIGURES = 10 };

/* The members that are neither text, nor a state or a parameter. */
typedef struct saved_run {
    int64_t version, precision, steps;
    double time;
    uint64_t edges; /* their checksum */
    stria_cells_options options;
} saved_run;

/* Describes them, with their elements in `run`. The version comes first. */
void list_figures(const saved_run *run, npz_array figures[SAVED_FIGURES]);

/* The member for `run->edges`, which only a model with a sum() has. */
npz_array edges_member(const saved_run *run);

typedef struct saved_symbol {
    stria_symbol_kind kind;
    int64_t index;
} saved_symbol;

/* The parameters, and then the states. */
int64_t count_symbols(const stria_model *model);
saved_symbol symbol_at(const stria_model *model, int64_t place);

/* The member of a state or a parameter: one value for each cell, or else one double. */
npz_array symbol_member(const saved_run *run, const stria_model *model, saved_symbol symbol,
                        bool varies);

/* A member's elements as the column that a stepper takes or fills. */
stria_matrix column_of(const npz_array *member, const void *elements);

/* Passes a failure of the stepper on to the job, with its message. */
bool stepper_did(job *work, stria_status status);

#endif
