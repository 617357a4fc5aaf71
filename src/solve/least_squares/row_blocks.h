/* A matrix that is read in blocks of rows, from memory, a file or a callback. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_ROW_BLOCKS_H
#define STRIA_SOLVE_LEAST_SQUARES_ROW_BLOCKS_H

#include "backend/buffer.h"
#include "base/file.h"
#include "stria/source.h"

typedef struct block_buffers {
    buffer whole, block, host_block;
    buffer entries, host_entries; /* for entries_on_host() */
} block_buffers;

typedef struct row_blocks {
    stria_context *context;
    const char *name;
    view shape;
    bool of_transpose; /* the rows are the columns of the caller's matrix */
    bool by_rows;      /* the order of every block */

    view memory; /* all of it, or no data */
    bool resident;
    stria_source source;
    data_file file;
    uint64_t changed_at;
    uint64_t checksum, first_checksum; /* of the file in this pass so far, and in the first */
    int64_t grain; /* a power of two: the file's blocks are cut at multiples of so many rows */

    view scales; /* of the columns, or no data */
    block_buffers *buffers;
    int64_t passes;
    stria_traffic traffic;
} row_blocks;

/* The rows of a source with `height` of them, or those of its transpose. */
row_blocks rows_of_source(stria_context *context, const stria_source *source, int64_t height,
                          bool of_transpose);

/* Fails the call if the source's file is missing or too short. */
void open_rows(queue q, row_blocks *a);
void close_rows(row_blocks *a);

/* Fails the call if the file has been written to since it was opened. */
void check_rows_unchanged(queue q, const row_blocks *a);

/* Makes the matrix resident, fetching `height` rows at a time. */
void load_rows(queue q, row_blocks *a, int64_t height);

/* Steps `range`, which starts as zeros, through one pass, by at most `height` rows. False at its
 * end or after a failure. Passes over a file are compared, and need a height of at least the grain.
 */
bool next_block(queue q, row_blocks *a, int64_t height, const char *stage, span *range);

/* Some rows, scaled, in the back end's memory. They last until the next call, and may be
 * overwritten if there are scales. */
view block_of(queue q, row_blocks *a, span range);

/* The same into `to`, which has any order. */
void copy_block(queue q, row_blocks *a, span range, view to);

/* The largest blocks for these two: that many entries, or that many columns of R. */
enum { ENTRY_ROWS = 1024, ENTRY_COLUMNS = 4 };

/* A small block as packed complex doubles in host memory, or no data after a failure. The second
 * call stores such entries back. */
view entries_on_host(queue q, row_blocks *owner, view a);
void store_entries(queue q, row_blocks *owner, view entries, view a);

#endif
