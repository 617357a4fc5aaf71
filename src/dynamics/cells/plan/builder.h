/* Making a plan. Values are nodes of one graph, whose inputs are fields and the like. After a fault
 * every new value is ZERO, so a method checks only once, at its end. */
#ifndef STRIA_DYNAMICS_CELLS_PLAN_BUILDER_H
#define STRIA_DYNAMICS_CELLS_PLAN_BUILDER_H

#include "dynamics/cells/plan.h"

enum { NO_NODE = -1 };

#define UNIFORM_KINDS (KIND(TIME) | KIND(PARAMETER) | KIND(STEP) | KIND(EXTENT) | KIND(CONTROL))
#define FIELD_KINDS (KIND(OLD) | KIND(NEW) | KIND(WORK) | KIND(GIVEN))

/* A value that a pass is to store. */
typedef struct field_store {
    node_id value;
    input field;
    node_id outside; /* what cells outside the mask store instead */
    result_label label;
} field_store;

typedef struct store_list {
    field_store *items;
    int count;
    int done; /* passes have been made for so many */
} store_list;

/* A system that the next pass solves. Its unknown i is INPUT_UNKNOWN of index first + i while it is
 * being solved, and INPUT_SOLVED afterwards. */
typedef struct open_system {
    int size, first;
    bool is_linear;
    node_id *guesses; /* then the residuals, then the Jacobian by rows */
} open_system;

typedef struct plan_builder {
    plan_request request;
    const equations *text;
    int states;
    graph graph;
    plan *plan;
    stria_status status;
    void **scratch;
    int scratch_count;

    int *equation_of; /* by state: the one that holds the equation that determines it */
    open_system *systems;
    int system_count, unknown_count;
    store_list ends;    /* values that sums read at the ends of their pairs */
    store_list sums[2]; /* the terms of sums over edges, and over all pairs */
    node_id farthest;   /* the size of a cell's largest coordinate in those sums, or ZERO */
    struct stencil_traits *traits; /* by expression, if some state has a fixed boundary value */
    int dither_count;
    bool defers_sums; /* see paths.c */
} plan_builder;

/* ---- builder.c ---- */

