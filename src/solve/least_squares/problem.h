/* One least-squares problem, as the files of this folder share it.
 *
 * All of them work on a tall p x n matrix M, which is A, or A^T if A is wide, and see it only in
 * passes over blocks of its rows. So a matrix in memory and one that is streamed take one path:
 *
 *   measure.c            the norms of the columns, and the scales that follow from them
 *   normal_equations.c   R from M^H M, if a test against M passes;  or else
 *   householder.c        R from a QR factorization, a block at a time
 *   rank.c               column pivoting, if R is numerically singular
 *   residual.c           X from R, by passes that form residuals;  or if A is wide
 *   least_norm.c
 *   error_bound.c        how far X can be trusted
 */
#ifndef STRIA_SOLVE_LEAST_SQUARES_PROBLEM_H
#define STRIA_SOLVE_LEAST_SQUARES_PROBLEM_H

#include "backend/queue.h"
#include "factor/qr/factor.h"
#include "solve/accuracy/scaled_system.h"
#include "solve/least_squares/row_blocks.h"
#include "stria/lstsq.h"

enum {
    GRAM_PROBES = 4,  /* random vectors that test the normal equations */
    POWER_VECTORS = 2 /* that estimate a singular value */
};

/* The buffers that a context keeps for these calls. */
typedef enum lstsq_buffer {
    LSTSQ_TRIANGLE, /* R: over M^H M, or at the top of the stack of rows that QR works on */
    LSTSQ_QR,
    LSTSQ_X,
    LSTSQ_CORRECTION,
    LSTSQ_PROBES,
    LSTSQ_PROBE_IMAGES,
    LSTSQ_POWER,
    LSTSQ_UPPER,
    LSTSQ_LOWER,
    LSTSQ_WEIGHTS,
    LSTSQ_BASIS,
    LSTSQ_BASIS_TRIANGLE,
    LSTSQ_PIVOTS,
    LSTSQ_VECTORS,
    LSTSQ_HOST_VECTORS,
    LSTSQ_BUFFERS
} lstsq_buffer;

typedef struct lstsq_memory {
    buffer buffers[LSTSQ_BUFFERS];
    block_buffers a, b;
} lstsq_memory;

/* Columns of doubles, each with a row for every column of M and of B. */
typedef enum lstsq_vector {
    VECTOR_M_NORMS,
    VECTOR_B_NORMS,
    VECTOR_M_SCALE, /* the one factor that brings M into range, in every row */
    VECTOR_B_SCALES,
    VECTOR_SCALES, /* the diagonal of S */
    VECTOR_INVERSE_SCALES,
    VECTOR_MINUS_ONES,
    VECTOR_RESIDUAL_NORMS,
    VECTOR_X_NORMS,
    VECTOR_WEIGHTED_X_NORMS,
    VECTOR_TEMPORARY, /* three of them */
    VECTOR_COUNT = VECTOR_TEMPORARY + 3
} lstsq_vector;

/* M S = Q R, where S is a diagonal of powers of two that brings the columns near length 1.
 *
 * After pivoting, M S P = Q [R11 R12], where R11 has `rank` columns and the rest of R is dropped.
 * Then M = (Q R11) K with K = [I, R11^-1 R12] P^T S^-1, and K^H is held as L U with row pivots. */
typedef struct triangular_factor {
    view r; /* with zeros below its diagonal */
    int64_t rank;
    bool pivoted;
    view column_pivots, row_pivots;
    view u;
    qr_work l; /* the QR of L */

    double dropped;        /* the size of what was dropped from R */
    double dependent_norm; /* of the longest column of M that takes part in a dependency */
} triangular_factor;

/* Estimates of the largest singular value, and of the smallest that is kept. */
typedef struct spectrum {
    double largest, smallest;
} spectrum;

typedef struct lstsq_problem {
    stria_context *context;
    queue q;
    lstsq_memory *memory;
    stria_lstsq_options options;
    stria_lstsq_report report;

    bool wide;
    int64_t p, n, k; /* M is p x n, and B has k columns */
    row_blocks m, b; /* from here on, M and B are these as they are scaled */
    int64_t block_rows, stack_rows;
    view vectors, host_vectors;

    triangular_factor factor;
    spectrum scaled, unscaled; /* of M S, and of M */
    view x;                    /* the answer for the scaled A and B */
    view correction;           /* n x k */
} lstsq_problem;

static inline double machine_epsilon(const lstsq_problem *ls)
{
    return epsilon_of(ls->m.shape.type);
}

/* memory.c */

/* Chooses the blocks, loads A if it fits, and reserves what every method needs. */
void set_up_memory(lstsq_problem *ls, view x);

/* A column-major matrix of the problem's type. */
view lstsq_matrix(lstsq_problem *ls, lstsq_buffer id, int64_t rows, int64_t cols);

/* The first `count` rows of a column of integers. */
typedef enum pivot_use { PIVOTS_OF_COLUMNS, PIVOTS_OF_ROWS, PIVOTS_FLAG, PIVOT_USES } pivot_use;
view pivot_column(lstsq_problem *ls, pivot_use use, int64_t count);

/* The first `count` rows of a vector on the device, and its twin on the host. */
view device_vector(const lstsq_problem *ls, lstsq_vector id, int64_t count);
double *host_vector(const lstsq_problem *ls, lstsq_vector id);
void upload_vector(const lstsq_problem *ls, lstsq_vector id);

/* Returns the twin, or NULL after a failure. */
double *download_vector(const lstsq_problem *ls, lstsq_vector id);

/* The same, after setting it to the norms of the columns of `a`. */
double *norms_of(const lstsq_problem *ls, view a, lstsq_vector id);

void negate(const lstsq_problem *ls, view a);

#endif
