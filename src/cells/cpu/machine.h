/* The accumulator machine of code.h. */
#ifndef STRIA_CELLS_CPU_MACHINE_H
#define STRIA_CELLS_CPU_MACHINE_H

#include "backend/cpu/scalar.h"
#include "cells/cpu/engine.h"

#define REGISTERS 8
#ifdef SCALAR_S
#define LANES (REGISTERS * VECTOR_BYTES / 4)
#else
#define LANES (REGISTERS * VECTOR_BYTES / 8)
#endif
_Static_assert(LANES <= WIDEST_TILE, "arrays have room for a tile");

#include "model/interpret.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared. */
#define EACH_REGISTER(k) _Pragma("GCC unroll 8") for (int k = 0; (k) < REGISTERS; (k)++)

typedef real simd __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
typedef real_bits simd_bits __attribute__((vector_size(VECTOR_BYTES)));

typedef struct machine {
    const cpu_code *code;
    real **table;
    ptrdiff_t cursor; /* the tile's place in the entries that move */
    simd poison;      /* NaN once a checked store may have had a NaN or an Inf, else 0 */
} machine;

static inline simd either(simd condition, simd yes, simd no)
{
    const simd_bits is_false = (simd_bits)(condition == 0);
    return (simd)((is_false & (simd_bits)no) | (~is_false & (simd_bits)yes));
}

/* NOLINTBEGIN(bugprone-branch-clone): it does not look inside a SIMD loop. */

/* x <- f(a, b), for the functions that the processor has or nearly so. False for any other. */
static inline bool apply_simple(opcode op, real *x, const real *a, const real *b)
{
    switch (op) {
    case OP_EQUAL:
        EACH_LANE (l)
            x[l] = a[l] == b[l] ? 1 : 0;
        return true;
    case OP_ABS:
        EACH_LANE (l)
            x[l] = absolute(a[l]);
        return true;
    case OP_MIN:
        EACH_LANE (l)
            x[l] = (a[l] < b[l]) | (a[l] != a[l]) ? a[l] : b[l];
        return true;
    case OP_MAX:
        EACH_LANE (l)
            x[l] = (a[l] > b[l]) | (a[l] != a[l]) ? a[l] : b[l];
        return true;
    case OP_SIGN:
        EACH_LANE (l)
            x[l] = absolute(a[l]) > 0 ? REAL_MATH(copysign)(1, a[l]) : a[l];
        return true;
    case OP_SQRT:
        EACH_LANE (l)
            x[l] = REAL_MATH(sqrt)(a[l]);
        return true;
    case OP_INVERSE_ROOT:
        EACH_LANE (l)
            x[l] = 1 / REAL_MATH(sqrt)(a[l]);
        return true;
    default:
        return interpret_logic(op, x, a, b, b);
    }
}

/* NOLINTEND(bugprone-branch-clone) */

static __attribute__((noinline)) void apply_function(opcode op, real *x, const real *b)
{
    if (apply_simple(op, x, x, b))
        return;

    const operation *f = operation_of(op);
    for (int l = 0; l < LANES; l++)
        x[l] = (real)(f->unary ? f->unary(x[l]) : f->binary(x[l], b[l]));
}

