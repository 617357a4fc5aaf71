#include "dynamics/model/tables.h"

#include "core/arguments.h"
#include "core/placement.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static node_id entry_of(graph *g, node_id piece, enum piece_entry which)
{
    return binary(g, OP_ENTRY, piece, constant_node(g, which));
}

node_id table_value(graph *g, int table, node_id argument)
{
    const node_id piece = binary(g, OP_PIECE, constant_node(g, table), argument);
    const node_id run = binary(g, OP_SUBTRACT, argument, entry_of(g, piece, PIECE_X));
    const node_id rise = binary(g, OP_MULTIPLY, entry_of(g, piece, PIECE_SLOPE), run);

    return binary(g, OP_ADD, entry_of(g, piece, PIECE_Y), rise);
}

/* Why a row of `knots` cannot be a knot, or NULL. */
static const char *fault_in_knot(view knots, int64_t i)
{
    const double x = real_at(knots, i, 0);

    if (!isfinite(x) || !isfinite(real_at(knots, i, 1)))
        return "is not finite";
    if (i > 0 && x < real_at(knots, i - 1, 0))
        return "lies before the one before it: the first column must not decrease";
    if (i > 1 && x == real_at(knots, i - 2, 0))
        return "is the third at one place: two make a jump";
    return NULL;
}

/* A table without knots has one piece, of NaN. */
static void write_pieces(view knots, double *piece)
{
    for (int64_t i = 0; i <= knots.rows; i++, piece += PIECE_ENTRIES) {
        const int64_t from = greatest(i - 1, 0);

        piece[PIECE_X] = knots.rows ? real_at(knots, from, 0) : NAN;
        piece[PIECE_Y] = knots.rows ? real_at(knots, from, 1) : NAN;
        piece[PIECE_SLOPE] = 0;
        if (i < knots.rows && real_at(knots, i, 0) > piece[PIECE_X])
            piece[PIECE_SLOPE] =
                (real_at(knots, i, 1) - piece[PIECE_Y]) / (real_at(knots, i, 0) - piece[PIECE_X]);
    }
}

/* Replaces the model's data by that of `knots`, one for each table. False if memory ran out. */
static bool pack_tables(stria_model *model, const view *knots)
{
    const int64_t count = table_count(model);
    int64_t length = 2 * count;

    for (int64_t k = 0; k < count; k++)
        length += (knots[k].rows + 1) * PIECE_ENTRIES;

    double *data = malloc(((size_t)length + 1) * sizeof *data);
    if (!data)
        return false;
    for (int64_t k = 0, start = 2 * count; k < count; k++) {
        data[2 * k] = (double)start;
        data[2 * k + 1] = (double)knots[k].rows;
        write_pieces(knots[k], data + start);
        start += (knots[k].rows + 1) * PIECE_ENTRIES;
    }
    free(model->tables.data);
    model->tables = packed(data, STRIA_DOUBLE, length, 1);
    return true;
}

view knots_of(const stria_model *model, int64_t table)
{
    double *data = model->tables.data;
    double *second_piece = data + (int64_t)data[2 * table] + PIECE_ENTRIES;

    return stria_view(second_piece, STRIA_DOUBLE, (int64_t)data[2 * table + 1], 2, PIECE_ENTRIES,
                      1);
}

/* The numbers of a table's knots follow its own statement. */
static bool read_knots(parser *p, double *numbers, view *knots)
{
    for (const statement *s = p->statements; s < p->statements + p->count; s++) {
        if (s->kind != STATEMENT_KNOT)
            continue;

        const node *value = &p->graph.nodes[s->value];
        view *table = &knots[declaration_of(p, s->head)->index];
        if (value->reads)
            return report_error(p->source, s->begin->text, "a knot of a table must be a constant");
        numbers[s->index] = value->value;
        if (s->index % 2 == 0)
            continue;
        *table = stria_view(table->rows ? table->data : &numbers[s->index - 1], STRIA_DOUBLE,
                            table->rows + 1, 2, 2, 1);

        const char *fault = fault_in_knot(*table, table->rows - 1);
        if (fault)
            return report_error(p->source, s[-1].begin->text, "this knot %s", fault);
    }
    return true;
}

bool add_tables(parser *p, stria_model *model)
{
    double *numbers = calloc((size_t)p->counts[STATEMENT_KNOT] + 1, sizeof *numbers);
    view *knots = calloc((size_t)table_count(model) + 1, sizeof *knots);
    const bool good =
        numbers && knots && read_knots(p, numbers, knots) && pack_tables(model, knots);

    free(numbers);
    free(knots);
    return good || no_memory(p->source);
}

static bool check_knots(stria_context *context, const stria_model *model, int64_t table, view knots)
{
    const char *name = stria_model_name(model, STRIA_SYMBOL_TABLE, table);
    int64_t total = knots.rows;

    if (!check_matrix(context, "knots", knots) ||
        locate(context, STRIA_DEVICE_CPU, (operand *[]){&(operand){"knots", knots, false}}, 1))
        return false;
    if (is_complex(knots.type) || knots.cols != 2 || !knots.rows)
        return reject(context,
                      "the table '%s' needs two real columns, of arguments and of values, but is "
                      "%" PRId64 " x %" PRId64 " in %s",
                      name, knots.rows, knots.cols, type_name(knots.type));
    for (int64_t k = 0; k < table_count(model); k++)
        total += k == table ? 0 : knots_of(model, k).rows;
    if (total > MOST_KNOTS)
        return reject(context, "a model's tables may have %d rows at most", MOST_KNOTS);
    for (int64_t i = 0; i < knots.rows; i++)
        if (fault_in_knot(knots, i))
            return reject(context, "row %" PRId64 " of the table '%s' %s", i + 1, name,
                          fault_in_knot(knots, i));
    return true;
}

/* False if memory ran out. */
static bool take_tables(stria_model *made, const stria_model *model, int64_t table, view given)
{
    view *knots = calloc((size_t)table_count(model), sizeof *knots);

    for (int64_t k = 0; knots && k < table_count(model); k++)
        knots[k] = k == table ? given : knots_of(model, k);

    const bool good = knots && pack_tables(made, knots) && set_default_states(made);
    free(knots);
    return good;
}

stria_status stria_model_with_table(stria_context *context, const stria_model *model,
                                    const char *name, stria_matrix knots, stria_model **made)
{
    const int64_t table = stria_model_find(model, STRIA_SYMBOL_TABLE, name);

    if (made)
        *made = NULL;
    if (!context || !model || !name || !made)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "model, name or made is NULL");
    if (table < 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "the model has no table \"%s\": declare one as in: table inflow", name);
    if (!check_knots(context, model, table, knots))
        return STRIA_BAD_ARGUMENT;

    const stria_status status = stria_model_parse(context, model->text, made);
    if (status != STRIA_OK || take_tables(*made, model, table, knots))
        return status;
    stria_model_destroy(*made);
    *made = NULL;
    return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory for the table");
}
