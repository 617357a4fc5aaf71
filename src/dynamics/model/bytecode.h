/* A program as the CPU's ODE steppers run it. Inputs, outputs and temporaries are all registers of
 * one array, and instructions of one kind stand together in batches, so that decoding costs one
 * jump for a batch. Each value is rounded just as in the program. */
#ifndef STRIA_DYNAMICS_MODEL_BYTECODE_H
#define STRIA_DYNAMICS_MODEL_BYTECODE_H

#include "dynamics/model/program.h"

/* The kinds of instruction that are no opcode. u is a number. */
enum {
    CODE_COPY = OP_OUTPUT,
    CODE_SCALE = OP_COUNT, /* a u */
    CODE_ADD_NUMBER,       /* a + u */
    CODE_FROM_NUMBER,      /* u - a */
    CODE_SCALE_ADD,        /* a u + b */
    CODE_PRODUCT_ADD,      /* a b + c */
    CODE_PRODUCT_FROM      /* c - a b */
};

/* The register x is none of the operands a, b and c. */
typedef struct register_instruction {
    int x, a, b, c;
    double u;
} register_instruction;

/* In one of OP_EXP, no instruction needs the result of another. */
typedef struct instruction_batch {
    int kind, count;
} instruction_batch;

/* The first register of each array. The entries of the matrix come last, in no fixed order. */
typedef struct register_map {
    int inputs[INPUT_WIDE + 1];
    int vector, matrix;
} register_map;

typedef struct matrix_position {
    int row, col;
} matrix_position;

/* All zeros is the code that does nothing. */
typedef struct bytecode {
    register_instruction *instructions;
    instruction_batch *batches;
    matrix_position *entries; /* what the registers from map.matrix on are given */
    int batch_count, entry_count, registers;
} bytecode;

/* False if memory ran out; the code must be freed even so. */
bool assemble_bytecode(const program *p, const register_map *map, bytecode *code);

void bytecode_free(bytecode *code);

#endif