/* NOLINTBEGIN(readability-function-size): the accumulator stays in registers in one function. */
static void run_program(machine *m, int number)
{
    real *const *table = m->table;
    const int moving = m->code->moving;
    const ptrdiff_t cursor = m->cursor;
    simd x[REGISTERS] = {0};

    for (const order *o = m->code->orders + m->code->starts[number];; o++) {
        real *const first = table[o->first];
        simd *a = (simd *)(first + (o->first < moving ? cursor : 0));
        const simd *b = (const simd *)(table[o->second] + (o->second < moving ? cursor : 0));

        switch (o->kind) {
        case DO_LOAD:
            EACH_REGISTER (k)
                x[k] = a[k];
            break;
        case DO_LOAD_NUMBER:
            EACH_REGISTER (k)
                x[k] = *first - (simd){0};
            break;
        case DO_ADD:
            EACH_REGISTER (k)
                x[k] += a[k];
            break;
        case DO_SUBTRACT:
            EACH_REGISTER (k)
                x[k] -= a[k];
            break;
        case DO_SUBTRACT_FROM:
            EACH_REGISTER (k)
                x[k] = a[k] - x[k];
            break;
        case DO_MULTIPLY:
            EACH_REGISTER (k)
                x[k] *= a[k];
            break;
        case DO_DIVIDE:
            EACH_REGISTER (k)
                x[k] /= a[k];
            break;
        case DO_DIVIDE_INTO:
            EACH_REGISTER (k)
                x[k] = a[k] / x[k];
            break;
        case DO_SQUARE:
            EACH_REGISTER (k)
                x[k] *= x[k];
            break;
        case DO_ADD_NUMBER:
            EACH_REGISTER (k)
                x[k] += *first;
            break;
        case DO_FROM_NUMBER:
            EACH_REGISTER (k)
                x[k] = *first - x[k];
            break;
        case DO_SCALE:
            EACH_REGISTER (k)
                x[k] *= *first;
            break;
        case DO_SUM:
            EACH_REGISTER (k)
                x[k] = a[k] + b[k];
            break;
        case DO_DIFFERENCE:
            EACH_REGISTER (k)
                x[k] = a[k] - b[k];
            break;
        case DO_PRODUCT:
            EACH_REGISTER (k)
                x[k] = a[k] * b[k];
            break;
        case DO_SCALED:
            EACH_REGISTER (k)
                x[k] = *first * b[k];
            break;
        case DO_NUMBER_LESS:
            EACH_REGISTER (k)
                x[k] = *first - b[k];
            break;
        case DO_ADD_PRODUCT:
            EACH_REGISTER (k)
                x[k] += a[k] * b[k];
            break;
        case DO_SUBTRACT_PRODUCT:
            EACH_REGISTER (k)
                x[k] -= a[k] * b[k];
            break;
        case DO_ADD_SCALED:
            EACH_REGISTER (k)
                x[k] += *first * b[k];
            break;
        case DO_MULTIPLY_ADD:
            EACH_REGISTER (k)
                x[k] = x[k] * a[k] + b[k];
            break;
        case DO_SCALE_ADD:
            EACH_REGISTER (k)
                x[k] = x[k] * *first + b[k];
            break;
        case DO_SCALE_SUBTRACT:
            EACH_REGISTER (k)
                x[k] = x[k] * *first - b[k];
            break;
        case DO_SELECT:
            EACH_REGISTER (k)
                x[k] = either(x[k], a[k], b[k]);
            break;
        case DO_KEEP_IF:
            EACH_REGISTER (k)
                x[k] = either(a[k], x[k], b[k]);
            break;
        case DO_KEEP_UNLESS:
            EACH_REGISTER (k)
                x[k] = either(a[k], b[k], x[k]);
            break;
        case DO_FUNCTION: {
            _Alignas(VECTOR_BYTES) lanes spilled;

            EACH_REGISTER (k)
                ((simd *)spilled)[k] = x[k];
            apply_function(o->function, spilled, (const real *)a);
            EACH_REGISTER (k)
                x[k] = ((simd *)spilled)[k];
            break;
        }
        case DO_STORE_CHECKED:
            m->poison += 0 * (((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7])));
            __attribute__((fallthrough));
        case DO_STORE:
            EACH_REGISTER (k)
                a[k] = x[k];
            break;
        case DO_ACCUMULATE:
            EACH_REGISTER (k)
                a[k] += x[k];
            break;
        case DO_ACCUMULATE_IF:
            EACH_REGISTER (k)
                a[k] += either(b[k], x[k], (simd){0});
            break;
        case DO_STOP:
            return;
        default:
            __builtin_unreachable();
        }
    }
}
/* NOLINTEND(readability-function-size) */

#endif
