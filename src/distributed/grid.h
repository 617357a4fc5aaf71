/* The ranks as a grid, and the block-cyclic layout of a matrix on it. */
#ifndef STRIA_DISTRIBUTED_GRID_H
#define STRIA_DISTRIBUTED_GRID_H

#include "backend/backend.h"

#include <mpi.h>

enum { ROOT = 0 };

/* The n rows, or columns, are cut into blocks that are dealt out to `places` in turn. A rank's own
 * are numbered from zero too: those are its local indices. */
typedef struct block_cyclic {
    int64_t n, block;
    int places, place;
} block_cyclic;

typedef struct grid {
    MPI_Comm ranks;
    int rank;
    block_cyclic rows, cols;
} grid;

/* As near to a square as the number of ranks allows, filled row by row. */
grid grid_of(MPI_Comm ranks, int64_t n, int64_t block);

static inline bool is_own(block_cyclic along, int64_t index)
{
    return index / along.block % along.places == along.place;
}

/* How many of the rank's own indices lie before `index`; for its own, that is the local index. */
int64_t own_before(block_cyclic along, int64_t index);

static inline int64_t own_count(block_cyclic along)
{
    return own_before(along, along.n);
}

int64_t global_index(block_cyclic along, int64_t local);

/* The local indices of the block that starts at `local`; none after the last. */
span local_block(block_cyclic along, int64_t local);
span global_span(block_cyclic along, span within_a_block);

/* Between all n rows of `whole` and the rank's own. */
void take_own(queue q, block_cyclic along, view whole, view own);
void put_own(queue q, block_cyclic along, view own, view whole);

/* These are collective, and take floating views with no gaps. A reduction is left on the root. */
void broadcast(const grid *g, view a);
void reduce(const grid *g, view a, MPI_Op operation);

/* Collective: gives every rank the status and the message of the first that has failed, if any. */
stria_status agree(MPI_Comm ranks, stria_status status, char message[MESSAGE_SIZE]);

#endif
