/* A long program, cut into pieces of PIECE_LENGTH operations that are compiled one by one. A value
 * that later pieces need is kept in memory: near, which is scarce, or far. */
#ifndef STRIA_DYNAMICS_ODE_PIECES_H
#define STRIA_DYNAMICS_ODE_PIECES_H

#include "dynamics/model/program.h"

/* An exponential is a long chain of operations, so up to this many are worked out abreast. */
enum { EXPONENTIALS = 4 };

/* The result of an instruction. */
typedef struct piece_value {
    int operands[MOST_OPERANDS]; /* the instructions that it reads */
    int piece, last_piece;       /* that make it, and that last read it */
    int recalls;                 /* how many later pieces read it */
    int place;                   /* where it is kept, if any does */
    int companions;              /* the next so many exponentials are independent of this one */
    bool is_near;
} piece_value;

typedef struct piece_plan {
    piece_value *values; /* by instruction */
    int *order;          /* the `count` instructions that are neither constants nor inputs */
    int count;
    int ports; /* the inputs and the outputs, which have places of their own from 0 on */
} piece_plan;

static inline bool is_port(const instruction *next)
{
    return next->op == OP_INPUT || next->op == OP_OUTPUT;
}

int count_ports(const program *p);

/* False if memory ran out; the plan must be freed even so. */
bool plan_pieces(const program *p, int near_places, piece_plan *plan);

void piece_plan_free(piece_plan *plan);

/* The most far places that a plan can have. */
int most_far_places(const program *p);

#endif
