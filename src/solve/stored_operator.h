/* The operator of a matrix in memory, in a file or behind a callback: sweeps over its store. */
#ifndef STRIA_SOLVE_STORED_OPERATOR_H
#define STRIA_SOLVE_STORED_OPERATOR_H

#include "out_of_core/pipeline.h"
#include "solve/operator.h"
#include "solve/workspace.h"

typedef struct stored_matrix {
    pipeline *pipe;
    store entries;
    storage_form form; /* of the store's own rows and columns */
    workspace *memory;
    bool transposed; /* the columns of the store are the rows of A */

    /* What the first pass does besides. The columns that it reads stay in `cache`, as far as that
     * reaches. The fingerprint is of the caller's matrix, whose rows the columns may be. */
    view cache;
    bool wants_fingerprint, by_rows;
    uint64_t fingerprint;
} stored_matrix;

matrix_operator stored_operator(stored_matrix *a);

/* Whether the back end takes the whole first pass as one operation. */
bool is_measured_at_once(const stored_matrix *a);

#endif
