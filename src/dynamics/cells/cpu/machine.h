/* The accumulator machine of code.h. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_MACHINE_H
#define STRIA_DYNAMICS_CELLS_CPU_MACHINE_H

#include "dynamics/cells/cpu/tile.h"
#include "dynamics/common/cpu/arena.h"

typedef struct machine {
    /* NaN once a checked store may have had a NaN or an Inf, else 0. */
    _Alignas(VECTOR_BYTES) simd poison;
    const cpu_code *code;
    real **table;
    real **other_table; /* if there is one, the two take turns, and neither moves */
} machine;

/* What an entry that moves may point to. */
typedef real strip[STRIP + LANES];

/* A condition that is known by its address, as of a wall that a strip does not meet. */
static const _Alignas(VECTOR_BYTES) strip all_false = {0};

/* Moves the entries that hold many tiles on by so many lanes. */
static inline void move_on(real **table, int moving, ptrdiff_t count)
{
    for (int i = 0; i < moving; i++)
        table[i] += count;
}

/* Each instruction ends in a jump of its own to the next, which takes a third of the instructions
 * of a switch in a loop. That needs the addresses of labels, which GCC and Clang both have. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a statement. */
#define NEXT_INSTRUCTION goto *labels[(++o)->kind]
#define FIRST ((simd *)table[o->first])
#define SECOND ((const simd *)table[o->second])
#define THIRD ((simd *)table[o->third])
#define FOURTH ((simd *)table[o->fourth])
#define NUMBER (*table[o->first])
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"

/* Runs a program on so many tiles, and leaves the table at the last. The accumulator stays in
 * registers only within one function. */
static void run_program(machine *m, int number, int tiles)
{
    static const void *const labels[] = {[DO_LOAD] = &&do_load,
                                         [DO_LOAD_NUMBER] = &&do_load_number,
                                         [DO_ADD] = &&do_add,
                                         [DO_SUBTRACT] = &&do_subtract,
                                         [DO_SUBTRACT_FROM] = &&do_subtract_from,
                                         [DO_MULTIPLY] = &&do_multiply,
                                         [DO_DIVIDE] = &&do_divide,
                                         [DO_DIVIDE_INTO] = &&do_divide_into,
                                         [DO_SQUARE] = &&do_square,
                                         [DO_CUBE] = &&do_cube,
                                         [DO_INVERSE_ROOT] = &&do_inverse_root,
                                         [DO_ADD_NUMBER] = &&do_add_number,
                                         [DO_FROM_NUMBER] = &&do_from_number,
                                         [DO_SCALE] = &&do_scale,
                                         [DO_SUM] = &&do_sum,
                                         [DO_DIFFERENCE] = &&do_difference,
                                         [DO_PRODUCT] = &&do_product,
                                         [DO_SCALED] = &&do_scaled,
                                         [DO_NUMBER_LESS] = &&do_number_less,
                                         [DO_NUMBER_PLUS] = &&do_number_plus,
                                         [DO_PLUS_PRODUCT] = &&do_plus_product,
                                         [DO_LESS_PRODUCT] = &&do_less_product,
                                         [DO_GROWTH_STEP] = &&do_growth_step,
                                         [DO_ADD_PRODUCT] = &&do_add_product,
                                         [DO_SUBTRACT_PRODUCT] = &&do_subtract_product,
                                         [DO_ADD_SCALED] = &&do_add_scaled,
                                         [DO_MULTIPLY_ADD] = &&do_multiply_add,
                                         [DO_SCALE_ADD] = &&do_scale_add,
                                         [DO_SCALE_SUBTRACT] = &&do_scale_subtract,
                                         [DO_SCALED_SUM] = &&do_scaled_sum,
                                         [DO_SCALED_DIFFERENCE] = &&do_scaled_difference,
                                         [DO_ADD_SCALED_DIFFERENCE] = &&do_add_scaled_difference,
                                         [DO_UPDATE] = &&do_update,
                                         [DO_SCALED_REST] = &&do_scaled_rest,
                                         [DO_SCALED_REST_ADD] = &&do_scaled_rest_add,
                                         [DO_ADD_SQUARED_GAP] = &&do_add_squared_gap,
                                         [DO_ACCUMULATE_GAP] = &&do_accumulate_gap,
                                         [DO_ADD_UNBIASED] = &&do_add_unbiased,
                                         [DO_SELECT] = &&do_select,
                                         [DO_KEEP_IF] = &&do_keep_if,
                                         [DO_KEEP_UNLESS] = &&do_keep_unless,
                                         [DO_FUNCTION] = &&do_function,
                                         [DO_STORE_CHECKED] = &&do_store_checked,
                                         [DO_STORE] = &&do_store,
                                         [DO_ACCUMULATE] = &&do_accumulate,
                                         [DO_ACCUMULATE_PRODUCT] = &&do_accumulate_product,
                                         [DO_ACCUMULATE_IF] = &&do_accumulate_if,
                                         [DO_EULER_STEP] = &&do_euler_step,
                                         [DO_PREFETCH] = &&do_prefetch,
                                         [DO_STREAM_CHECKED] = &&do_stream_checked,
                                         [DO_STORE_AND_STREAM] = &&do_store_and_stream,
                                         [DO_STOP] = &&do_stop};
    real **table = m->table;
    const tile_instruction *start = m->code->instructions + m->code->starts[number];
    const tile_instruction *o = start;
    simd x[REGISTERS] = {0};
    _Alignas(VECTOR_BYTES) lanes spilled;
    simd *a = NULL;
    const simd *b = NULL;
    simd *c = NULL;
    simd *lost = NULL;
    real u = 0;

    goto *labels[o->kind];
do_load:
    a = FIRST;
    EACH_REGISTER (k)
        x[k] = a[k];
    NEXT_INSTRUCTION;
do_load_number:
    u = NUMBER;
    EACH_REGISTER (k)
        x[k] = u - (simd){0};
    NEXT_INSTRUCTION;
do_add:
    a = FIRST;
    EACH_REGISTER (k)
        x[k] += a[k];
    NEXT_INSTRUCTION;
do_subtract:
    a = FIRST;
    EACH_REGISTER (k)
        x[k] -= a[k];
    NEXT_INSTRUCTION;
do_subtract_from:
    a = FIRST;
    EACH_REGISTER (k)
        x[k] = a[k] - x[k];
    NEXT_INSTRUCTION;
do_multiply:
    a = FIRST;
    EACH_REGISTER (k)
        x[k] *= a[k];
    NEXT_INSTRUCTION;
do_divide:
    a = FIRST;
    EACH_REGISTER (k)
        x[k] /= a[k];
    NEXT_INSTRUCTION;
do_divide_into:
    a = FIRST;
    EACH_REGISTER (k)
        x[k] = a[k] / x[k];
    NEXT_INSTRUCTION;
do_square:
    EACH_REGISTER (k)
        x[k] *= x[k];
    NEXT_INSTRUCTION;
do_cube:
    EACH_REGISTER (k)
        x[k] *= x[k] * x[k];
    NEXT_INSTRUCTION;
do_inverse_root:
    EACH_REGISTER (k)
        x[k] = inverse_root(x[k]);
    NEXT_INSTRUCTION;
do_add_number:
    u = NUMBER;
    EACH_REGISTER (k)
        x[k] += u;
    NEXT_INSTRUCTION;
do_from_number:
    u = NUMBER;
    EACH_REGISTER (k)
        x[k] = u - x[k];
    NEXT_INSTRUCTION;
do_scale:
    u = NUMBER;
    EACH_REGISTER (k)
        x[k] *= u;
    NEXT_INSTRUCTION;
do_sum:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] = a[k] + b[k];
    NEXT_INSTRUCTION;
