/* Runs bytecode on registers that hold a number for each lane. */
#ifndef STRIA_DYNAMICS_ODE_CPU_MACHINE_H
#define STRIA_DYNAMICS_ODE_CPU_MACHINE_H

#include "dynamics/common/cpu/lanes.h"
#include "dynamics/model/bytecode.h"
#include "dynamics/ode/shared/exponential.h"

/* A register is so many of the processor's vectors. */
#if LANES > 1
typedef real simd __attribute__((vector_size(VECTOR_BYTES), may_alias));
#else
typedef real simd;
#endif
enum { VECTORS = LANES * sizeof(real) / sizeof(simd) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared. */
#define EACH_VECTOR(k) _Pragma("GCC unroll 8") for (int k = 0; (k) < VECTORS; (k)++)

/* What bytecode runs on. */
typedef struct register_file {
    lanes *registers;
    const double *tables;
    const bool *needed; /* by lane: the others are spared the dear functions */
} register_file;

static inline void copy_register(const real *from, real *to)
{
    EACH_VECTOR (k)
        ((simd *)to)[k] = ((const simd *)from)[k];
}

static inline __attribute__((always_inline)) void
execute(int kind, const register_instruction *next, lanes *registers)
{
    simd *x = (simd *)registers[next->x];
    const simd *a = (const simd *)registers[next->a];
    const simd *b = (const simd *)registers[next->b];
    const simd *c = (const simd *)registers[next->c];
    const real u = (real)next->u;

    EACH_VECTOR (k) {
        switch (kind) {
        case OP_CONSTANT:
            x[k] = u - (simd){0};
            break;
        case OP_ADD:
            x[k] = a[k] + b[k];
            break;
        case OP_SUBTRACT:
            x[k] = a[k] - b[k];
            break;
        case OP_MULTIPLY:
            x[k] = a[k] * b[k];
            break;
        case OP_DIVIDE:
            x[k] = a[k] / b[k];
            break;
        case OP_NEGATE:
            x[k] = -a[k];
            break;
        case CODE_SCALE:
            x[k] = a[k] * u;
            break;
        case CODE_ADD_NUMBER:
            x[k] = a[k] + u;
            break;
        case CODE_FROM_NUMBER:
            x[k] = u - a[k];
            break;
        case CODE_SCALE_ADD:
            x[k] = a[k] * u + b[k];
            break;
        case CODE_PRODUCT_ADD:
            x[k] = a[k] * b[k] + c[k];
            break;
        case CODE_PRODUCT_FROM:
            x[k] = c[k] - a[k] * b[k];
            break;
        default:
            x[k] = a[k];
        }
    }
}

/* Each call has a constant `kind`, and so becomes a loop of its own. */
static inline __attribute__((always_inline)) void
execute_all(int kind, const register_instruction *next, int count, lanes *registers)
{
    do
        execute(kind, next++, registers);
    while (--count);
}

/* Several instructions are done together, which fills the vectors even with one lane. */
static __attribute__((noinline)) void execute_exponentials(const register_instruction *next,
                                                           int count, lanes *registers)
{
    enum { GROUP = (64 + LANES - 1) / LANES };
    double values[GROUP * LANES];
    double workspace[GROUP * LANES];

    for (int size = 0; count > 0; count -= size, next += size) {
        size = count < GROUP ? count : GROUP;

        for (int i = 0; i < size; i++) {
            const real *a = registers[next[i].a];

            EACH_LANE (l)
                values[i * LANES + l] = a[l];
        }
        exponentiate(values, workspace, size * LANES);
        for (int i = 0; i < size; i++) {
            real *x = registers[next[i].x];

            EACH_LANE (l)
                x[l] = (real)values[i * LANES + l];
        }
    }
}

/* The library's hypot is several times slower, and is needed only where a square leaves the range.
 */
static inline void find_hypotenuse(real *x, const real *a, const real *b)
{
    double squares[LANES];

    EACH_LANE (l) {
        squares[l] = (double)a[l] * a[l] + (double)b[l] * b[l];
        x[l] = (real)sqrt(squares[l]);
    }
    for (int l = 0; l < LANES; l++)
        if (!(squares[l] > DBL_MIN / DBL_EPSILON && squares[l] <= DBL_MAX))
            x[l] = (real)hypot(a[l], b[l]);
}

static inline void call_function(opcode op, const register_instruction *next,
                                 const register_file *f)
{
    const operation *function = operation_of(op);
    real *x = f->registers[next->x];
    const real *a = f->registers[next->a];
    const real *b = f->registers[next->b];
    const real *c = f->registers[next->c];

    for (int l = 0; l < LANES; l++) {
        if (!f->needed[l])
            x[l] = 1;
        else if (function->unary)
            x[l] = (real)function->unary(a[l]);
        else if (function->binary)
            x[l] = (real)function->binary(a[l], b[l]);
        else
            x[l] = (real)apply_with_tables(f->tables, op, a[l], b[l], c[l]);
    }
}

static __attribute__((noinline)) void execute_functions(opcode op, const register_instruction *next,
                                                        int count, const register_file *f)
{
    lanes *r = f->registers;

    for (const register_instruction *end = next + count; next < end; next++) {
        if (op == OP_HYPOT)
            find_hypotenuse(r[next->x], r[next->a], r[next->b]);
        else if (!apply_simple(op, r[next->x], r[next->a], r[next->b], r[next->c]))
            call_function(op, next, f);
    }
}

static void run_bytecode(const bytecode *code, const register_file *f)
{
    const register_instruction *next = code->instructions;
    lanes *registers = f->registers;

    for (int i = 0; i < code->batch_count; i++) {
        const instruction_batch b = code->batches[i];

        switch (b.kind) {
        case OP_CONSTANT:
            execute_all(OP_CONSTANT, next, b.count, registers);
            break;
        case CODE_COPY:
            execute_all(CODE_COPY, next, b.count, registers);
            break;
        case OP_ADD:
            execute_all(OP_ADD, next, b.count, registers);
            break;
        case OP_SUBTRACT:
            execute_all(OP_SUBTRACT, next, b.count, registers);
            break;
        case OP_MULTIPLY:
            execute_all(OP_MULTIPLY, next, b.count, registers);
            break;
        case OP_DIVIDE:
            execute_all(OP_DIVIDE, next, b.count, registers);
            break;
        case OP_NEGATE:
            execute_all(OP_NEGATE, next, b.count, registers);
            break;
        case CODE_SCALE:
            execute_all(CODE_SCALE, next, b.count, registers);
            break;
        case CODE_ADD_NUMBER:
            execute_all(CODE_ADD_NUMBER, next, b.count, registers);
            break;
        case CODE_FROM_NUMBER:
            execute_all(CODE_FROM_NUMBER, next, b.count, registers);
            break;
        case CODE_SCALE_ADD:
            execute_all(CODE_SCALE_ADD, next, b.count, registers);
            break;
        case CODE_PRODUCT_ADD:
            execute_all(CODE_PRODUCT_ADD, next, b.count, registers);
            break;
        case CODE_PRODUCT_FROM:
            execute_all(CODE_PRODUCT_FROM, next, b.count, registers);
            break;
        case OP_EXP:
            execute_exponentials(next, b.count, registers);
            break;
        default:
            execute_functions((opcode)b.kind, next, b.count, f);
        }
        next += b.count;
    }
}

#endif
