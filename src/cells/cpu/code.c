/* Each result of a program is worked out as a tree. A value is stored only if it is used again, or
 * if the accumulator is needed for its sibling. */
#include "cells/cpu/code.h"

#include "model/list.h"

#include <math.h>

/* A longer chain is cut by a store, which bounds the recursion. */
enum { NOWHERE = -1, LONGEST_CHAIN = 64 };

typedef struct value {
    const instruction *made_by;
    struct value *operands[MOST_OPERANDS];
    int uses, depth;
    int entry;    /* the tile that holds it, or NOWHERE */
    bool in_slot; /* which is free after the last use */
} value;

typedef struct translator {
    const pass *pass;
    cpu_code *code;
    int order_of_matrix;
    bool is_last;      /* the program is that of the pass's results */
    const value *held; /* in the accumulator */
    opcode function;   /* of the next order */
    int *spare, spare_count;
    bool no_memory;
} translator;

static void compute(translator *t, value *v);

/* ---- The table ---- */

static int entry_for(translator *t, table_entry wanted)
{
    cpu_code *code = t->code;

    for (int i = code->entry_count; i-- > 0;) {
        const table_entry *e = &code->entries[i];

        if (e->kind == wanted.kind && e->tile == wanted.tile && e->value == wanted.value &&
            !signbit(e->value) == !signbit(wanted.value) && same_input(e->source, wanted.source))
            return i;
    }

    table_entry *entries = with_room(code->entries, code->entry_count, sizeof wanted);
    t->no_memory |= !entries;
    if (!entries)
        return 0;
    code->entries = entries;
    entries[code->entry_count] = wanted;
    return code->entry_count++;
}

static int tile_entry(translator *t, int tile)
{
    return entry_for(t, (table_entry){.kind = ENTRY_TILE, .tile = tile});
}

static int result_entry(translator *t, int result)
{
    const input field = {.kind = INPUT_FIELD,
                         .index = t->pass->field_count - t->pass->result_count + result};

    return entry_for(t, (table_entry){.kind = ENTRY_RESULT, .source = field});
}

static int read_entry(translator *t, input source)
{
    return entry_for(t, (table_entry){.kind = ENTRY_READ, .source = source});
}

static bool is_number(const translator *t, const instruction *i)
{
    return i->op == OP_CONSTANT ||
           (i->op == OP_INPUT && (i->source.kind == INPUT_UNIFORM ||
                                  (i->source.kind == INPUT_SENT && t->code->use != LANES_EDGES)));
}

static int number_entry(translator *t, const instruction *i, entry_kind kind, double sign)
{
    const bool is_constant = i->op == OP_CONSTANT;

    return entry_for(t,
                     (table_entry){.kind = kind,
                                   .source = is_constant ? (input){.kind = INPUT_KINDS} : i->source,
                                   .value = is_constant ? sign * i->value : sign});
}

/* ---- Orders ---- */

/* Two orders in a row that one can do, with the first's operand first unless they are `swapped`. */
typedef struct fusion {
    order_kind before, after, both;
    bool swapped;
} fusion;

static const fusion fusions[] = {
    {DO_LOAD, DO_ADD, DO_SUM, false},
    {DO_LOAD, DO_SUBTRACT, DO_DIFFERENCE, false},
    {DO_LOAD, DO_SUBTRACT_FROM, DO_DIFFERENCE, true},
    {DO_LOAD, DO_MULTIPLY, DO_PRODUCT, false},
    {DO_LOAD, DO_SCALE, DO_SCALED, true},
    {DO_LOAD, DO_FROM_NUMBER, DO_NUMBER_LESS, true},
    {DO_MULTIPLY, DO_ADD, DO_MULTIPLY_ADD, false},
    {DO_SCALE, DO_ADD, DO_SCALE_ADD, false},
    {DO_SCALE, DO_SUBTRACT, DO_SCALE_SUBTRACT, false},
};

static void emit(translator *t, order_kind kind, int first, int second)
{
    cpu_code *code = t->code;
    order *last = code->order_count ? &code->orders[code->order_count - 1] : NULL;

    if (last && last->kind == DO_SCALE && kind == DO_SUBTRACT_FROM && !t->no_memory) {
        table_entry negated = code->entries[last->first];

        negated.value = -negated.value;
        last->first = entry_for(t, negated);
        kind = DO_ADD;
    }
    for (const fusion *f = fusions; last && f < fusions + sizeof fusions / sizeof *f; f++)
        if (f->before == last->kind && f->after == kind) {
            *last = f->swapped ? (order){f->both, first, last->first, t->function}
                               : (order){f->both, last->first, first, t->function};
            return;
        }

    order *orders = with_room(code->orders, code->order_count, sizeof *orders);
    t->no_memory |= !orders;
    if (!orders)
        return;
    code->orders = orders;
    orders[code->order_count++] = (order){kind, first, second, t->function};
}

/* ---- Values ---- */

static bool is_ready(const translator *t, const value *v)
{
    return v->entry != NOWHERE || is_number(t, v->made_by);
}

