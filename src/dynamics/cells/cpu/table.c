/* The table through which instructions find their operands. */
#include "dynamics/cells/cpu/translator.h"

#include "dynamics/model/list.h"

#include <math.h>

static int add_entry(translator *t, table_entry next)
{
    cpu_code *code = t->code;
    table_entry *entries = grown_by_one(code->entries, code->entry_count, sizeof next);

    t->no_memory |= !entries;
    if (!entries)
        return 0;
    code->entries = entries;
    entries[code->entry_count] = next;
    return code->entry_count++;
}

int entry_for(translator *t, table_entry wanted)
{
    for (int i = 0; i < t->code->entry_count; i++) {
        const table_entry *e = &t->code->entries[i];

        if (e->kind == wanted.kind && e->tile == wanted.tile && e->value == wanted.value &&
            !signbit(e->value) == !signbit(wanted.value) && same_input(e->source, wanted.source))
            return i;
    }
    return add_entry(t, wanted);
}

int tile_entry(translator *t, int tile)
{
    return add_entry(t, (table_entry){.kind = ENTRY_TILE, .tile = tile});
}

int result_entry(translator *t, int result)
{
    const input field = {.kind = INPUT_FIELD,
                         .index = t->pass->field_count - t->pass->result_count + result};

    return entry_for(t, (table_entry){.kind = ENTRY_RESULT, .source = field});
}

int read_entry(translator *t, input source)
{
    return entry_for(t, (table_entry){.kind = ENTRY_READ, .source = source});
}

tile_instruction euler_step_of(translator *t, int state)
{
    tile_instruction step = {.kind = DO_EULER_STEP};

    step.first = read_entry(t, (input){.kind = INPUT_STATE, .index = state});
    step.second = read_entry(t, (input){.kind = INPUT_STEP});
    step.third = read_entry(t, (input){.kind = INPUT_WORK, .index = state});
    step.fourth = read_entry(t, (input){.kind = INPUT_NEW, .index = state});
    return step;
}

bool is_number(const translator *t, const instruction *i)
{
    return i->op == OP_CONSTANT ||
           (i->op == OP_INPUT && (i->source.kind == INPUT_UNIFORM ||
                                  (i->source.kind == INPUT_SENT && t->code->use != LANES_EDGES)));
}

int number_entry(translator *t, const instruction *i, entry_kind kind, double sign)
{
    const bool is_constant = i->op == OP_CONSTANT;

    return entry_for(t,
                     (table_entry){.kind = kind,
                                   .source = is_constant ? (input){.kind = NO_SOURCE} : i->source,
                                   .value = is_constant ? sign * i->value : sign});
}
