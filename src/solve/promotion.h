/* Right-hand sides of another type than the matrix: see stria_promote(). */
#ifndef STRIA_SOLVE_PROMOTION_H
#define STRIA_SOLVE_PROMOTION_H

#include "core/placement.h"
#include "solve/right_hand_sides.h"

/* Columns of the solve for each one of B. A real A takes the two parts of a complex B apart. */
static inline int columns_for_each(stria_type a, stria_type b)
{
    return is_complex(b) && !is_complex(a) ? 2 : 1;
}

/* Of workspace, for each of those: the converted one, and what a wider type adds on its way. */
enum { CONVERSION_COLUMNS = 2 };

/* Where a block of B or X, on the back end, has the matrix's type: in itself, or else in workspace.
 * Complex columns are there as [real parts | imaginary parts] if the matrix is real. */
view space_in_matrix_type(scaled_system *s, view block);
void convert_to_matrix_type(scaled_system *s, view block, view space);
void convert_from_matrix_type(scaled_system *s, view space, view block);

/* Makes the call fail if `b` cannot be rounded to the precision of the factors. */
void check_rounding(stria_context *context, linear_system *s, located b);

/* Replaces a matrix in memory by a copy of the more precise `type`, in `storage` on its device. */
stria_status promote_matrix(stria_context *context, stria_source *a, stria_type type,
                            buffer *storage);

#endif
