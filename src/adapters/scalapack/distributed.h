/* A matrix that is spread over the ranks, and the work that they do on it together.
 *
 * Every rank makes the same calls. Operands go in, and results come out, through the root's `sides`
 * and `figures`. A rank that has failed skips its arithmetic but still joins every exchange, so no
 * other waits for it. */
#ifndef STRIA_ADAPTERS_SCALAPACK_DISTRIBUTED_H
#define STRIA_ADAPTERS_SCALAPACK_DISTRIBUTED_H

#include "adapters/scalapack/scalapack.h"
#include "adapters/scalapack/share.h"
#include "backend/buffer.h"

/* The columns of `figures`. The diagonal is complex, and so takes two. */
enum { ROW_SCALE, COL_SCALE, LARGEST, SUM, PIVOT, DIAGONAL, FIGURE_COUNT = DIAGONAL + 2 };

enum { DISTRIBUTED_BUFFERS = 8 };

/* Start from zeros. */
typedef struct distributed {
    queue q;
    grid grid;
    blacs blacs;
    share a;
    bool is_factored; /* the factors have taken the place of the share */

    view sides;   /* n rows of A's type */
    view figures; /* n rows of doubles */

    /* With as many rows as the share has rows or columns. */
    view own_operand, own_result, own_figures;
    int *pivots;

    buffer buffers[DISTRIBUTED_BUFFERS];
    int buffer_count;
} distributed;

/* Takes all the memory that the work will need, and opens the source. The caller has set `q`,
 * `grid`, and what `a` needs but for its memory. */
void open_distributed(distributed *d, int64_t side_width);
void close_distributed(distributed *d);

/* If any rank has failed, all have after this. */
void share_failure(distributed *d);

/* The first `count` of `sides`, and the two columns of the diagonal as one. */
view some_sides(const distributed *d, int64_t count);
view diagonal_figures(const distributed *d);

/* LARGEST and SUM for the columns of A or A^T, with ROW_SCALE as the weights if it is `weighted`.
 */
void measure_together(distributed *d, bool transpose, bool weighted);

/* sides <- column j of A */
void read_column_together(distributed *d, int64_t j);

/* sides <- -A sides, or -A^T sides */
void multiply_together(distributed *d, bool transpose, int64_t count);

/* Factors A, or if it is `scaled`, diag(ROW_SCALE) A diag(COL_SCALE). Leaves PIVOT, and DIAGONAL
 * and LARGEST of U. */
void factor_together(distributed *d, bool scaled);

/* sides <- op(L U)^-1 sides */
void substitute_together(distributed *d, stria_operation operation, int64_t count);

#endif
