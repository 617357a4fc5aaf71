/* Which elements of memory a batch covers. */
#ifndef STRIA_BATCHED_LATTICE_H
#define STRIA_BATCHED_LATTICE_H

#include "backend/batched.h"

typedef struct lattice_axis {
    int64_t length, stride;
} lattice_axis;

/* The axes that are longer than 1, by rising stride. */
typedef struct lattice {
    lattice_axis axes[3];
    int count;
} lattice;

/* That of the batch, or of one item if it is indirect. A stride that stands for an item's size is
 * taken at its largest. */
lattice lattice_of(batch a);

/* Elements from the first to the last, or -1 if no memory is that large. */
int64_t lattice_extent(lattice points);

/* Whether each axis steps over all the smaller ones, so that no two elements coincide. */
bool is_nested(lattice points);

bool is_same_batch(batch a, batch b);

/* False only if two direct batches share no byte. */
bool may_overlap(batch a, batch b);

/* A direct batch as one column-major matrix, if it is one, and the same items laid in `workspace`
 * as a matrix of that shape with no gaps. */
bool as_matrix(batch a, view *matrix);
batch compacted(batch a, void *workspace);

#endif
