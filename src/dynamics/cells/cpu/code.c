/* From the programs of a pass to the interpreter's code. */
#include "dynamics/cells/cpu/translator.h"

#include <stdlib.h>

enum { BOTH_ENDS = 3 };

/* Recovers the program's graph from its slots. */
static void link_values(translator *t, const program *p, value *values, value **in_slot)
{
    for (int i = 0; i < p->count; i++) {
        const instruction *next = &p->instructions[i];
        value *v = &values[i];

        *v = (value){
            .made_by = next, .operand_count = operation_of(next->op)->operands, .entry = NOWHERE};
        for (int k = 0; k < v->operand_count; k++) {
            v->operands[k] = in_slot[next->operands[k]];
            v->operands[k]->uses++;
        }
        if (next->op == OP_INPUT && !is_number(t, next))
            v->entry = next->source.kind == INPUT_LOCAL ? tile_entry(t, next->source.index)
                                                        : read_entry(t, next->source);
        if (next->op != OP_OUTPUT)
            in_slot[next->slot] = v;
    }
}

/* 1 or 2 for an input one cell along the last axis, by its direction; else 0. */
static int end_of(const instruction *i, input_kind kind)
{
    const int distance =
        i->op == OP_INPUT && i->source.kind == kind ? i->source.offset.along[LAST_AXIS] : 0;

    return abs(distance) == 1 ? 1 + (distance > 0) : 0;
}

/* A read that a wall's condition overrules need not be mirrored, which spares copying it. */
static void find_guarded_reads(translator *t, value *values, int count)
{
    for (value *v = values + count; v-- > values;) {
        const opcode op = v->made_by->op;
        const int used = op == OP_OUTPUT ? BOTH_ENDS : v->used_beyond;
        const int end = end_of(v->made_by, INPUT_FIELD);

        for (int k = 0; k < v->operand_count; k++)
            v->operands[k]->used_beyond |=
                op == OP_SELECT && k == 2 ? used & ~end_of(v->operands[0]->made_by, INPUT_BEYOND)
                                          : used;
        if (end && !t->no_memory)
            t->code->entries[v->entry].is_guarded = !(used & end) && !t->pass->system_count;
    }
}

static void translate_program(translator *t, int number)
{
    const program *p = program_of(t->pass, number);
    value *values = calloc((size_t)p->count + 1, sizeof *values);
    value **in_slot = calloc((size_t)p->slots + 1, sizeof(value *));

    t->is_last = number == program_count(t->pass) - 1;
    t->matrix_size = t->is_last ? 0 : t->pass->systems[number / 2].size;
    t->held = NULL;
    t->code->starts[number] = t->code->instruction_count;
    t->no_memory |= !values || !in_slot;
    if (t->is_last && t->streams)
        emit_prefetches(t);
    if (values && in_slot) {
        link_values(t, p, values, in_slot);
        find_guarded_reads(t, values, p->count);
        translate_values(t, values, p->count);
    }
    emit(t, DO_STOP, 0, 0);
    free(in_slot);
    free(values);
}

/* Returns how many instructions the pass has. */
static size_t list_moving_entries(translator *t)
{
    size_t count = 0;

    for (int i = 0; i < t->pass->result_count; i++)
        result_entry(t, i);
    if (t->code->use == LANES_DENSE)
        read_entry(t, (input){.kind = INPUT_WEIGHT});
    for (int number = 0; number < program_count(t->pass); number++) {
        const program *p = program_of(t->pass, number);

        for (const instruction *i = p->instructions; i < p->instructions + p->count; i++, count++) {
            if (i->op == OP_INPUT && !is_number(t, i) && i->source.kind != INPUT_LOCAL)
                read_entry(t, i->source);
            if (i->op == OP_OUTPUT && t->is_euler_step)
                euler_step_of(t, i->target.row);
        }
    }
    t->code->moving = t->code->entry_count;
    return count;
}

static bool translate_pass(translator t, lane_use use)
{
    const cell_pass *p = t.pass;
    const int n = largest_system(p);
    cpu_code *code = t.code;

    *code = (cpu_code){.use = use,
                       .starts = calloc((size_t)program_count(p), sizeof(int)),
                       .residual = p->local_count,
                       .jacobian = p->local_count + n,
                       .tiles = p->local_count + n + n * n};
    t.spare = calloc(list_moving_entries(&t) + 1, sizeof(int));
    t.no_memory |= !t.spare || !code->starts;
    for (int number = 0; number < program_count(p) && !t.no_memory; number++)
        translate_program(&t, number);
    for (int i = 0; i < code->entry_count; i++)
        if (code->entries[i].kind == ENTRY_SPREAD)
            code->entries[i].tile = code->tiles++;
    free(t.spare);
    return !t.no_memory;
}

bool translate(const cell_pass *p, lane_use use, bool streams, cpu_code *code)
{
    return translate_pass(
        (translator){.pass = p, .code = code, .streams = streams && p->is_checked}, use);
}

/* Arithmetic, comparisons, choices, abs, min, max, sign and sqrt. */
bool suits_euler_step(const program *rates)
{
    for (int i = 0; i < rates->count; i++) {
        const opcode op = rates->instructions[i].op;

        if (op > OP_IF_FINITE && (op < OP_ABS || op > OP_SIGN) && op != OP_SQRT)
            return false;
    }
    return true;
}

bool translate_euler_step(const program *rates, cpu_code *code)
{
    const cell_pass pass = {.results = *rates};

    return translate_pass((translator){.pass = &pass, .code = code, .is_euler_step = true},
                          LANES_CELLS);
}

void cpu_code_free(cpu_code *code)
{
    free(code->instructions);
    free(code->starts);
    free(code->entries);
    *code = (cpu_code){0};
}
