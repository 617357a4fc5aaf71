/* A rank's share of the matrix, read from its source a strip at a time. Nothing is collective. */
#ifndef STRIA_DISTRIBUTED_SHARE_H
#define STRIA_DISTRIBUTED_SHARE_H

#include "distributed/grid.h"
#include "stria/source.h"

/* The caller fills the first part, and the rest starts as zeros. */
typedef struct share {
    queue q;
    stria_context *context; /* where the callback leaves its message */
    const grid *grid;
    stria_source source;   /* it has a name */
    view own;              /* room for the share */
    void *strip_workspace; /* for a block's worth of its rows, or of its columns */

    bool is_held; /* `own` has the entries of A, so the source need not be read */
    bool has_descriptor, has_file;
    int descriptor;
    MPI_File file;
    MPI_Datatype element;
    int64_t bytes_read;
    double seconds_waited;
} share;

/* Some local rows and columns, and their entries in either order. */
typedef struct strip {
    span rows, cols;
    view entries;
} strip;

void open_share(share *s);
void close_share(share *s);

/* A pass over the share is  for (strip part = {0}; next_strip(s, &part);)  */
bool next_strip(share *s, strip *part);

/* Reads all of it into `own`, unless that holds it. */
void hold_share(share *s);

#endif
