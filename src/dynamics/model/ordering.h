/* The symbolic LU factorization of a sparse matrix whose pivots are taken from its diagonal. It
 * knows no device and no type. */
#ifndef STRIA_DYNAMICS_MODEL_ORDERING_H
#define STRIA_DYNAMICS_MODEL_ORDERING_H

#include "dynamics/model/bytecode.h"

/* Where the entries of a row are: those of L, the pivot, and those of U. */
typedef struct sparse_row {
    int begin, diagonal, end;
} sparse_row;

/* L and U together, by compressed rows. Rows and columns keep their numbers, and are stored in the
 * order of their elimination. All zeros is no ordering. */
typedef struct lu_pattern {
    int n, count;   /* of rows, and of entries with the fill */
    int term_count; /* the multiply-adds of a factorization */
    int *order;     /* the k-th pivot is in row order[k] */
    sparse_row *rows;
    int *columns; /* by entry */
    int *places;  /* by entry of the given matrix: which of these it is */
} lu_pattern;

/* By Markowitz's rule, for a matrix with these entries and a full diagonal. False if memory ran
 * out; the pattern must be freed even so. */
bool order_elimination(int n, const matrix_position *entries, int count, lu_pattern *pattern);

void lu_pattern_free(lu_pattern *pattern);

#endif
