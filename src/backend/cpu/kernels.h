/* The leaf kernels of one element type at one SIMD level. Each runs on the calling thread. */
#ifndef STRIA_BACKEND_CPU_KERNELS_H
#define STRIA_BACKEND_CPU_KERNELS_H

#include "backend/backend.h"

enum { CACHE_LINE_BYTES = 64 };

/* Piece number `index`, when 0 <= i < total is cut into pieces of `size`. */
static inline span piece(int64_t index, int64_t size, int64_t total)
{
    return between(index * size, least((index + 1) * size, total));
}

/* Copies between two views of this type, with any strides. */
typedef void move_fn(view from, view to);

/* The two halves of a copy. `wide` is a packed block of doubles or complex doubles: complex if the
 * source is, and of at most COPY_TILE_SIDE squared elements. */
typedef void widen_fn(view from, view wide);
typedef void narrow_fn(view wide, view to, bool add);

/* column_norms for the columns in `range`. */
typedef void norms_fn(view a, span range, const norm_request *request);

/* fill_random for a contiguous column, which is column j of its block. */
typedef void random_fn(view x, int64_t j);

typedef struct gradient {
    double norm, gain;
} gradient;

/* norm_gradient for a contiguous column. */
typedef gradient gradient_fn(view x, const gradient_request *request);

/* getrf_panel for a column-major panel. Returns its first zero pivot, counting from 1, or 0. */
typedef int64_t panel_fn(view a, interchanges chosen, bool pivoting);

/* Cholesky of the lower triangle of `a`, worked in the column-major `local`, whose upper triangle
 * is left as L^H. Returns the first column whose pivot is not positive, counting from 1, or 0. */
typedef int64_t potrf_fn(view a, view local);

typedef void laswp_fn(view a, interchanges chosen, swap_order order);

/* trsm for at most TRSM_WIDTH rows. A column's bits do not depend on the columns
 * beside it, but the kernel for a vector rounds in another way. */
typedef void trsm_fn(triangle t, view b);

typedef struct conjugation {
    bool of_a, of_b;
} conjugation;

/* The entries (i, j) of C that a product changes: all, or those with i - j on one side of
 * `diagonal` or equal to it. */
typedef struct gemm_part {
    enum { PART_ALL, PART_LOWER, PART_UPPER } side;
    int64_t diagonal;
} gemm_part;

/* The same part, in the indices of the block whose corner is (i, j). */
static inline gemm_part part_from(gemm_part part, int64_t i, int64_t j)
{
    part.diagonal -= i - j;
    return part;
}

/* Which of C's `count` rows have an entry of the part in the columns `across`. */
static inline span rows_in_part(gemm_part part, span across, int64_t count)
{
    return between(part.side == PART_LOWER ? greatest(across.begin + part.diagonal, 0) : 0,
                   part.side == PART_UPPER ? least(across.end + part.diagonal, count) : count);
}

/* C <- C - A B. A small product has A and C column-major. A narrow one has any strides, and at most
 * NARROW_COLUMNS columns in C. A skinny one has a column-major C of at most SKINNY_COLUMNS. */
typedef void gemm_fn(view a, view b, view c, conjugation conjugate);

/* The same for a part of a column-major C. `workspace` holds PRODUCT_DEPTH columns of A, or all if
 * it has fewer, with the rows rounded up to whole tiles. An A with no data is there already. */
typedef void packed_gemm_fn(view a, view b, view c, conjugation conjugate, gemm_part part,
                            void *workspace);

/* Packs all the columns of A in that way. */
typedef void pack_fn(view a, void *workspace);

/* getrf_update, for a column-major B and a packed L21. */
typedef void update_fn(triangle l11, const void *l21, interchanges chosen, view b);

typedef struct cpu_kernels {
    int64_t tile_rows, tile_cols; /* the part of C that a product keeps in registers */
    move_fn *move;
    widen_fn *widen;
    narrow_fn *narrow;
    norms_fn *column_norms;
    random_fn *fill_random;
    gradient_fn *norm_gradient;
    panel_fn *getrf_panel;
    potrf_fn *potrf;
    laswp_fn *laswp;
    trsm_fn *trsm, *trsv;
    gemm_fn *gemm_small, *gemm_narrow, *gemm_skinny;
    packed_gemm_fn *gemm_packed;
    pack_fn *pack;
    update_fn *update_columns;
} cpu_kernels;

#endif
