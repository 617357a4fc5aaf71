/* A plan: a step of some method on some model, as passes over the cells that any device can run.
 *
 * The methods exist once, in plan/, as arithmetic on the expression graph. What is left for a
 * device is to read neighbours, to run programs, and Newton's iteration.
 *
 * A field has a value for each cell, and is named by an input: INPUT_OLD and INPUT_NEW are the
 * states before and after the step, INPUT_WORK is scratch, and INPUT_GIVEN is a parameter that
 * varies; after the last of those come the mask and other states: for PLAN_PROBE those after the
 * whole step, and for PLAN_PATH and PLAN_SCREEN those after half of it. A step writes no old state,
 * so a failed one loses nothing.
 *
 * The programs of a pass read
 *
 *     INPUT_FIELD      the pass's field of that number, at an offset that is wrapped or mirrored
 *     INPUT_PLACE      the index along an axis, at an offset that is wrapped but not mirrored
 *     INPUT_BEYOND     1 if the offset leads past the end of the axis, else 0
 *     INPUT_NOISE      a standard normal number, which is new at each step
 *     INPUT_RANDOM     a uniform number, which is not
 *     INPUT_UNIFORM    a value that all cells share, which the host works out in double
 *                      from the time, the parameters, the extents, INPUT_STEP and INPUT_CONTROL
 *     INPUT_LOCAL      what an earlier program of the pass left, or an unknown
 *
 * and in a sum, INPUT_WEIGHT and the fields at the two ends: INPUT_SENT and INPUT_RECEIVED. */
#ifndef STRIA_DYNAMICS_CELLS_PLAN_H
#define STRIA_DYNAMICS_CELLS_PLAN_H

#include "dynamics/model/model.h"
#include "stria/cells.h"

#include <float.h>

enum { MOST_CELL_STATES = 256, NO_FIELD = -1, EVERY_AXIS = -1 };

/* The indices of INPUT_STEP. */
enum step_input {
    STEP_SIZE,
    STEP_COUNT,    /* of the steps before this one */
    STEP_VARIANCE, /* of the Wiener increments: the size, or 0 to leave the noise out */
    STEP_ATOL,
    STEP_INPUTS
};

/* What a pass of statistics can tell of a state. A step goes from the old states to the new. */
typedef enum measure_kind {
    MEASURE_VALUE,      /* the new one */
    MEASURE_DIFFERENCE, /* new - old */
    MEASURE_MOTION,     /* the same, in PLAN_PROBE */
    MEASURE_GROWTH,     /* 1 where the step is too long to follow a growing mode, else 0 */
    MEASURE_STRIDE,     /* of the first state: above 1 where the step may have passed a bump */
    MEASURE_DAMPING,    /* of the first state: above 1 where the step would damp a growing mode */
    MEASURE_OWN_ERROR,  /* in units of a tolerance that suits the cell's own size */
    MEASURE_ROUNDING,   /* in float, what that of the cell's other states adds to it in a step */
    MEASURE_VARIATION,  /* of the rate with t, as the step's ends and its middle show it */
    MEASURE_UNSEEN,     /* how far the rate may stray from a line through those */
    MEASURE_JUMP,       /* how far the switches that may flip in the step can move the rate */
    MEASURE_NOISE,      /* the standard deviation that the noise adds */
    MEASURE_DIFFUSION,  /* the largest rate of decay that D*laplacian(u) can have */
    MEASURE_KINDS
} measure_kind;

/* What a result of a pass belongs to. */
typedef struct result_label {
    int state;
    measure_kind measure; /* in a pass of statistics */
} result_label;

/* Equations that a cell solves together. Its unknowns are the locals from `first` on. */
typedef struct cell_system {
    int size, first;
    bool is_linear;
    program setup;     /* the first guess, and what does not change from round to round */
    program equations; /* the residual, and every entry of its Jacobian */
} cell_system;

typedef enum pass_kind {
    PASS_CELLS, /* each cell solves the systems in turn, and stores the results */
    PASS_EDGES, /* each cell stores the sums of the results over its edges */
    PASS_PAIRS, /* the same over all other cells */
    PASS_LINES, /* solves in place along `axis`; the fields are three bands and the right side */
    PASS_STATISTICS /* stores nothing, but gathers each result's statistics over the cells */
} pass_kind;

/* What a device takes side by side in a pass, which for PASS_EDGES depends on the matrix. */
typedef enum lane_use {
    LANES_CELLS,
    LANES_EDGES, /* of a sparse matrix */
    LANES_DENSE, /* receivers, with one sender for all */
    LANES_PAIRS  /* the same with no weights */
} lane_use;

