/* Hermitian test matrices, and their triangles. */
#ifndef STRIA_TESTS_DEFINITE_H
#define STRIA_TESTS_DEFINITE_H

#include "support/support.h"

/* Exactly Hermitian, with eigenvalues that fall geometrically from 1 to 1 / condition. */
view definite_matrix(stria_type type, int64_t n, double condition);

/* Random, with a condition of about 3, and made in n^2 operations. */
view quick_definite_matrix(stria_type type, int64_t n);

/* A copy with `filler` in the other triangle. */
view triangle_of(view a, stria_triangle half, scalar filler);

/* Expects |L L^H - A| / (n |A| roundoff) in the 1-norm to be below LAPACK's limit. */
void expect_cholesky_factor(view a, view l);

/* D A D, where D has powers of two up to 2^spread. */
void scale_symmetrically(view a, int spread);

/* A well-conditioned triangle with zeros in the other half, and rows of different sizes. */
view triangular_matrix(stria_type type, int64_t n, stria_triangle half);

#endif
