/* A matrix, or its factors, wherever they are kept: in memory, in files, or made by a callback.
 *
 * Factors are kept by panels of columns. A panel's rows stay as its own pivots left them: later
 * exchanges are applied to what the panel acts on, so nothing that was stored is ever rewritten. In
 * a file a panel is two column-major parts, each of which a substitution reads in one piece:
 *
 *      | U12 |   the upper part: rows 0 to the panel's last
 *      | L\U |   in both
 *      | L21 |   the lower part: rows from the panel's first
 *
 * A Cholesky factor has only the lower parts.
 */
#ifndef STRIA_OUT_OF_CORE_STORE_H
#define STRIA_OUT_OF_CORE_STORE_H

#include "core/context.h"
#include "out_of_core/file_errors.h"
#include "stria/source.h"

/* Rows of a stored matrix. No offset in its files can then overflow. */
enum { LARGEST_SIZE = 1 << 28 };

typedef enum part { PART_UPPER, PART_LOWER, PART_WHOLE } part;

typedef struct store {
    view shape;          /* the size and the type, with no data */
    int64_t panel_width; /* 0 for a matrix, and for factors that are one panel */
    bool lower_only;

    view memory;    /* the first columns, or all, or none; stored_block() finds them */
    bool is_packed; /* it has only the panels' lower parts, one after the other */
    bool resident;  /* whether the back end can work on that memory */

    stria_fill_fn fill;
    void *fill_data;
    stria_context *context; /* where the callback leaves its message */

    data_file files[MOST_SCRATCH_FOLDERS]; /* panels go to them in turn */
    int file_count;
    int64_t offset;      /* of the data in each file */
    int64_t first_filed; /* the first column that they hold */

    /* Of each column's parts. Those of whole columns are the store's own: each is 0 until the
     * column is first read, and every later read must agree. */
    uint64_t *checksums[PART_WHOLE + 1];
    uint64_t stamp; /* of a matrix's file, from start_watching() before the first read; or 0 */
} store;

/* Closes the store's files, and makes it the whole matrix `a`. */
void keep_in_memory(store *s, view a, bool resident);

void close_store(store *s);

/* The panel that has the given column. */
span panel_of(const store *s, int64_t column);

/* The rows that a part of those columns has. */
span rows_of(const store *s, part which, span range);

/* A block within one panel of the store's memory. */
view stored_block(const store *s, span row_range, span column_range);

/* The whole columns that take as much room as the lower parts of the first `cols`. */
int64_t packed_columns(view shape, int64_t panel_width, int64_t cols);

/* Bytes that panels from `first` on take in the file that gets the most, of `file_count`. */
int64_t filed_bytes(view shape, int64_t panel_width, int64_t first, int file_count,
                    bool lower_only);

/* Bytes of a host buffer that can take `width` columns to or from a file. */
int64_t slot_bytes(view shape, int64_t width);

/* Columns of one panel as a file has them, laid in such a buffer. */
typedef struct filed_block {
    const data_file *file;
    int64_t offset;
    view image;
    uint64_t *checksums; /* of its columns */
    bool is_input;       /* they come from the first read, and not from a write */
} filed_block;

filed_block place_block(const store *s, part which, span range, void *slot);

/* The parts of a whole panel, one after the other in the buffer. Returns how many it has. */
int place_panel(const store *s, span panel, void *slot, filed_block parts[2]);

/* Some of a block's columns, counted from its first. */
filed_block columns_of_block(const filed_block *b, span range);

/* The two steps of reading a block, and those of writing one. They may run on any thread, and
 * return what the calls of file.h do. */
typedef int block_step(const filed_block *b);
block_step read_block, check_block;
block_step record_checksums, write_block;

#endif
