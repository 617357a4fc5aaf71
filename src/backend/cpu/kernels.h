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

/* factor_panel for a column-major panel. Returns its first zero pivot, counting from 1, or 0. */
typedef int64_t panel_fn(view a, exchanges chosen, bool pivoting);

typedef void swap_fn(view a, exchanges chosen, swap_order order);

/* solve_triangle for at most TRIANGLE_WIDTH rows. A column's bits do not depend on the columns
 * beside it, but the kernel for a vector rounds in another way. */
typedef void triangle_fn(triangle t, view b);

/* C <- C - A B. A small product has A and C column-major. A narrow one has any strides, and at most
 * NARROW_COLUMNS columns in C. */
typedef void product_fn(view a, view b, view c);

/* The same for a column-major C. `room` holds PRODUCT_DEPTH columns of A, or all if it has fewer,
 * with the rows rounded up to whole tiles. */
typedef void packed_product_fn(view a, view b, view c, void *room);

/* Packs all the columns of A in that way. */
typedef void pack_fn(view a, void *room);

/* The update of cpu.h, for a column-major B and a packed L21. */
typedef void update_fn(triangle l11, const void *l21, exchanges chosen, view b);

typedef struct cpu_kernels {
    int64_t tile_rows, tile_cols; /* the part of C that a product keeps in registers */
    move_fn *move;
    widen_fn *widen;
    narrow_fn *narrow;
    norms_fn *column_norms;
    panel_fn *factor_panel;
    swap_fn *swap_rows;
    triangle_fn *solve_triangle, *solve_vector;
    product_fn *subtract_small, *subtract_narrow;
    packed_product_fn *subtract_packed;
    pack_fn *pack;
    update_fn *update_columns;
} cpu_kernels;

#endif
