/* What the host hands to a pass. */
#ifndef STRIA_DYNAMICS_CELLS_SHARED_ARGUMENTS_H
#define STRIA_DYNAMICS_CELLS_SHARED_ARGUMENTS_H

#include "dynamics/common/shared/portable.h"
#include "stria/outcome.h"

/* The words that tell of a failure. Each is 0 at first and only rises, so that of all the cells
 * that fail in a pass the first is kept, whichever thread has it. */
enum failure_word {
    FAILURE_TICKET, /* of the pass. Tickets count down, and a pass with a lower one does nothing */
    FAILURE_CELL,
    FAILURE_WORDS
};

#define LEAST_CELL_DAMPING 1e-3 /* of a Newton correction */

#define FIRST_TICKET (1LL << 62)

/* The word FAILURE_CELL, which is larger for an earlier cell, and its parts. `result` is the number
 * of the first that is not finite. */
#define FAILURE_OF(cell, outcome, result)                                                          \
    (FIRST_TICKET - ((integer)(cell) << 20) + ((integer)(outcome) << 16) + (result))
#define CELL_OF_FAILURE(word) ((FIRST_TICKET >> 20) - ((word) >> 20))
#define OUTCOME_OF_FAILURE(word) ((word) >> 16 & 15)
#define RESULT_OF_FAILURE(word) ((word)&0xFFFF)

/* Of the values of a result in some cells, leaving out NaN. All zeros is that of none. */
typedef struct cell_statistics {
    double count, lowest, highest, sum, squares;
} cell_statistics;

SHARED void merge_statistics(cell_statistics *all, cell_statistics part)
{
    if (part.count == 0)
        return;
    all->lowest = all->count == 0 || part.lowest < all->lowest ? part.lowest : all->lowest;
    all->highest = all->count == 0 || part.highest > all->highest ? part.highest : all->highest;
    all->count += part.count;
    all->sum += part.sum;
    all->squares += part.squares;
}

/* Times |x|, this lies between 5/8 and 5/4 of the spacing of the floats at x. */
#define ONE_FLOAT_SPACING 0x1.4p-24F

/* The edges into cell i are those from starts[i] up to starts[i + 1]. Without `starts`, the weight
 * from cell j to cell i is at j * stride + i. */
typedef struct cell_links {
    const integer *starts;
    const int *senders;
    const void *weights;
    integer stride;
} cell_links;

/* The addresses of the pass's fields follow it, and then its uniform values in the states' type. */
typedef struct pass_arguments {
    integer cells;
    int extent[3];
    int group;           /* GPU threads that share a cell's edges */
    integer first_block; /* of a launch that takes a slice of a sum over all pairs */
    integer step, seed, ticket;
    integer *failure;
    cell_statistics *partials; /* by CPU thread or GPU block, and then by result */
    double rtol, atol;
    cell_links links;
} pass_arguments;

#endif
