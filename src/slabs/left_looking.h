/* LU of a matrix that does not fit on the back end, with partial pivoting over whole columns. */
#ifndef STRIA_SLABS_LEFT_LOOKING_H
#define STRIA_SLABS_LEFT_LOOKING_H

#include "lu/factor.h"
#include "slabs/pipeline.h"

typedef struct slab_work {
    pipeline *pipe;
    const stria_options *options; /* for progress */
    const store *matrix;
    const store
        *factors; /* whose panels are the pipeline's width; may be the matrix's own memory */
    view row_scale, col_scale;
    lu_work lu; /* for the whole matrix, but `a` is not used */

    int64_t slab_width; /* a whole number of panels */
    int64_t first;      /* columns that are stored already: whole panels, or all */

    /* Optional. The first may queue work that reads a panel's columns, which are final. The last
     * says that a panel of an earlier slab will not be read again, when `steps` pivots are known.
     */
    void (*panel_factored)(void *owner, view whole, span panel);
    void (*slab_stored)(void *owner, span slab);
    void (*panel_spent)(void *owner, span panel, int64_t steps);
    void *owner;
} slab_work;

void factor_by_slabs(const slab_work *work);

#endif
