/* Whether the entries of a matrix in host memory suit the range of a floating type. */
#ifndef STRIA_SOLVE_RANGE_H
#define STRIA_SOLVE_RANGE_H

#include "backend/view.h"

/* The least and the greatest size among the real and imaginary parts that are not zero: Inf and 0
 * if none is. A NaN counts as Inf. */
typedef struct size_range {
    double least, greatest;
} size_range;

size_range sizes_in(view a);

/* Whether the scale of a matrix alone might make a pivot vanish or overflow. */
bool is_badly_scaled(size_range sizes, stria_type type);

#endif
