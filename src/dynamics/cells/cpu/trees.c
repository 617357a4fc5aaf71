/* Each result of a program is worked out as a tree. A value is stored only if it is used again, or
 * if the accumulator is needed for its sibling. */
#include "dynamics/cells/cpu/translator.h"

/* A longer chain is cut by a store, which bounds the recursion. */
enum { LONGEST_CHAIN = 64 };

static void compute(translator *t, value *v);

static bool is_ready(const translator *t, const value *v)
{
    return v->entry != NOWHERE || is_number(t, v->made_by);
}

static bool is_tile(const value *v)
{
    return v->entry != NOWHERE;
}

/* A sender's value less a receiver's, which is cheaper to form again than to store. */
static bool is_gap(const translator *t, const value *v)
{
    return !is_tile(v) && v->made_by->op == OP_SUBTRACT && is_number(t, v->operands[0]->made_by) &&
           v->operands[1]->made_by->op == OP_INPUT && t->code->use != LANES_CELLS &&
           is_tile(v->operands[1]);
}

static bool is_square(const value *v)
{
    return v->made_by->op == OP_MULTIPLY && v->operands[0] == v->operands[1];
}

/* The difference in a number times a difference of two tiles, if nothing else needs it; or NULL. */
static const value *scaled_difference(const translator *t, const value *v)
{
    if (is_ready(t, v) || v->made_by->op != OP_MULTIPLY)
        return NULL;

    const int scaled = is_number(t, v->operands[0]->made_by);
    const value *d = v->operands[scaled];
    return is_number(t, v->operands[1 - scaled]->made_by) && !is_ready(t, d) && d->uses == 1 &&
                   d->made_by->op == OP_SUBTRACT && is_tile(d->operands[0]) &&
                   is_tile(d->operands[1])
               ? d
               : NULL;
}

static void use_up(translator *t, value *v)
{
    if (--v->uses == 0 && v->in_slot)
        t->spare[t->spare_count++] = v->entry;
}

/* The entry of a value that is ready, for the next instruction. */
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
        if (v->uses > 1 && !is_gap(t, v))
            keep_in_slot(t, v);
    } else if (t->held != v) {
        emit(t, is_tile(v) ? DO_LOAD : DO_LOAD_NUMBER, is_tile(v) ? v->entry : as_number(t, v, 1),
             0);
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

/* x + sign term in one instruction, if the term is a product that allows it. */
static bool add_product(translator *t, value *x, double sign, value *term)
{
    const value *d = scaled_difference(t, term);
    const value *gap =
        sign > 0 && !is_ready(t, term) && is_square(term) && is_gap(t, term->operands[0])
            ? term->operands[0]
            : NULL;

    if (!d && !gap && !is_plain_product(t, term))
        return false;

    const int scaled = is_number(t, term->operands[0]->made_by);
    value *factor = term->operands[1 - scaled];
    value *other = term->operands[scaled];
    fetch(t, x);
    if (d)
        emit_instruction(t, (tile_instruction){DO_ADD_SCALED_DIFFERENCE, as_tile(t, d->operands[0]),
                                               as_tile(t, d->operands[1]),
                                               as_number(t, factor, sign), 0});
    else if (gap)
        emit(t, DO_ADD_SQUARED_GAP, as_number(t, gap->operands[0], 1), gap->operands[1]->entry);
    else if (is_number(t, factor->made_by))
        emit(t, DO_ADD_SCALED, as_number(t, factor, sign), as_tile(t, other));
    else
        emit(t, sign > 0 ? DO_ADD_PRODUCT : DO_SUBTRACT_PRODUCT, as_tile(t, factor),
             as_tile(t, other));
    return true;
}

/* How much is gained by having this operand, and not another, in the accumulator. */
static int priority_of(const translator *t, const value *v)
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
    const int count = v->operand_count;
    int chosen = 0;

    for (int i = 1; i < count; i++)
        chosen = priority_of(t, v->operands[i]) > priority_of(t, v->operands[chosen]) ? i : chosen;
    for (int i = 0; i < count; i++)
        if (i != chosen)
            prepare(t, v->operands[i]);
    fetch(t, v->operands[chosen]);
    return chosen;
}

static void compute_arithmetic(translator *t, const value *v)
{
    /* By whether the accumulator has the second operand. */
    static const instruction_kind with_tile[][2] = {[OP_ADD] = {DO_ADD, DO_ADD},
                                                    [OP_SUBTRACT] = {DO_SUBTRACT, DO_SUBTRACT_FROM},
                                                    [OP_MULTIPLY] = {DO_MULTIPLY, DO_MULTIPLY},
                                                    [OP_DIVIDE] = {DO_DIVIDE, DO_DIVIDE_INTO}};
    const opcode op = v->made_by->op;

    for (int i = 1; (op == OP_ADD && i >= 0) || (op == OP_SUBTRACT && i == 1); i--)
        if (add_product(t, v->operands[1 - i], op == OP_ADD ? 1 : -1, v->operands[i]))
            return;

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
    static const instruction_kind kinds[] = {DO_SELECT, DO_KEEP_IF, DO_KEEP_UNLESS};
    const int held = fetch_one_operand(t, v);
    const int first = as_tile(t, v->operands[held == 0]);

    emit(t, kinds[held], first, as_tile(t, v->operands[held == 2 ? 1 : 2]));
}