static void use_up(translator *t, value *v)
{
    if (--v->uses == 0 && v->in_slot)
        t->spare[t->spare_count++] = v->entry;
}

/* The entry of a value that is ready, for the next order. */
static int as_tile(translator *t, value *v)
{
    use_up(t, v);
    return v->entry != NOWHERE ? v->entry : number_entry(t, v->made_by, ENTRY_SPREAD, 1);
}

static int as_number(translator *t, const value *v, double sign)
{
    return number_entry(t, v->made_by, ENTRY_NUMBER, sign);
}

static void keep_in_slot(translator *t, value *v)
{
    v->entry = t->spare_count ? t->spare[--t->spare_count] : tile_entry(t, t->code->tiles++);
    v->in_slot = true;
    emit(t, DO_STORE, v->entry, 0);
}

static void prepare(translator *t, value *v)
{
    if (!is_ready(t, v)) {
        compute(t, v);
        keep_in_slot(t, v);
    }
}

/* Brings a value to the accumulator, for one of its uses. */
static void fetch(translator *t, value *v)
{
    if (!is_ready(t, v)) {
        compute(t, v);
        if (v->uses > 1)
            keep_in_slot(t, v);
    } else if (t->held != v) {
        const bool is_tile = v->entry != NOWHERE;
        emit(t, is_tile ? DO_LOAD : DO_LOAD_NUMBER, is_tile ? v->entry : as_number(t, v, 1), 0);
    }
    t->held = v;
    use_up(t, v);
}

/* Readies the factors of a product that are stored in any case, and tells whether both are. */
static bool is_plain_product(translator *t, value *v)
{
    if (is_ready(t, v) || v->made_by->op != OP_MULTIPLY)
        return false;

    const int own_uses = v->operands[0] == v->operands[1] ? 2 : 1;
    for (int i = 0; i < 2; i++)
        if (!is_ready(t, v->operands[i]) && v->operands[i]->uses <= own_uses)
            return false;
    prepare(t, v->operands[0]);
    prepare(t, v->operands[1]);
    return true;
}

/* x + sign product */
static void add_product(translator *t, value *x, double sign, const value *product)
{
    const int scaled = is_number(t, product->operands[0]->made_by);
    value *factor = product->operands[1 - scaled];
    value *other = product->operands[scaled];

    fetch(t, x);
    if (is_number(t, factor->made_by))
        emit(t, DO_ADD_SCALED, as_number(t, factor, sign), as_tile(t, other));
    else
        emit(t, sign > 0 ? DO_ADD_PRODUCT : DO_SUBTRACT_PRODUCT, as_tile(t, factor),
             as_tile(t, other));
}

/* How much is gained by having this operand, and not another, in the accumulator. */
static int claim_of(const translator *t, const value *v)
{
    if (!is_ready(t, v))
        return v->made_by->op == OP_MULTIPLY ? 4 : 3;
    if (is_number(t, v->made_by))
        return 0;
    return t->held == v ? 2 : 1;
}

/* Readies all operands but one, fetches that, and returns which it is. */
static int fetch_one_operand(translator *t, const value *v)
{
    const int count = operation_of(v->made_by->op)->operands;
    int chosen = 0;

    for (int i = 1; i < count; i++)
        chosen = claim_of(t, v->operands[i]) > claim_of(t, v->operands[chosen]) ? i : chosen;
    for (int i = 0; i < count; i++)
        if (i != chosen)
            prepare(t, v->operands[i]);
    fetch(t, v->operands[chosen]);
    return chosen;
}

static void compute_arithmetic(translator *t, const value *v)
{
    /* By whether the accumulator has the second operand. */
    static const order_kind with_tile[][2] = {[OP_ADD] = {DO_ADD, DO_ADD},
                                              [OP_SUBTRACT] = {DO_SUBTRACT, DO_SUBTRACT_FROM},
                                              [OP_MULTIPLY] = {DO_MULTIPLY, DO_MULTIPLY},
                                              [OP_DIVIDE] = {DO_DIVIDE, DO_DIVIDE_INTO}};
    const opcode op = v->made_by->op;

    for (int i = 1; (op == OP_ADD && i >= 0) || (op == OP_SUBTRACT && i == 1); i--)
        if (is_plain_product(t, v->operands[i])) {
            add_product(t, v->operands[1 - i], op == OP_ADD ? 1 : -1, v->operands[i]);
            return;
        }

    const int held = fetch_one_operand(t, v);
    value *other = v->operands[1 - held];
    if (op == OP_DIVIDE || !is_number(t, other->made_by))
        emit(t, with_tile[op][held], as_tile(t, other), 0);
    else if (op == OP_SUBTRACT)
        emit(t, held ? DO_FROM_NUMBER : DO_ADD_NUMBER, as_number(t, other, held ? 1 : -1), 0);
    else
        emit(t, op == OP_ADD ? DO_ADD_NUMBER : DO_SCALE, as_number(t, other, 1), 0);
}

