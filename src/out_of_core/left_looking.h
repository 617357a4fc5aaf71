/* The left-looking schedule of every factorization whose matrix does not fit on the back end. It
 * moves the data, and leaves the arithmetic to a method of slab_methods.h. */
#ifndef STRIA_OUT_OF_CORE_LEFT_LOOKING_H
#define STRIA_OUT_OF_CORE_LEFT_LOOKING_H

#include "out_of_core/pipeline.h"

typedef struct slab_work {
    pipeline *pipe;
    const stria_options *options; /* for progress */
    const store *matrix;
    const store *factors; /* whose panels are the pipeline's width; may be the matrix's memory */
    view row_scale, col_scale;

    int64_t slab_width; /* a whole number of panels */
    int64_t first;      /* columns that are stored already: whole panels, or all */

    /* Optional. `load_slab` takes the place of reading `matrix`. `panel_factored` may queue work
     * that reads a panel's columns, which are final. `slab_stored` returns whether to go on.
     * `panel_spent` says that a panel of an earlier slab will not be read again, when `steps`
     * pivots are known. */
    void (*load_slab)(void *owner, view to, span slab);
    void (*panel_factored)(void *owner, view whole, span panel);
    bool (*slab_stored)(void *owner, span slab);
    void (*panel_spent)(void *owner, span panel, int64_t steps);
    void *owner;
} slab_work;

/* Some columns of the slab, with all their rows. */
typedef struct slab_columns {
    view whole;
    span range;
} slab_columns;

typedef struct slab_method {
    bool by_rows; /* the slab's order */
    void (*factor_panel)(const void *factorization, queue q, slab_columns panel);

    /* Apply a factored panel, of the same slab or from a sweep over the store, to later columns. */
    void (*apply_own)(const void *factorization, queue q, slab_columns panel, slab_columns rest);
    void (*apply_stored)(const void *factorization, const sweep *it, slab_columns slab);
    const void *factorization;
} slab_method;

/* If the factors are `lower_only`, rows above the diagonal are neither moved nor defined. */
void factor_by_slabs(const slab_work *work, const slab_method *method);

#endif
