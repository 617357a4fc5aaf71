#include "dynamics/model/bytecode.h"

#include <stdlib.h>

/* Instructions are reordered only among so many neighbours. More of them give longer batches, but
 * keep more values alive, which for many lanes outgrow the cache. */
enum { WINDOW = 2048 };

enum { NO_REGISTER = -1 };

/* What one instruction of the program makes. */
typedef struct value {
    int kind;
    struct value *operands[MOST_OPERANDS];
    int operand_count;
    double number;
    int window, level; /* it follows the values of lower levels in its window */
    int uses;          /* by instructions that have yet to be written */
    int home;          /* its register */
    bool is_temporary;
} value;

typedef struct assembler {
    const register_map *map;
    bytecode *code;
    int *in_slot;            /* the value that each of the program's slots holds */
    int *spare, spare_count; /* a stack of registers that are free again */
} assembler;

/* A constant operand of a sum or a product goes into the instruction. */
static void absorb_constant(value *v)
{
    const bool is_arithmetic =
        v->kind == OP_ADD || v->kind == OP_SUBTRACT || v->kind == OP_MULTIPLY;

    for (int i = 0; is_arithmetic && i < 2; i++) {
        if (v->operands[i]->kind != OP_CONSTANT)
            continue;
        v->number = v->kind == OP_SUBTRACT && i ? -v->operands[i]->number : v->operands[i]->number;
        if (v->kind == OP_MULTIPLY)
            v->kind = CODE_SCALE;
        else
            v->kind = v->kind == OP_SUBTRACT && !i ? CODE_FROM_NUMBER : CODE_ADD_NUMBER;
        v->operands[0] = v->operands[1 - i];
        v->operand_count = 1;
        return;
    }
}

/* The value is made in the output's own register, unless it has a home already. */
static void place_output(const assembler *a, value *v, output target)
{
    bytecode *code = a->code;
    value *made = v->operands[0];

    v->home = a->map->vector + target.row;
    if (target.kind == OUTPUT_MATRIX) {
        v->home = a->map->matrix + code->entry_count;
        code->entries[code->entry_count++] = (matrix_position){target.row, target.col};
    }
    if (made->home == NO_REGISTER) {
        made->home = v->home;
        *v = (value){.home = NO_REGISTER};
    }
}

static void read_instruction(const assembler *a, const instruction *next, value *values, int number)
{
    value *v = &values[number];

    *v = (value){.kind = (int)next->op,
                 .operand_count = operation_of(next->op)->operands,
                 .number = next->op == OP_CONSTANT ? next->value : 0,
                 .home = NO_REGISTER};
    for (int i = 0; i < MOST_OPERANDS; i++)
        v->operands[i] = &values[a->in_slot[next->operands[i]]];
    absorb_constant(v);
    for (int i = 0; i < v->operand_count; i++)
        v->operands[i]->uses++;
    if (next->op == OP_INPUT)
        v->home = a->map->inputs[next->source.kind] + next->source.index;
    if (next->op == OP_OUTPUT)
        place_output(a, v, next->target);
    else
        a->in_slot[next->slot] = number;
}

/* A product that only a sum needs becomes a part of that instruction. */
static void absorb_product(value *v)
{
    for (int i = 1; v->kind == OP_ADD ? i >= 0 : v->kind == OP_SUBTRACT && i == 1; i--) {
        value *product = v->operands[i];
        value *other = v->operands[1 - i];
        const bool adds = v->kind == OP_ADD;

        if ((product->kind != OP_MULTIPLY && product->kind != CODE_SCALE) || product->uses > 1 ||
            product->home != NO_REGISTER)
            continue;
        if (product->kind == CODE_SCALE)
            v->kind = CODE_SCALE_ADD;
        else
            v->kind = adds ? CODE_PRODUCT_ADD : CODE_PRODUCT_FROM;
        v->number = adds ? product->number : -product->number;
        v->operands[0] = product->operands[0];
        v->operands[1] = product->operands[1];
        v->operands[product->operand_count] = other;
        v->operand_count = product->operand_count + 1;
        product->uses = 0;
    }
}

static int by_schedule(const void *a, const void *b)
{
    const value *x = *(value *const *)a;
    const value *y = *(value *const *)b;

    if (x->window != y->window)
        return x->window - y->window;
    if (x->level != y->level)
        return x->level - y->level;
    return x->kind != y->kind ? x->kind - y->kind : (x > y) - (x < y);
}

/* Lists the values that need an instruction in the order of those, and returns their number. */
static int schedule(value *values, int count, value **list)
{
    int length = 0;

    for (value *v = values; v < values + count; v++) {
        if (v->kind == OP_INPUT || (!v->uses && v->home == NO_REGISTER))
            continue;
        v->window = 1 + length / WINDOW;
        for (int i = 0; i < v->operand_count; i++)
            if (v->operands[i]->window == v->window && v->operands[i]->level >= v->level)
                v->level = v->operands[i]->level + 1;
        list[length++] = v;
    }
    qsort(list, (size_t)length, sizeof(value *), by_schedule);
    return length;
}

static register_instruction encode(assembler *a, value *v)
{
    int homes[MOST_OPERANDS] = {0};

    v->is_temporary = v->home == NO_REGISTER;
    if (v->is_temporary)
        v->home = a->spare_count ? a->spare[--a->spare_count] : a->code->registers++;
    for (int i = 0; i < v->operand_count; i++) {
        value *operand = v->operands[i];

        homes[i] = operand->home;
        if (--operand->uses == 0 && operand->is_temporary)
            a->spare[a->spare_count++] = operand->home;
    }
    return (register_instruction){v->home, homes[0], homes[1], homes[2], v->number};
}

/* In the same batch. */
static bool may_follow(const value *v, const value *last)
{
    return v->kind == last->kind &&
           (v->kind != OP_EXP || (v->window == last->window && v->level == last->level));
}

static void write_code(assembler *a, value **list, int length)
{
    bytecode *code = a->code;

    code->registers = a->map->matrix + code->entry_count;
    for (int i = 0; i < length; i++) {
        if (i == 0 || !may_follow(list[i], list[i - 1]))
            code->batches[code->batch_count++] = (instruction_batch){list[i]->kind, 0};
        code->batches[code->batch_count - 1].count++;
        code->instructions[i] = encode(a, list[i]);
    }
}

bool assemble_bytecode(const program *p, const register_map *map, bytecode *code)
{
    const size_t capacity = (size_t)p->count + 1;
    value *values = calloc(capacity, sizeof *values);
    value **list = calloc(capacity, sizeof(value *));
    assembler a = {map, code, calloc(capacity, sizeof *a.in_slot),
                   calloc(capacity, sizeof *a.spare), 0};

    *code = (bytecode){.instructions = calloc(capacity, sizeof *code->instructions),
                       .batches = calloc(capacity, sizeof *code->batches),
                       .entries = calloc(capacity, sizeof *code->entries)};

    const bool good = values && list && a.in_slot && a.spare && code->instructions &&
                      code->batches && code->entries;
    if (good) {
        for (int i = 0; i < p->count; i++)
            read_instruction(&a, &p->instructions[i], values, i);
        for (int i = 0; i < p->count; i++)
            absorb_product(&values[i]);
        write_code(&a, list, schedule(values, p->count, list));
    }
    free(values);
    free(list);
    free(a.in_slot);
    free(a.spare);
    return good;
}

void bytecode_free(bytecode *code)
{
    free(code->instructions);
    free(code->batches);
    free(code->entries);
    *code = (bytecode){0};
}
