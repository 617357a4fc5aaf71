/* The elements of a matrix in host memory, whatever its floating type. */
#ifndef STRIA_CLI_ELEMENTS_H
#define STRIA_CLI_ELEMENTS_H

#include "stria/matrix.h"

#include <stdbool.h>

bool is_single(stria_type type);
int parts_of(stria_type type); /* 2 if it is complex, else 1 */

/* Single only if both are, and complex if either is. */
stria_type common_type(stria_type a, stria_type b);

/* Part 0 is the real part, and 1 the imaginary. */
double part_at(stria_matrix a, int64_t i, int64_t j, int part);

/* `a` is float or double. */
double matrix_value(stria_matrix a, int64_t i, int64_t j);
void set_matrix_value(stria_matrix a, int64_t i, int64_t j, double value);

/* These take a matrix that has no gaps. */
void set_identity(stria_matrix a);
void fill_with_nan(stria_matrix x);

#endif