typedef struct cell_pass {
    pass_kind kind;

    /* The last `result_count` are written, and no other is. In a sum those sent come first. */
    input *fields;
    int field_count, result_count, sent_count;
    result_label *labels;

    program uniforms, results;
    cell_system *systems;
    int uniform_count, system_count, local_count;

    int mask;        /* the field that is 0 where a cell neither solves nor fails, or NO_FIELD */
    bool is_checked; /* a result that is not finite is a failure */
    stria_outcome guard; /* what such a failure means, if the pass only tests for it; else 0 */

    /* Bands that are the same on every line are made for one alone: a pass over cells with an axis
     * covers that one line, and the bands of a pass over lines may be so `shared`. */
    int axis;
    bool shared;
} cell_pass;

/* All zeros is the plan that does nothing. */
typedef struct plan {
    cell_pass *passes;
    int count, work_fields;
    int reach[AXES]; /* the farthest offset along each axis */

    /* Of PLAN_PROBE, for the host: whether a step fails to resolve some function of t alone. */
    program is_abrupt;
    bool has_forced_sum; /* t is inside a sum, where the measures cannot bound it */

    /* Of PLAN_PATH: some switch on t differs from cell to cell, where the host cannot see it. */
    bool has_local_timing;

    /* Of PLAN_STEP: a state becomes NaN if the square of its change times its INPUT_CONTROL
     * overflows. See control/leaps.c. */
    bool stops_at_leaps;
} plan;

typedef enum plan_id {
    PLAN_START,      /* the mask, and the initial values as old states */
    PLAN_CONSISTENT, /* checks the states, and solves the algebraic equations */
    PLAN_STEP,
    PLAN_RATES,   /* the rates of the old states as new states, to find one that is not finite */
    PLAN_COMPARE, /* MEASURE_VALUE and MEASURE_DIFFERENCE */
    PLAN_PATH,    /* MEASURE_JUMP and MEASURE_STRIDE */
    PLAN_SCREEN,  /* the same for a given step, whose PLAN_PATH has no kinks and no bumps */
    PLAN_PROBE,   /* the other measures of what a step's error estimate cannot see */
    PLAN_EXTRAPOLATE, /* improves two half steps, the new states, by a whole one, the old */
    PLAN_SATURATE,    /* sets new states to zero that have crossed it against a saturating rate */

    /* For STRIA_CELLS_IMEX_ADI, whose PLAN_STEP is that of IMEX2. */
    PLAN_DIFFUSION, /* MEASURE_DIFFUSION */
    PLAN_ADI_STEP,
    PLAN_COUNT
} plan_id;

typedef struct plan_request {
    stria_context *context;
    const stria_model *model;
    const stria_cells_options *options; /* with no defaults left */
    const bool *varies;                 /* by parameter */
    const bool *is_set;                 /* by state: it needs no initial value */
} plan_request;

/* After a failure the plan is empty, and the context has the message. */
stria_status make_plan(const plan_request *request, plan_id id, plan *made);

void plan_free(plan *p);

/* Whether the model takes a root, a power or a logarithm of anything that holds a state. */
bool may_need_positive_states(const stria_model *model);

/* The power of the step in a method's global error. */
int order_of(stria_cells_method method);

/* The error of two half steps, as a share of their difference from the whole one. */
static inline double error_share_of(stria_cells_method method)
{
    return 1.0 / ((1 << order_of(method)) - 1);
}

static inline double least_atol(stria_type type)
{
    return type == STRIA_FLOAT ? 1e4 * FLT_MIN : 1e4 * DBL_MIN;
}

/* The mask's index as INPUT_GIVEN. */
static inline int mask_field(const stria_model *model)
{
    return parameter_count(model);
}

static inline int other_field(const stria_model *model, int state)
{
    return mask_field(model) + 1 + state;
}

/* A pass's programs are numbered in the order in which they run. */
static inline int program_count(const cell_pass *p)
{
    return 2 * p->system_count + 1;
}

static inline const program *program_of(const cell_pass *p, int i)
{
    if (i == 2 * p->system_count)
        return &p->results;
    return i % 2 ? &p->systems[i / 2].equations : &p->systems[i / 2].setup;
}

static inline lane_use lane_use_of(const cell_pass *p, bool is_sparse)
{
    if (p->kind == PASS_EDGES)
        return is_sparse ? LANES_EDGES : LANES_DENSE;
    return p->kind == PASS_PAIRS ? LANES_PAIRS : LANES_CELLS;
}

int largest_system(const cell_pass *p);
int instruction_count(const cell_pass *p);

#endif
