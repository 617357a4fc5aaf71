/* The saved state of coupled cells, which docs/cells-file.md specifies. */
#ifndef STRIA_IO_CELLS_SAVED_H
#define STRIA_IO_CELLS_SAVED_H

#include "io/npz/write.h"

/* Version 2 adds the anchor, and is written for adaptive steps alone. */
enum { FIXED_STEP_VERSION = 1, ADAPTIVE_VERSION = 2, MOST_SCALARS = 12 };

/* The members that are neither text, nor a state or a parameter. */
typedef struct saved_run {
    int64_t version, precision, steps;
    double time, anchor_time, anchor_step;
    uint64_t edges; /* their checksum */
    stria_cells_options options;
} saved_run;

/* Describes them, with their elements in `run`. The version comes first. */
void list_scalars(saved_run *run, npz_array scalars[MOST_SCALARS]);

static inline int count_scalars(const saved_run *run)
{
    return MOST_SCALARS - (run->version == ADAPTIVE_VERSION ? 0 : 2);
}

static inline int count_axes(const int64_t shape[3])
{
    return 1 + (shape[1] > 0) + (shape[1] > 0 && shape[2] > 0);
}

/* The member for `run->edges`, which only a model with a sum() has. */
npz_array edges_member(saved_run *run);

typedef struct saved_symbol {
    stria_symbol_kind kind;
    int64_t index;
    bool of_anchor;
} saved_symbol;

/* The parameters, the states, and those of an anchor that is behind them. */
int64_t count_symbols(const saved_run *run, const stria_model *model);
saved_symbol symbol_at(const stria_model *model, int64_t place);

/* The member of a state or a parameter: one value for each cell, or else one double. */
npz_array symbol_member(const saved_run *run, const stria_model *model, saved_symbol symbol,
                        bool varies);

/* A member's elements as the column that a stepper takes or fills. */
stria_matrix column_of(const npz_array *member, const void *elements);

/* Whether two texts are one model. If not, the call fails with the first saved line that differs.
 */
bool compare_models(file_call *call, const char *saved, const char *given);

#endif
