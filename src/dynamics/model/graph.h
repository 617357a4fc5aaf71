/* The expression graph. Equal expressions are one node, and a node comes after its operands. */
#ifndef STRIA_DYNAMICS_MODEL_GRAPH_H
#define STRIA_DYNAMICS_MODEL_GRAPH_H

#include "dynamics/model/operations.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_NODES = 1 << 21 };

typedef int node_id;

/* Every graph starts with these constants. */
enum { ZERO = 0, ONE = 1 };

/* A grid with fewer axes has the last of these, and a network the last one. */
enum { AXES = 3, LAST_AXIS = AXES - 1, FARTHEST_NEIGHBOUR = 16 };

/* The arrays that an expression can read. */
typedef enum input_kind {
    INPUT_TIME,
    INPUT_STATE,
    INPUT_PARAMETER,

    /* Of a single system's programs; model.h tells of them. */
    INPUT_MODE,
    INPUT_CONTROL,
    INPUT_WIDE,
    INPUT_TABLE, /* has no value, but shows in the `reads` of a table's operations */

    /* Of coupled cells. */
    INPUT_STEP,
    INPUT_EXTENT,     /* by axis: the number of cells along it */
    INPUT_PLACE,      /* by axis: the cell's index along it */
    INPUT_COORDINATE, /* by axis */
    INPUT_SPACING,    /* by axis */
    INPUT_RANDOM,
    INPUT_WEIGHT,

    /* These have no value. Each names the operator of an OP_APPLY, and so shows in its `reads`. */
    INPUT_SHIFT,
    INPUT_LAPLACIAN,
    INPUT_SENDER,
    INPUT_EDGES,
    INPUT_PAIRS,
    INPUT_EXPLICIT,
    INPUT_NEXT,

    /* What src/dynamics/cells turns all those into; its plan.h tells of them. */
    INPUT_OLD,
    INPUT_NEW,
    INPUT_WORK,
    INPUT_GIVEN,
    INPUT_FIELD,
    INPUT_BEYOND,
    INPUT_NOISE,
    INPUT_UNIFORM,
    INPUT_LOCAL,
    INPUT_UNKNOWN,
    INPUT_SOLVED,
    INPUT_UNSTORED, /* another cell's value that is not yet in a field */
    INPUT_RECEIVED,
    INPUT_SENT,
    INPUT_KINDS
} input_kind;

/* A set of kinds is a sum of KIND()s. */
typedef uint64_t kind_set;
#define KIND(name) ((kind_set)1 << INPUT_##name)
static_assert(INPUT_KINDS <= 64, "each kind has a bit in a kind_set");

/* What makes a value depend on other cells. */
#define COUPLING_KINDS (KIND(SHIFT) | KIND(LAPLACIAN) | KIND(EDGES) | KIND(PAIRS))

typedef struct offset {
    short along[AXES];
} offset;

typedef struct input {
    input_kind kind;
    int index;
    struct offset offset; /* of the cell that it is read in */
} input;

typedef struct node {
    opcode op;
    node_id operands[MOST_OPERANDS];
    input source;   /* of an OP_INPUT */
    double value;   /* of an OP_CONSTANT */
    kind_set reads; /* the kinds of input that it depends on */
} node;

typedef enum graph_fault { GRAPH_WHOLE, GRAPH_TOO_LARGE, GRAPH_NO_MEMORY } graph_fault;

/* After a fault every new node is ZERO, so a builder checks only once, at its end. Asking for any
 * node may move `nodes`: hold no pointer into it across that, as nodes[input_node(...)] does. */
typedef struct graph {
    node *nodes;
    int count;
    node_id *buckets; /* an open hash table of the nodes; -1 is empty */
    int bucket_count;
    graph_fault fault;
} graph;

bool graph_start(graph *g);
void graph_free(graph *g);

node_id constant_node(graph *g, double value);
node_id input_node(graph *g, input source);

/* The input of the cell itself. */
node_id own_input(graph *g, input_kind kind, int index);

bool same_input(input a, input b);

/* Sets needed[id], which has room for the nodes up to `root`, for it and for all that it is made
 * of.
 */
void mark_needed(const graph *g, node_id root, bool *needed);

/* The same for all of the first `count` nodes that are `needed` already. */
void mark_operands(const graph *g, int count, bool *needed);

/* Whether the node is affine in those of its operands that read these kinds of input. */
bool is_affine_operation(const graph *g, kind_set kinds, node_id id);

/* Whether it is one state, times or over values that hold none. */
bool is_scaled_state(const graph *g, node_id id);

/* These fold constants and expand whole powers, but never reorder arithmetic or drop a NaN. */
node_id ternary(graph *g, opcode op, node_id a, node_id b, node_id c);
node_id binary(graph *g, opcode op, node_id a, node_id b);
node_id unary(graph *g, opcode op, node_id a);

/* p && q, for a q that is 0 or 1. */
static inline node_id both(graph *g, node_id p, node_id q)
{
    return ternary(g, OP_SELECT, p, q, ZERO);
}

static inline bool reads(const graph *g, node_id id, input_kind kind)
{
    return (g->nodes[id].reads >> kind & 1) != 0;
}

#endif
