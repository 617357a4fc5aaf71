/* Fitting a job into memory: where the factors go, and how wide the slabs and panels are. */
#ifndef STRIA_OUT_OF_CORE_PLAN_H
#define STRIA_OUT_OF_CORE_PLAN_H

#include "out_of_core/store.h"

typedef struct problem {
    view shape;
    int64_t nrhs; /* right-hand sides */
    int rhs_unit; /* 2 if they come in pairs, which are refined together */
    bool
        in_place; /* the calls of <stria/lu.h> and <stria/cholesky.h>, on a matrix in host memory */
    bool resident;                         /* the back end can work on the matrix where it is */
    bool from_slots;                       /* the matrix comes from a file or a callback */
    bool mixed;                            /* the caller insists on factors of half the size */
    stria_structure structure;             /* as the caller has stated it */
    bool saved;                            /* the factors are in a file of their own */
    bool factored;                         /* and need not be made */
    int64_t work_columns, columns_per_rhs; /* of n rows, that the checks and refinement take */
    int64_t int8_bytes;                    /* that int8 products would like */
    bool outruns_disk;                     /* even native products do, so a disk needs no others */
    int folders;                           /* for scratch files */
    int64_t panel_width;                   /* 0 leaves the choice to the plan */
    int64_t slab_width;                    /* likewise; it is narrowed if it does not fit */
} problem;

/* Bytes. Work on the CPU takes all its memory from the host. */
typedef struct footprint {
    int64_t host, gpu;
} footprint;

typedef struct memory_plan {
    stria_tier tier;
    bool streamed; /* no copy of the matrix is kept, and the answer is gathered on the host */
    int64_t panel_width, slab_width;
    int64_t cached;    /* columns of the factors in host memory */
    int64_t rhs_width; /* right-hand sides that are refined at once */
    int64_t int8_bytes;
    footprint bytes;
} memory_plan;

/* The plan that keeps everything on the back end. */
memory_plan largest_plan(const problem *d, bool on_gpu);

/* The one that takes the least memory. */
memory_plan tightest_plan(const problem *d, bool on_gpu);

/* The best plan on `engine` for the memory that is free there and on the host, within the
 * budgets. `held` is what the job has already. If none fits, the call fails, naming the least
 * budget. */
memory_plan plan_memory(queue q, backend *cpu, const problem *d, footprint held);

/* Fits `l->rhs_width` to new right-hand sides, leaving the rest of the plan as it is. */
void plan_right_hand_sides(queue q, backend *cpu, const problem *d, footprint held, memory_plan *l);

/* Whether host memory holds only the lower parts of the factor. Unless A is stated to be definite,
 * it must have room for an LU. */
bool packs_cache(const problem *d);

/* The whole columns that the cached ones take. */
int64_t cache_width(const problem *d, const memory_plan *l);

/* Bytes of scratch files, or of the panels of a saved file. */
int64_t planned_disk(const problem *d, const memory_plan *l);

stria_traffic planned_traffic(const problem *d, const memory_plan *l, bool on_gpu);

#endif
