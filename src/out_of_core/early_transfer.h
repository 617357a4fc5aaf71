/* Between two slabs the GPU would wait for one to leave and the next to come. But a slab's rows of
 * U are finished long before that, while the link to the host has time to spare. So they leave
 * early, and the same rows of the next slab take their places. */
#ifndef STRIA_OUT_OF_CORE_EARLY_TRANSFER_H
#define STRIA_OUT_OF_CORE_EARLY_TRANSFER_H

#include "out_of_core/pipeline.h"

/* With no `home`, it does nothing. */
typedef struct early_transfer {
    pipeline *pipe;
    view slab;         /* on the GPU */
    view home, next;   /* its place in host memory, and the next slab there, if any */
    copy_mode scaling; /* of the next slab */
    span leaving;      /* the rows above these have been replaced */
} early_transfer;

/* Replaces the rows that were leaving, and sends off the next ones above row `finished`, as many as
 * the pipeline's outgoing buffer holds. */
void transfer_finished_rows(early_transfer *early, int64_t finished);

/* Replaces the rows that were leaving. Returns the first that is still the present slab's. */
int64_t finish_early_transfer(early_transfer *early);

#endif
