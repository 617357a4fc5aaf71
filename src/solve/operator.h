/* The operator: all that the checked solve asks of the matrix A.
 *
 * stored_operator.c implements it for memory, files and callbacks, and src/distributed for the
 * ranks of a cluster. Operands and results are on the back end of `q`. An operation reports a
 * failure there, and does nothing after one. */
#ifndef STRIA_SOLVE_OPERATOR_H
#define STRIA_SOLVE_OPERATOR_H

#include "backend/tiles.h"

typedef struct operator_ops {
    /* The first pass over A, which gives the norms of its columns and of its rows, and may scan
     * its structure too. */
    void (*measure)(void *owner, queue q, norm_request of_columns, norm_request of_rows,
                    structure_request scan);

    /* Here, and in `measure`, the request's sums are set, not added to. */
    void (*scan_structure)(void *owner, queue q, structure_request request);

    /* The column norms of A, or of its transpose. */
    void (*column_norms)(void *owner, queue q, bool transpose, norm_request request);

    /* R <- R - A X, or R - A^T X, in the precision of A. */
    void (*subtract_product)(void *owner, queue q, bool transpose, view x, view r);

    /* Copies the columns in `range`, with the scales of `mode`. */
    void (*copy_columns)(void *owner, queue q, span range, view to, copy_mode mode);

    /* Only for the methods in core: the same for all of A's lower triangle. What lies above it in
     * `to` is then unspecified. */
    void (*copy_lower)(void *owner, queue q, view to, copy_mode mode);
} operator_ops;

typedef struct matrix_operator {
    const operator_ops *ops; /* NULL for saved factors that come without their matrix */
    void *owner;
    bool is_streamed;  /* a pass costs far more than the arithmetic in it */
    bool scans_freely; /* `measure` is no slower with a scan, and writes each result once */
} matrix_operator;

#endif
