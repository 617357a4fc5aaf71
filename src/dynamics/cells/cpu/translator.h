/* The inside of translate(). After memory has run out it goes on, harmlessly, to its end. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_TRANSLATOR_H
#define STRIA_DYNAMICS_CELLS_CPU_TRANSLATOR_H

#include "dynamics/cells/cpu/code.h"

enum { NOWHERE = -1 };

/* What an instruction makes. */
typedef struct value {
    const instruction *made_by;
    struct value *operands[MOST_OPERANDS];
    int operand_count, uses, depth;
    int entry;       /* the tile that holds it, or NOWHERE */
    int used_beyond; /* the ends of the last axis, as bits, at which its value may matter */
    bool in_slot;    /* which is free after the last use */
} value;

typedef struct translator {
    const cell_pass *pass;
    cpu_code *code;
    int matrix_size;
    bool is_last;      /* the program is that of the pass's results */
    const value *held; /* in the accumulator */
    int *spare, spare_count;
    bool is_euler_step; /* the outputs are rates */
    bool streams, no_memory;
} translator;

/* ---- table.c: the entries of the code's table ---- */

int entry_for(translator *t, table_entry wanted);
int tile_entry(translator *t, int tile);
int result_entry(translator *t, int result);
int read_entry(translator *t, input source);

/* The Euler step of a state by the rate in the accumulator, with its four entries. */
tile_instruction euler_step_of(translator *t, int state);

/* Whether an instruction's value is the same in every lane. */
bool is_number(const translator *t, const instruction *i);

/* Of such an instruction, times `sign`. */
int number_entry(translator *t, const instruction *i, entry_kind kind, double sign);

/* ---- instructions.c ---- */

/* Adds an instruction, or makes one of it and the last. */
void emit_instruction(translator *t, tile_instruction next);

static inline void emit(translator *t, instruction_kind kind, int first, int second)
{
    emit_instruction(t, (tile_instruction){kind, first, second, 0, 0});
}

void emit_prefetches(translator *t);

/* ---- trees.c ---- */

/* Emits the instructions of a program's values, which are linked to their operands. */
void translate_values(translator *t, value *values, int count);

#endif
