/* Fitting a job into memory: where the factors go, and how wide the slabs and panels are. */
#ifndef STRIA_SLABS_PLAN_H
#define STRIA_SLABS_PLAN_H

#include "slabs/store.h"

typedef struct demand {
    view shape;
    int64_t sides;       /* right-hand sides */
    bool in_place;       /* the calls of <stria/lu.h>, on a matrix in host memory */
    bool resident;       /* the back end can work on the matrix where it is */
    bool from_slots;     /* the matrix comes from a file or a callback */
    bool mixed;          /* the caller insists on factors of half the size */
    bool saved;          /* the factors are in a file of their own */
    bool factored;       /* and need not be made */
    int folders;         /* for scratch files */
    int64_t panel_width; /* 0 leaves the choice to the plan */
    int64_t slab_width;  /* likewise; it is narrowed if it does not fit */
} demand;

/* Bytes. Work on the CPU takes all its memory from the host. */
typedef struct footprint {
    int64_t host, gpu;
} footprint;

typedef struct layout {
    stria_tier tier;
    bool streamed; /* no copy of the matrix is kept, and the answer is gathered on the host */
    int64_t panel_width, slab_width;
    int64_t cached;     /* columns of the factors in host memory */
    int64_t side_width; /* right-hand sides that are refined at once */
    footprint bytes;
} layout;

/* The layout that keeps everything on the back end. */
layout roomiest_layout(const demand *d, bool on_gpu);

/* The one that takes the least memory. */
layout tightest_layout(const demand *d, bool on_gpu);

/* The best layout on `engine` for the memory that is free there and on the host, within the
 * budgets. `held` is what the job has already. If none fits, the call fails, naming the least
 * budget. */
layout plan_layout(queue q, backend *cpu, const demand *d, footprint held);

/* Fits `l->side_width` to new right-hand sides, leaving the rest of the layout as it is. */
void plan_sides(queue q, backend *cpu, const demand *d, footprint held, layout *l);

/* Bytes of scratch files, or of the panels of a saved file. */
int64_t planned_disk(const demand *d, const layout *l);

stria_traffic planned_traffic(const demand *d, const layout *l, bool on_gpu);

#endif