do_difference:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] = a[k] - b[k];
    NEXT_INSTRUCTION;
do_product:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] = a[k] * b[k];
    NEXT_INSTRUCTION;
do_scaled:
    u = NUMBER, b = SECOND;
    EACH_REGISTER (k)
        x[k] = u * b[k];
    NEXT_INSTRUCTION;
do_number_less:
    u = NUMBER, b = SECOND;
    EACH_REGISTER (k)
        x[k] = u - b[k];
    NEXT_INSTRUCTION;
do_number_plus:
    u = NUMBER, b = SECOND;
    EACH_REGISTER (k)
        x[k] = u + b[k];
    NEXT_INSTRUCTION;
do_plus_product:
    a = FIRST, b = SECOND, c = FOURTH;
    EACH_REGISTER (k)
        x[k] = c[k] + a[k] * b[k];
    NEXT_INSTRUCTION;
do_less_product:
    a = FIRST, b = SECOND, c = FOURTH;
    EACH_REGISTER (k)
        x[k] = c[k] - a[k] * b[k];
    NEXT_INSTRUCTION;
do_add_product:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] += a[k] * b[k];
    NEXT_INSTRUCTION;
do_subtract_product:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] -= a[k] * b[k];
    NEXT_INSTRUCTION;
do_add_scaled:
    u = NUMBER, b = SECOND;
    EACH_REGISTER (k)
        x[k] += u * b[k];
    NEXT_INSTRUCTION;
do_multiply_add:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] = x[k] * a[k] + b[k];
    NEXT_INSTRUCTION;
do_scale_add:
    u = NUMBER, b = SECOND;
    EACH_REGISTER (k)
        x[k] = x[k] * u + b[k];
    NEXT_INSTRUCTION;
do_scale_subtract:
    u = NUMBER, b = SECOND;
    EACH_REGISTER (k)
        x[k] = x[k] * u - b[k];
    NEXT_INSTRUCTION;
