/* What the host hands to a pass. NVRTC compiles this folder too, and has no system header. */
#ifndef STRIA_CELLS_SHARED_JOB_H
#define STRIA_CELLS_SHARED_JOB_H

#include "stepper/shared/job.h"

/* The words that tell of a failure. Each is 0 at first and only rises, so that of all the cells
 * that fail in a pass the first is kept, whichever thread has it. */
enum failure_word {
    FAILURE_TICKET, /* of the pass. Tickets count down, and a pass with a lower one does nothing */
    FAILURE_CELL,
    FAILURE_WORDS
};

#define FIRST_TICKET (1LL << 62)

/* The word FAILURE_CELL, which is larger for an earlier cell, and its two parts. */
#define FAILURE_OF(cell, outcome) (FIRST_TICKET - 16 * (integer)(cell) + (outcome))
#define CELL_OF_FAILURE(word) (FIRST_TICKET / 16 - (word) / 16)
#define OUTCOME_OF_FAILURE(word) ((word) % 16)

/* The edges into cell i are those from starts[i] up to starts[i + 1]. Without `starts`, the weight
 * from cell j to cell i is at j * stride + i. */
typedef struct cell_links {
    const integer *starts;
    const int *senders;
    const void *weights;
    integer stride;
} cell_links;

/* The addresses of the pass's fields follow it, and then its uniform values in the states' type. */
typedef struct cell_job {
    integer cells;
    int extent[3];
    int group; /* GPU threads that share a cell's edges */
    integer step, seed, ticket;
    integer *failure;
    double rtol, atol;
    cell_links links;
} cell_job;

#endif
