/* The expression graph. Equal expressions are one node, and a node comes after its operands. */
#ifndef STRIA_MODEL_GRAPH_H
#define STRIA_MODEL_GRAPH_H

#include "model/operations.h"

#include <stdbool.h>

enum { MOST_NODES = 1 << 21 };

typedef int node_id;

/* Every graph starts with these constants. */
enum { ZERO = 0, ONE = 1 };

/* The arrays that an expression can read. */
typedef enum input_kind { INPUT_TIME, INPUT_STATE, INPUT_PARAMETER, INPUT_KINDS } input_kind;

typedef struct input {
    input_kind kind;
    int index;
} input;

typedef struct node {
    opcode op;
    node_id operands[MOST_OPERANDS];
    input source;   /* of an OP_INPUT */
    double value;   /* of an OP_CONSTANT */
    unsigned reads; /* bit k: it depends on an input of kind k */
} node;

typedef enum graph_fault { GRAPH_WHOLE, GRAPH_TOO_LARGE, GRAPH_NO_MEMORY } graph_fault;

/* After a fault every new node is ZERO, so a builder checks only once, at its end. */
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

/* These fold constants and expand whole powers, but never reorder arithmetic or drop a NaN. */
node_id ternary(graph *g, opcode op, node_id a, node_id b, node_id c);
node_id binary(graph *g, opcode op, node_id a, node_id b);
node_id unary(graph *g, opcode op, node_id a);

static inline bool reads(const graph *g, node_id id, input_kind kind)
{
    return (g->nodes[id].reads >> kind & 1) != 0;
}

#endif
