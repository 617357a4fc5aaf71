/* A program: the part of a graph that some outputs need, as straight-line code over a few slots.
 * interpret.h runs it, bytecode.h readies it for the CPU's ODE steppers, and emit.h writes it as
 * source text. */
#ifndef STRIA_DYNAMICS_MODEL_PROGRAM_H
#define STRIA_DYNAMICS_MODEL_PROGRAM_H

#include "dynamics/model/graph.h"

/* The arrays that a program can write: a vector, a matrix whose other entries it leaves, and values
 * that a later program reads as INPUT_LOCAL. */
typedef enum output_kind { OUTPUT_VECTOR, OUTPUT_MATRIX, OUTPUT_LOCAL, OUTPUT_KINDS } output_kind;

typedef struct output {
    node_id value;
    output_kind kind;
    int row, col;
} output;

/* An instruction's slot is none of those that it reads. */
typedef struct instruction {
    opcode op;
    int slot, operands[MOST_OPERANDS];
    union {
        double value;  /* OP_CONSTANT */
        input source;  /* OP_INPUT */
        output target; /* OP_OUTPUT */
    };
} instruction;

/* All zeros is the program that does nothing. */
typedef struct program {
    instruction *instructions;
    int count, slots;
} program;

/* False if memory ran out. It reorders `outputs`. */
bool build_program(const graph *g, output *outputs, int count, program *built);

/* The same, but a node whose entry in `known` is not ZERO is read as that node, an input. */
bool build_program_from(const graph *g, const node_id *known, output *outputs, int count,
                        program *built);

void program_free(program *p);

#endif
