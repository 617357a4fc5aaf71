#include "dynamics/model/interpret.h"

#include <stddef.h>

static void store_output(const frame *f, output target, double value)
{
    const ptrdiff_t width = target.kind == OUTPUT_MATRIX ? f->columns : 1;

    if (f->outputs[target.kind])
        f->outputs[target.kind][target.row * width + target.col] = value;
}

void interpret(const program *p, const frame *f)
{
    double *slots = f->slots;

    for (int i = 0; i < p->count; i++) {
        const instruction *next = &p->instructions[i];
        const int *from = next->operands;

        if (next->op == OP_CONSTANT)
            slots[next->slot] = next->value;
        else if (next->op == OP_INPUT)
            slots[next->slot] = f->inputs[next->source.kind][next->source.index];
        else if (next->op == OP_OUTPUT)
            store_output(f, next->target, slots[from[0]]);
        else
            slots[next->slot] = apply_with_tables(f->tables, next->op, slots[from[0]],
                                                  slots[from[1]], slots[from[2]]);
    }
}