void refuse(plan_builder *b, stria_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool is_valid(const plan_builder *b)
{
    return b->status == STRIA_OK && !b->graph.fault;
}

/* Zeros that the caller frees, and zeros that last as long as the builder. NULL after a fault. */
void *new_zeros(plan_builder *b, size_t count, size_t size);
void *lasting_zeros(plan_builder *b, size_t count, size_t size);

/* grown_by_one(), for which no room is a fault. */
void *grow_list(plan_builder *b, void *items, int count, size_t size);

static inline kind_set kinds_in(const plan_builder *b, node_id id)
{
    return b->graph.nodes[id].reads;
}

static inline bool is_uniform(const plan_builder *b, node_id id)
{
    return !(kinds_in(b, id) & ~UNIFORM_KINDS);
}

static inline bool is_algebraic_state(const plan_builder *b, int state)
{
    return b->request.model->symbols[STRIA_SYMBOL_STATE][state].algebraic;
}

static inline const char *name_of_state(const plan_builder *b, int state)
{
    return b->request.model->symbols[STRIA_SYMBOL_STATE][state].name;
}

/* Whether a value is the cell's own in some field. */
bool is_field(const plan_builder *b, node_id id);

input new_work_field(plan_builder *b);

input mask_input(const plan_builder *b);

/* The mask's field, or ONE if there is none. */
node_id mask_of(plan_builder *b);

/* As ternary(), but factors that hold the step or a spacing are gathered into one uniform value. */
node_id combine(plan_builder *b, opcode op, node_id x, node_id y, node_id z);

/* In these a ZERO is an absent term. */
node_id plus(plan_builder *b, node_id x, node_id y);
node_id minus(plan_builder *b, node_id x, node_id y);
node_id times(plan_builder *b, node_id x, node_id y);

/* In float, an increment below half a rounding of its state would be lost, step after step. So such
 * sums are rounded up or down in proportion to what they lose, by a weight that varies with the
 * count of steps. That needs no memory, and a restart repeats it. Each sum in a chain must have a
 * new weight. In double the weight is ZERO, and the sum a plain one. */
node_id new_dither(plan_builder *b);
node_id incremented(plan_builder *b, node_id state, node_id increment, node_id dither);

/* What stands for a node, or NO_NODE if it is to be made anew of its operands. */
typedef node_id replace_fn(plan_builder *b, node_id id, const void *data);
node_id rewrite(plan_builder *b, node_id root, replace_fn *replace, const void *data);

/* Sets held[i] for each input of this kind and of index i < count that `root` holds. */
void find_inputs(plan_builder *b, const graph *g, node_id root, input_kind kind, bool *held,
                 int count);

/* ---- lower.c and split.c: from the model's expressions to values ---- */

/* The states at some time. Its values must not change once it is in use. */
typedef struct method_stage {
    node_id time;
    const node_id *values;
    struct method_stage *next; /* what next() reads */
    struct site *sites;
} method_stage;

typedef enum rate_part {
    PART_WHOLE,
    PART_LOCAL,
    PART_COUPLED,
    PART_SOURCE,     /* the local terms that hold no state */
    PART_FORCED,     /* the terms that may hold t, if only through a boundary condition */
    PART_DIFFUSIVITY /* the factor of the state's own Laplacian */
} rate_part;

node_id lower(plan_builder *b, method_stage *at, node_id expression);
node_id lower_rate(plan_builder *b, method_stage *at, int state, rate_part part);

/* A state's second difference along an axis, over the square of the spacing. */
node_id curvature_of(plan_builder *b, method_stage *at, int state, int axis);

/* Whether a node of the text is a root or a power of one state, in a run with adaptive steps. */
bool is_root_of_state(const plan_builder *b, const node *n);

node_id beyond(plan_builder *b, int axis, int distance);
node_id spacing_of(plan_builder *b, method_stage *s, int axis);

/* ---- fluxes.c ---- */

/* Fills `traits`. */
void find_stencil_traits(plan_builder *b);

/* Whether an expression is a flux that is not linear in states with fixed boundary values, and may
 * read one of them beyond a boundary. `is_shifted`: it is evaluated in another cell. */
bool is_nonlinear_flux(const plan_builder *b, node_id expression, bool is_shifted);

/* ---- distances.c ---- */

/* Notes the coordinates in a term whose ends are fields, for guard_distances(). */
void note_coordinates(plan_builder *b, node_id term);

/* Adds a pass that stops a step in which float would lose a force, if this one can. */
void guard_distances(plan_builder *b);

/* ---- sums.c ---- */

/* `value` as the sender has it. */
node_id sent(plan_builder *b, node_id value);

/* The sum of a term over PASS_EDGES or PASS_PAIRS. */
node_id sum_over(plan_builder *b, pass_kind kind, node_id term);

/* The same, never deferred, and with no guard on its distances. */
node_id unguarded_sum(plan_builder *b, pass_kind kind, node_id term);

/* Makes the passes for the sums that have none. */
void finish_sums(plan_builder *b);

/* ---- systems.c ---- */

/* The equation of a state, whose value is its INPUT_UNKNOWN. */
typedef struct implicit_equation {
    node_id residual; /* NO_NODE: the state has its value already */
    node_id formula;  /* the value, if this does not hold it; or NO_NODE */
    node_id guess;
    node_id dither; /* if the residual is the value less an increment of the state; or ZERO */
} implicit_equation;

/* Sets the values of the states that have equations. */
void solve_equations(plan_builder *b, const implicit_equation *all, node_id *values);

/* The derivative by that INPUT_UNKNOWN. At a pole the rates count as flat: see model/poles.c. */
node_id slope_of(plan_builder *b, node_id root, int unknown, node_id if_flat);

/* `root`, with each INPUT_UNKNOWN replaced by its entry of `values`. */
node_id with_values(plan_builder *b, node_id root, const node_id *values);

/* ---- passes.c ---- */

/* Adds a pass with the kind, the axis and the checking of `outline`. One that is checked, but for a
 * guard, solves the open systems. */
void add_pass(plan_builder *b, cell_pass outline, const field_store *stores, int count);

/* Adds the pass that solves for `right_side` with the three bands. */
void add_line_pass(plan_builder *b, int axis, bool shared, const field_store bands[3],
                   input right_side);

/* Lets work fields that are not in use at the same time share their memory. */
void share_work_fields(plan_builder *b);

/* ---- structure.c ---- */

/* Fills `equation_of`. */
void match_equations(plan_builder *b);

/* Tells a symplectic method's momenta from its positions. */
void find_momenta(plan_builder *b, bool *is_momentum);

/* Refuses a model whose expressions are too deep to be walked by recursion. */
void check_depth(plan_builder *b);

#endif