do_scaled_sum:
    a = FIRST, b = SECOND, u = *table[o->third];
    EACH_REGISTER (k)
        x[k] = u * (a[k] + b[k]);
    NEXT_INSTRUCTION;
do_scaled_difference:
    a = FIRST, b = SECOND, u = *table[o->third];
    EACH_REGISTER (k)
        x[k] = u * (a[k] - b[k]);
    NEXT_INSTRUCTION;
do_add_scaled_difference:
    a = FIRST, b = SECOND, u = *table[o->third];
    EACH_REGISTER (k)
        x[k] += u * (a[k] - b[k]);
    NEXT_INSTRUCTION;
do_update:
    a = FIRST, b = SECOND, u = *table[o->third], c = FOURTH;
    EACH_REGISTER (k)
        x[k] = c[k] + u * (a[k] - b[k]);
    NEXT_INSTRUCTION;
do_scaled_rest:
    a = FIRST, u = *table[o->third];
    EACH_REGISTER (k)
        x[k] = u * (a[k] - x[k]);
    NEXT_INSTRUCTION;
do_scaled_rest_add:
    a = FIRST, b = SECOND, u = *table[o->third];
    EACH_REGISTER (k)
        x[k] = u * (a[k] - x[k]) + b[k];
    NEXT_INSTRUCTION;
do_add_squared_gap:
    u = NUMBER, b = SECOND;
    EACH_REGISTER (k)
        x[k] += (u - b[k]) * (u - b[k]);
    NEXT_INSTRUCTION;
do_accumulate_gap:
    a = FIRST, b = SECOND, u = *table[o->third];
    EACH_REGISTER (k)
        a[k] += x[k] * (u - b[k]);
    NEXT_INSTRUCTION;
do_add_unbiased:
    a = FIRST, u = *table[o->third];
    EACH_REGISTER (k)
        x[k] = add_unbiased(a[k], x[k], u);
    NEXT_INSTRUCTION;
do_select:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] = either(x[k], a[k], b[k]);
    NEXT_INSTRUCTION;
do_keep_if:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        x[k] = either(a[k], x[k], b[k]);
    NEXT_INSTRUCTION;
do_keep_unless:
    a = FIRST, b = SECOND;
    if ((uintptr_t)a - (uintptr_t)all_false < sizeof all_false)
        NEXT_INSTRUCTION;
    EACH_REGISTER (k)
        x[k] = either(a[k], b[k], x[k]);
    NEXT_INSTRUCTION;
do_function:
    EACH_REGISTER (k)
        ((simd *)spilled)[k] = x[k];
    apply_function((opcode)o->third, spilled, table[o->first]);
    EACH_REGISTER (k)
        x[k] = ((simd *)spilled)[k];
    NEXT_INSTRUCTION;
do_store_and_stream:
    a = (simd *)table[o->second];
    EACH_REGISTER (k)
        a[k] = x[k];
do_stream_checked:
    m->poison += poison_in(x);
    a = FIRST;
    EACH_REGISTER (k)
        store_past_caches(&a[k], x[k]);
    NEXT_INSTRUCTION;
do_store_checked:
    m->poison += poison_in(x);
do_store:
    a = FIRST;
    EACH_REGISTER (k)
        a[k] = x[k];
    NEXT_INSTRUCTION;
do_accumulate:
    a = FIRST;
    EACH_REGISTER (k)
        a[k] += x[k];
    NEXT_INSTRUCTION;
do_accumulate_product:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        a[k] += x[k] * b[k];
    NEXT_INSTRUCTION;
do_accumulate_if:
    a = FIRST, b = SECOND;
    EACH_REGISTER (k)
        a[k] += either(b[k], x[k], (simd){0});
    NEXT_INSTRUCTION;
do_euler_step:
    a = FIRST, b = SECOND, lost = THIRD, c = FOURTH;
    EACH_REGISTER (k)
        add_compensated(a[k], x[k] * b[k], &c[k], &lost[k]);
    NEXT_INSTRUCTION;
do_growth_step:
    a = FIRST, b = SECOND, lost = THIRD, c = FOURTH;
    EACH_REGISTER (k) {
        x[k] *= a[k];
        add_compensated(a[k], x[k] * b[k], &c[k], &lost[k]);
    }
    NEXT_INSTRUCTION;
do_prefetch:
    a = FIRST;
    for (size_t byte = 0; byte < sizeof(lanes); byte += CACHE_LINE)
        __builtin_prefetch((const char *)a + STRIP * sizeof(real) + byte, 0, 2);
    NEXT_INSTRUCTION;
do_stop:
    if (--tiles == 0)
        return;
    if (m->other_table)
        table = table == m->table ? m->other_table : m->table;
    else
        move_on(table, m->code->moving, LANES);
    o = start;
    goto *labels[o->kind];
}

#pragma GCC diagnostic pop

#endif