static void compute_choice(translator *t, const value *v)
{
    static const order_kind kinds[] = {DO_SELECT, DO_KEEP_IF, DO_KEEP_UNLESS};
    const int held = fetch_one_operand(t, v);
    const int first = as_tile(t, v->operands[held == 0]);

    emit(t, kinds[held], first, as_tile(t, v->operands[held == 2 ? 1 : 2]));
}

static void compute_function(translator *t, const value *v)
{
    const opcode op = v->made_by->op;
    const instruction minus_one = {.op = OP_CONSTANT, .value = -1};
    value *second = v->operands[1];

    if (second)
        prepare(t, second);
    fetch(t, v->operands[0]);
    t->function = op;
    if (op == OP_NEGATE)
        emit(t, DO_SCALE, number_entry(t, &minus_one, ENTRY_NUMBER, 1), 0);
    else
        emit(t, DO_FUNCTION, second ? as_tile(t, second) : 0, 0);
}

static void compute(translator *t, value *v)
{
    const opcode op = v->made_by->op;
    const bool is_square = op == OP_MULTIPLY && v->operands[0] == v->operands[1];

    v->operands[0]->uses -= is_square;
    for (int i = 0; i < MOST_OPERANDS && v->operands[i]; i++)
        if (v->operands[i]->uses > 1)
            prepare(t, v->operands[i]);
    if (is_square) {
        fetch(t, v->operands[0]);
        emit(t, DO_SQUARE, 0, 0);
    } else if (op >= OP_ADD && op <= OP_DIVIDE) {
        compute_arithmetic(t, v);
    } else {
        (op == OP_SELECT ? compute_choice : compute_function)(t, v);
    }
    t->held = v;
}

static int target_entry(translator *t, output target)
{
    if (target.kind == OUTPUT_LOCAL)
        return tile_entry(t, target.row);
    if (target.kind == OUTPUT_MATRIX)
        return tile_entry(t, t->code->jacobian + target.row * t->order_of_matrix + target.col);
    return t->is_last ? result_entry(t, target.row) : tile_entry(t, t->code->residual + target.row);
}

static void put_output(translator *t, output target, value *v)
{
    const lane_use use = t->code->use;
    const int to = target_entry(t, target);

    if (use == LANES_DENSE || use == LANES_PAIRS) {
        fetch(t, v);
        emit(t, use == LANES_DENSE ? DO_ACCUMULATE_IF : DO_ACCUMULATE, to,
             use == LANES_DENSE ? read_entry(t, (input){.kind = INPUT_WEIGHT}) : 0);
        return;
    }
    if (!is_ready(t, v)) {
        compute(t, v);
        v->entry = to;
    }
    fetch(t, v);
    emit(t, t->is_last && t->pass->is_checked ? DO_STORE_CHECKED : DO_STORE, to, 0);
}

/* Recovers the program's graph from its slots. */
static void link_values(translator *t, const program *p, value *values, value **in_slot)
{
    for (int i = 0; i < p->count; i++) {
        const instruction *next = &p->instructions[i];
        value *v = &values[i];

        *v = (value){.made_by = next, .entry = NOWHERE};
        for (int k = 0; k < operation_of(next->op)->operands; k++) {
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

static void translate_values(translator *t, value *values, int count)
{
    for (value *v = values; v < values + count; v++) {
        for (int k = 0; k < MOST_OPERANDS && v->operands[k]; k++)
            if (!is_ready(t, v->operands[k]) && v->operands[k]->depth >= v->depth)
                v->depth = v->operands[k]->depth + 1;
        if (v->made_by->op == OP_OUTPUT)
            put_output(t, v->made_by->target, v->operands[0]);
        else if (v->depth >= LONGEST_CHAIN)
            prepare(t, v);
    }
}

static void translate_program(translator *t, int number)
{
    const program *p = program_of(t->pass, number);
    value *values = calloc((size_t)p->count + 1, sizeof *values);
    value **in_slot = calloc((size_t)p->slots + 1, sizeof(value *));

    t->is_last = number == program_count(t->pass) - 1;
    t->order_of_matrix = t->is_last ? 0 : t->pass->systems[number / 2].size;
    t->held = NULL;
    t->code->starts[number] = t->code->order_count;
    t->no_memory |= !values || !in_slot;
    if (values && in_slot) {
        link_values(t, p, values, in_slot);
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

        for (const instruction *i = p->instructions; i < p->instructions + p->count; i++, count++)
            if (i->op == OP_INPUT && !is_number(t, i) && i->source.kind != INPUT_LOCAL)
                read_entry(t, i->source);
    }
    t->code->moving = t->code->entry_count;
    return count;
}

bool translate(const pass *p, lane_use use, cpu_code *code)
{
    const int n = largest_system(p);
    translator t = {.pass = p, .code = code};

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

void cpu_code_free(cpu_code *code)
{
    free(code->orders);
    free(code->starts);
    free(code->entries);
    *code = (cpu_code){0};
}
