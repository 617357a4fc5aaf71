/* Runs a program for several systems at once, which shares the cost of decoding it.
 *
 * Whoever includes this has defined the type `real`, and LANES, the number of systems. */
#ifndef STRIA_DYNAMICS_MODEL_INTERPRET_H
#define STRIA_DYNAMICS_MODEL_INTERPRET_H

#include "dynamics/model/program.h"

#include <math.h>
#include <string.h>

/* One value for each system. */
typedef real lanes[LANES];

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared. */
#if LANES > 1
#define EACH_LANE(l) _Pragma("omp simd") for (int l = 0; (l) < LANES; (l)++)
#else
#define EACH_LANE(l) for (int l = 0; (l) < 1; (l)++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct frame {
    lanes *inputs[INPUT_EXTENT + 1];
    lanes *outputs[OUTPUT_KINDS]; /* one that is NULL is not wanted */
    int columns;                  /* of the matrix, which is row-major */
    lanes *slots;
    const double *tables;
    const bool *needed; /* by lane, or NULL for all: the others are spared the dear operations */
} frame;

/* NOLINTBEGIN(bugprone-branch-clone): it does not look inside a SIMD loop. */

/* Arithmetic that the processor has. False for any other operation. */
static inline bool interpret_arithmetic(opcode op, real *x, const real *a, const real *b)
{
    switch (op) {
    case OP_ADD:
        EACH_LANE (l)
            x[l] = a[l] + b[l];
        return true;
    case OP_SUBTRACT:
        EACH_LANE (l)
            x[l] = a[l] - b[l];
        return true;
    case OP_MULTIPLY:
        EACH_LANE (l)
            x[l] = a[l] * b[l];
        return true;
    case OP_DIVIDE:
        EACH_LANE (l)
            x[l] = a[l] / b[l];
        return true;
    case OP_NEGATE:
        EACH_LANE (l)
            x[l] = -a[l];
        return true;
    default:
        return false;
    }
}

static inline bool interpret_logic(opcode op, real *x, const real *a, const real *b, const real *c)
{
    switch (op) {
    case OP_LESS:
        EACH_LANE (l)
            x[l] = (real)(a[l] < b[l]);
        return true;
    case OP_AT_MOST:
        EACH_LANE (l)
            x[l] = (real)(a[l] <= b[l]);
        return true;
    case OP_SELECT:
        EACH_LANE (l)
            x[l] = a[l] != 0 ? b[l] : c[l];
        return true;
    case OP_IF_FINITE:
        EACH_LANE (l)
            x[l] = a[l] * 0 == 0 ? a[l] : 0;
        return true;
    default:
        return false;
    }
}

/* What switches and their bounds are made of. */
static inline bool interpret_order(opcode op, real *x, const real *a, const real *b)
{
    switch (op) {
    case OP_EQUAL:
        EACH_LANE (l)
            x[l] = (real)(a[l] == b[l]);
        return true;
    case OP_LOWER:
        EACH_LANE (l)
            x[l] = (a[l] < b[l]) | isnan(b[l]) ? a[l] : b[l];
        return true;
    case OP_UPPER:
        EACH_LANE (l)
            x[l] = (a[l] > b[l]) | isnan(b[l]) ? a[l] : b[l];
        return true;
    default:
        return false;
    }
}

/* NOLINTEND(bugprone-branch-clone) */

static __attribute__((noinline, unused)) void
interpret_function(const frame *f, opcode op, real *x, const real *a, const real *b, const real *c)
{
    double (*const function)(double) = operation_of(op)->unary;

    for (int l = 0; l < LANES; l++) {
        if (f->needed && !f->needed[l])
            x[l] = 1;
        else if (function)
            x[l] = (real)function(a[l]);
        else
            x[l] = (real)apply_with_tables(f->tables, op, a[l], b[l], c[l]);
    }
}

static inline void store_output(const frame *f, output target, const real *value)
{
    const ptrdiff_t width = target.kind == OUTPUT_MATRIX ? f->columns : 1;

    if (f->outputs[target.kind])
        memcpy(f->outputs[target.kind][target.row * width + target.col], value, sizeof(lanes));
}

static inline void interpret(const program *p, const frame *f)
{
    lanes *const slots = f->slots;
    const instruction *const end = p->count ? p->instructions + p->count : p->instructions;

    for (const instruction *next = p->instructions; next != end; next++) {
        const opcode op = next->op;
        real *x = slots[next->slot];
        const real *a = slots[next->operands[0]];

        if (op == OP_CONSTANT) {
            const real value = (real)next->value;
            EACH_LANE (l)
                x[l] = value;
        } else if (op == OP_INPUT) {
            memcpy(x, f->inputs[next->source.kind][next->source.index], sizeof(lanes));
        } else if (op == OP_OUTPUT) {
            store_output(f, next->target, a);
        } else if (!interpret_arithmetic(op, x, a, slots[next->operands[1]])) {
            const real *b = slots[next->operands[1]];
            const real *c = slots[next->operands[2]];

            if (!interpret_logic(op, x, a, b, c) && !interpret_order(op, x, a, b))
                interpret_function(f, op, x, a, b, c);
        }
    }
}

#endif