static void compute_unbiased_sum(translator *t, const value *v)
{
    prepare(t, v->operands[0]);
    fetch(t, v->operands[1]);
    emit_instruction(t, (tile_instruction){DO_ADD_UNBIASED, as_tile(t, v->operands[0]), 0,
                                           as_number(t, v->operands[2], 1), 0});
}

static void compute_function(translator *t, const value *v)
{
    const opcode op = v->made_by->op;
    const instruction minus_one = {.op = OP_CONSTANT, .value = -1};
    value *second = v->operands[1];

    if (second)
        prepare(t, second);
    fetch(t, v->operands[0]);
    if (op == OP_NEGATE)
        emit(t, DO_SCALE, number_entry(t, &minus_one, ENTRY_NUMBER, 1), 0);
    else if (op == OP_INVERSE_ROOT)
        emit(t, DO_INVERSE_ROOT, 0, 0);
    else
        emit_instruction(
            t, (tile_instruction){DO_FUNCTION, second ? as_tile(t, second) : 0, 0, op, 0});
}

static void prepare_shared_operands(translator *t, const value *v)
{
    for (int i = 0; i < v->operand_count; i++)
        if (v->operands[i]->uses > 1 && !is_gap(t, v->operands[i]))
            prepare(t, v->operands[i]);
}

/* 2 or 3 if the value is that power of its first operand, which is the earlier node; else 1. */
static int power_of_first(const translator *t, const value *v)
{
    const value *rest = v->operands[1];

    if (is_square(v))
        return 2;
    return v->made_by->op == OP_MULTIPLY && !is_ready(t, rest) && rest->uses == 1 &&
                   is_square(rest) && rest->operands[0] == v->operands[0]
               ? 3
               : 1;
}

static void compute(translator *t, value *v)
{
    const opcode op = v->made_by->op;
    const int power = power_of_first(t, v);

    v->operands[0]->uses -= power - 1;
    prepare_shared_operands(t, v);
    if (power > 1) {
        fetch(t, v->operands[0]);
        emit(t, power == 2 ? DO_SQUARE : DO_CUBE, 0, 0);
    } else if (op >= OP_ADD && op <= OP_DIVIDE) {
        compute_arithmetic(t, v);
    } else if (op == OP_ADD_UNBIASED) {
        compute_unbiased_sum(t, v);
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
        return tile_entry(t, t->code->jacobian + target.row * t->matrix_size + target.col);
    return t->is_last ? result_entry(t, target.row) : tile_entry(t, t->code->residual + target.row);
}

/* The terms of a force share a factor, which thus stays in the accumulator. */
static void accumulate(translator *t, int to, value *v)
{
    const bool is_product = !is_ready(t, v) && v->uses == 1 && v->made_by->op == OP_MULTIPLY;

    for (int i = 0; is_product && t->code->use == LANES_PAIRS && i < 2; i++)
        if (is_gap(t, v->operands[i])) {
            value *const *ends = v->operands[i]->operands;

            fetch(t, v->operands[1 - i]);
            emit_instruction(t, (tile_instruction){DO_ACCUMULATE_GAP, to, ends[1]->entry,
                                                   as_number(t, ends[0], 1), 0});
            return;
        }
    if (is_product && t->code->use == LANES_PAIRS) {
        prepare_shared_operands(t, v);

        const int held = fetch_one_operand(t, v);
        emit(t, DO_ACCUMULATE_PRODUCT, to, as_tile(t, v->operands[1 - held]));
        return;
    }
    fetch(t, v);
    if (t->code->use == LANES_PAIRS)
        emit(t, DO_ACCUMULATE, to, 0);
    else
        emit(t, DO_ACCUMULATE_IF, to, read_entry(t, (input){.kind = INPUT_WEIGHT}));
}

static void put_output(translator *t, output target, value *v)
{
    const lane_use use = t->code->use;
    const int to = target_entry(t, target);

    if (use == LANES_DENSE || use == LANES_PAIRS) {
        accumulate(t, to, v);
        return;
    }
    if (t->is_last && t->streams) {
        fetch(t, v);
        emit(t, DO_STREAM_CHECKED, to, 0);
        return;
    }
    if (!is_ready(t, v)) {
        compute(t, v);
        v->entry = to;
    }
    fetch(t, v);
    emit(t, t->is_last && t->pass->is_checked ? DO_STORE_CHECKED : DO_STORE, to, 0);
}

static void put_rate(translator *t, output target, value *v)
{
    fetch(t, v);
    emit_instruction(t, euler_step_of(t, target.row));
}

void translate_values(translator *t, value *values, int count)
{
    for (value *v = values; v < values + count; v++) {
        for (int k = 0; k < v->operand_count; k++)
            if (!is_ready(t, v->operands[k]) && v->operands[k]->depth >= v->depth)
                v->depth = v->operands[k]->depth + 1;
        if (v->made_by->op == OP_OUTPUT)
            (t->is_euler_step ? put_rate : put_output)(t, v->made_by->target, v->operands[0]);
        else if (v->depth >= LONGEST_CHAIN)
            prepare(t, v);
    }
}
