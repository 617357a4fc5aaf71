/* The work of an operator on one block of its matrix, of which only a triangle may be stored. */
#ifndef STRIA_BACKEND_TILES_H
#define STRIA_BACKEND_TILES_H

#include "backend/backend.h"

/* What tells the structure of A. A part with no data is left out. */
typedef struct structure_request {
    view diagonal; /* as complex doubles */
    view sums;     /* of backend/structure.h, which are added to */
} structure_request;

/* Whether a caller who states this structure gives only one triangle. */
static inline bool is_one_triangle(stria_structure stated)
{
    return stated != STRIA_STRUCTURE_AUTO && stated != STRIA_STRUCTURE_GENERAL;
}

/* Entries of a square matrix, and their place in it. */
typedef struct tile {
    view entries;
    span rows, cols;
    bool conjugate;
} tile;

/* Which stored entries count, and what stands for the others. All zeros is a full matrix. */
typedef struct storage_form {
    bool is_triangle, upper;
    bool hermitian; /* the others mirror these; or else they are zero */
} storage_form;

storage_form storage_form_of(stria_structure stated);

enum { MOST_TILES = 3 };

/* The tiles of the matrix that a stored one gives; some may be empty. A stored tile holds all of
 * the diagonal block of its columns, or none of it. For a triangle, that block is completed in
 * `square`, which must be large enough. */
typedef struct tile_list {
    tile tiles[MOST_TILES];
} tile_list;

tile_list tiles_from(queue q, storage_form form, tile stored, view square);

static inline tile turned_if(bool transpose, tile t)
{
    return transpose ? (tile){transposed(t.entries), t.cols, t.rows, t.conjugate} : t;
}

/* The operations of solve/operator.h, for one tile's share. Operands are those for the whole
 * matrix. The product may conjugate `x` meanwhile. */
void add_tile_norms(queue q, tile t, norm_request request);
void scan_tile_structure(queue q, tile t, structure_request request);
void subtract_tile_product(queue q, tile t, view x, view r);
void copy_tile_columns(queue q, tile t, span range, view to, copy_mode mode);
void copy_tile_lower(queue q, tile t, view to, copy_mode mode);

#endif
