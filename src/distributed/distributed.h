/* A matrix that is spread over the ranks, and the work that they do on it together.
 *
 * Every rank makes the same calls. Operands go in, and results come out, through the root's
 * `vectors` and `attributes`. A rank that has failed skips its arithmetic but still joins every
 * exchange, so no other waits for it. */
#ifndef STRIA_DISTRIBUTED_DISTRIBUTED_H
#define STRIA_DISTRIBUTED_DISTRIBUTED_H

#include "backend/buffer.h"
#include "backend/structure.h"
#include "backend/tiles.h"
#include "distributed/scalapack.h"
#include "distributed/share.h"

/* The columns of `attributes`. The diagonal is complex, and so takes two. */
enum { ROW_SCALE, COL_SCALE, LARGEST, SUM, PIVOT, DIAGONAL, ATTRIBUTE_COUNT = DIAGONAL + 2 };

enum { DISTRIBUTED_BUFFERS = 9 };

/* Start from zeros. */
typedef struct distributed {
    queue q;
    grid grid;
    blacs blacs;
    share a;
    stria_structure stated, factored; /* the second is that of the factors */

    view vectors, products; /* n rows of A's type */
    view square;            /* for a block on the diagonal */
    view attributes;        /* n rows of doubles */

    /* With as many rows as the share has rows or columns. */
    view own_operand, own_attributes;
    int *pivots;

    /* Results on the root. */
    int64_t sums[STRUCTURE_SUMS], bad_pivot;

    buffer buffers[DISTRIBUTED_BUFFERS];
    int buffer_count;
} distributed;

/* Takes all the memory that the work will need, and opens the source. The caller has set `q`,
 * `grid`, `stated`, and what `a` needs but for its memory. */
void open_distributed(distributed *d, int64_t rhs_width);
void close_distributed(distributed *d);

/* If any rank has failed, all have after this. */
void share_failure(distributed *d);

/* The first `count` of `vectors`, and the two columns of the diagonal as one. */
view some_vectors(const distributed *d, int64_t count);
view diagonal_attribute(const distributed *d);

/* LARGEST and SUM for the columns of A or A^T, with ROW_SCALE as the weights if it is `weighted`.
 */
void measure_together(distributed *d, bool transpose, bool weighted);

/* DIAGONAL of A, and its `sums`. */
void scan_together(distributed *d);

/* vectors <- column j of A */
void read_column_together(distributed *d, int64_t j);

/* vectors <- -A vectors, or -A^T vectors */
void multiply_together(distributed *d, bool transpose, int64_t count);

/* Factors A, or if it is `scaled`, diag(ROW_SCALE) A diag(COL_SCALE). Leaves DIAGONAL of the
 * triangular factor; also PIVOT and LARGEST after LU, and `bad_pivot` after Cholesky. */
void factor_together(distributed *d, stria_structure structure, bool scaled);

/* vectors <- op(A)^-1 vectors, from the factors. After Cholesky the operation must be plain. */
void substitute_together(distributed *d, stria_operation operation, int64_t count);

#endif
