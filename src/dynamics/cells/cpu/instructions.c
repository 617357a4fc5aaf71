/* The list of instructions. A jump costs about as much as an instruction's arithmetic, so the
 * common pairs of instructions are fused. */
#include "dynamics/cells/cpu/translator.h"

#include "dynamics/model/list.h"

/* Two instructions in a row that one can do. Its operands are named in turn: A, B and C are the
 * first three of the earlier instruction, and a, b and c those of the later. */
typedef struct fusion {
    instruction_kind before, after, both;
    char operands[5];
} fusion;

static const fusion fusions[] = {
    {DO_LOAD, DO_ADD, DO_SUM, "Aa"},
    {DO_LOAD, DO_SUBTRACT, DO_DIFFERENCE, "Aa"},
    {DO_LOAD, DO_SUBTRACT_FROM, DO_DIFFERENCE, "aA"},
    {DO_LOAD, DO_MULTIPLY, DO_PRODUCT, "Aa"},
    {DO_LOAD, DO_SCALE, DO_SCALED, "aA"},
    {DO_LOAD, DO_FROM_NUMBER, DO_NUMBER_LESS, "aA"},
    {DO_LOAD, DO_ADD_NUMBER, DO_NUMBER_PLUS, "aA"},
    {DO_LOAD, DO_ADD_PRODUCT, DO_PLUS_PRODUCT, "abaA"},
    {DO_LOAD, DO_SUBTRACT_PRODUCT, DO_LESS_PRODUCT, "abaA"},
    {DO_LOAD, DO_ADD_SCALED_DIFFERENCE, DO_UPDATE, "abcA"},
    {DO_MULTIPLY, DO_ADD, DO_MULTIPLY_ADD, "Aa"},
    {DO_SCALE, DO_ADD, DO_SCALE_ADD, "Aa"},
    {DO_SCALE, DO_SUBTRACT, DO_SCALE_SUBTRACT, "Aa"},
    {DO_SUM, DO_SCALE, DO_SCALED_SUM, "ABa"},
    {DO_DIFFERENCE, DO_SCALE, DO_SCALED_DIFFERENCE, "ABa"},
    {DO_SUBTRACT_FROM, DO_SCALE, DO_SCALED_REST, "Aaa"},
    {DO_SCALED_REST, DO_ADD, DO_SCALED_REST_ADD, "AaC"},
    {DO_STORE, DO_STREAM_CHECKED, DO_STORE_AND_STREAM, "aA"},
};

static tile_instruction fused(const fusion *f, tile_instruction before, tile_instruction after)
{
    const int earlier[] = {before.first, before.second, before.third};
    const int later[] = {after.first, after.second, after.third};
    int chosen[4] = {0};

    for (int i = 0; f->operands[i]; i++)
        chosen[i] =
            f->operands[i] < 'a' ? earlier[f->operands[i] - 'A'] : later[f->operands[i] - 'a'];
    return (tile_instruction){f->both, chosen[0], chosen[1], chosen[2], chosen[3]};
}

static int negated_entry(translator *t, int number)
{
    table_entry negated = t->code->entries[number];

    negated.value = -negated.value;
    return entry_for(t, negated);
}

static bool fuse(translator *t, tile_instruction *last, tile_instruction next)
{
    /* A rate often has its own state as a factor. */
    if (next.kind == DO_EULER_STEP && last->kind == DO_MULTIPLY && last->first == next.first) {
        *last = next;
        last->kind = DO_GROWTH_STEP;
        return true;
    }

    /* a - x u is x (-u) + a. */
    if (next.kind == DO_SUBTRACT_FROM && (last->kind == DO_SCALE || last->kind == DO_SCALED_REST)) {
        int *factor = last->kind == DO_SCALE ? &last->first : &last->third;

        *factor = negated_entry(t, *factor);
        next.kind = DO_ADD;
    }
    for (const fusion *f = fusions; f < fusions + sizeof fusions / sizeof *f; f++)
        if (f->before == last->kind && f->after == next.kind) {
            *last = fused(f, *last, next);
            return true;
        }
    return false;
}

void emit_instruction(translator *t, tile_instruction next)
{
    cpu_code *code = t->code;

    if (t->no_memory || (code->instruction_count &&
                         fuse(t, &code->instructions[code->instruction_count - 1], next)))
        return;

    tile_instruction *instructions =
        grown_by_one(code->instructions, code->instruction_count, sizeof next);
    t->no_memory |= !instructions;
    if (!instructions)
        return;
    code->instructions = instructions;
    instructions[code->instruction_count++] = next;
}

/* The machine touches one field at a time, in bursts, and would wait for memory at each. A field is
 * fetched once for each plane that is read in it, as its nearer rows stay in the cache. */
void emit_prefetches(translator *t)
{
    const table_entry *entries = t->code->entries;

    for (int i = t->pass->result_count; i < t->code->moving; i++) {
        const input source = entries[i].source;
        bool leads = source.kind == INPUT_FIELD && !source.offset.along[LAST_AXIS];

        for (int j = 0; leads && j < t->code->moving; j++) {
            input ahead = entries[j].source;

            ahead.offset.along[1] = source.offset.along[1];
            leads = !same_input(ahead, source) ||
                    entries[j].source.offset.along[1] <= source.offset.along[1];
        }
        if (leads)
            emit(t, DO_PREFETCH, i, 0);
    }
}
