/* The memory of a checked solve: one buffer for each purpose, kept from call to call. */
#ifndef STRIA_SOLVE_WORKSPACE_H
#define STRIA_SOLVE_WORKSPACE_H

#include "backend/buffer.h"

/* On the back end, unless it says otherwise. */
typedef enum room_id {
    ROOM_MATRIX,
    ROOM_FACTORS,
    ROOM_RIGHT_SIDES,
    ROOM_ANSWER, /* on the host if the matrix is streamed */
    ROOM_ANSWER_BLOCK,
    ROOM_CACHE,     /* on the host */
    ROOM_CHECKSUMS, /* on the host */
    ROOM_TOTALS,    /* on the host */
    ROOM_B,         /* the blocks of refinement */
    ROOM_Y,
    ROOM_TRIAL,
    ROOM_RESIDUAL,
    ROOM_UNSCALED, /* inside the operator */
    ROOM_PRODUCT,
    ROOM_ROUNDED,
    ROOM_KRYLOV,
    ROOM_KRYLOV_TERMS,
    ROOM_COUNT
} room_id;

/* On the back end and on the host. */
typedef enum mirror_id {
    MIRROR_PIVOTS,
    MIRROR_ZERO_PIVOT,
    MIRROR_SCALES,
    MIRROR_NORMS,
    MIRROR_DIAGONAL,
    MIRROR_UPPER_NORMS,
    MIRROR_WEIGHTS,
    MIRROR_VECTOR,
    MIRROR_COLUMNS, /* figures for each right-hand side of a block */
    MIRROR_ERRORS,
    MIRROR_ENVELOPE,
    MIRROR_SCALAR,
    MIRROR_COUNT
} mirror_id;

typedef struct workspace {
    backend *cpu;
    buffer rooms[ROOM_COUNT];
    buffer mirrors[MIRROR_COUNT], host_sides[MIRROR_COUNT];
} workspace;

/* A small array that both the back end and the driver work on. */
typedef struct mirror {
    view shared, host;
} mirror;

/* These make the back end of `q` fail if memory runs out. */
view room_for(queue q, workspace *w, room_id id, stria_type type, int64_t rows, int64_t cols);
view host_room_for(queue q, workspace *w, room_id id, stria_type type, int64_t rows, int64_t cols);
mirror mirror_for(queue q, workspace *w, mirror_id id, stria_type type, int64_t rows, int64_t cols);

static inline mirror mirror_column(mirror m, int64_t j)
{
    return (mirror){column(m.shared, j), column(m.host, j)};
}

/* The host's side of column j of a mirror of doubles. */
static inline double *host_column(mirror m, int64_t j)
{
    return column(m.host, j).data;
}

/* To the host's side. False if the call has failed, and the host's side is not to be read. */
bool fetch_mirror(queue q, mirror m);

/* To the back end's side. */
void publish_mirror(queue q, mirror m);

/* Bytes that the workspace holds on `owner`. */
int64_t workspace_bytes(const workspace *w, const backend *owner);

void clear_workspace(workspace *w);

#endif
