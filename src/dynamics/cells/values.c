/* States, parameters and the mask, on their way to and from the caller. */
#include "dynamics/cells/stepper.h"

#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"
#include "dynamics/cells/tuning.h"
#include "dynamics/common/host.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

void move_values(stria_cells *cells, queue q, operand x, view fields, bool inward)
{
    const view whole = x.matrix;
    const bool is_plain = !is_resident(q, &x) && whole.type == fields.type && whole.row_stride == 1;
    const int64_t height = is_resident(q, &x) ? whole.rows : pieces(STAGED_ELEMENTS, whole.cols);

    if (is_plain) {
        inward ? upload(q, whole, fields) : download(q, fields, whole);
        return;
    }
    for (int64_t first = 0; first < whole.rows; first += height) {
        const span part = between(first, least(first + height, whole.rows));

        x.matrix = rows(whole, part);

        const view local = (inward ? stage_in : stage_operand)(q, &x, &cells->staging);
        copy(q, inward ? local : rows(fields, part), inward ? rows(fields, part) : local);
        if (!inward)
            stage_out(q, local, &x);
    }
}

/* Between one element of an operand and a double of the host's. */
static void move_number(queue q, operand x, double *number, bool inward)
{
    float narrow = (float)*number;
    const view own =
        packed(is_single(x.matrix.type) ? (void *)&narrow : number, x.matrix.type, 1, 1);
    const view from = inward ? x.matrix : own;
    const view to = inward ? own : x.matrix;

    if (x.on_gpu)
        (inward ? download : upload)(q, from, to);
    else if (from.data && to.data)
        memcpy(to.data, from.data, (size_t)element_size(own));
    if (inward && is_single(own.type))
        *number = narrow;
}

bool check_rows(const stria_cells *cells, view values, bool one_will_do)
{
    if (is_complex(values.type))
        return reject(cells->context, "values is %s, but cells are real", type_name(values.type));
    if (values.rows != cells->count && !(one_will_do && values.rows == 1))
        return reject(cells->context,
                      "values has %" PRId64 " rows, not %sone for each of %" PRId64 " cells",
                      values.rows, one_will_do ? "1 or " : "", cells->count);
    return true;
}

bool check_symbols(const stria_cells *cells, stria_symbol_kind kind, int64_t first, view values)
{
    const int64_t count = stria_model_count(cells->model, kind);

    if (kind != STRIA_SYMBOL_STATE && kind != STRIA_SYMBOL_PARAMETER)
        return reject(cells->context, "kind is %d, but only states and parameters have values",
                      (int)kind);
    if (!check_matrix(cells->context, "values", values))
        return false;
    if (first < 0 || first > count || values.cols > count - first)
        return reject(cells->context,
                      "values has %" PRId64 " columns from number %" PRId64
                      " on, but the model has %" PRId64 " %s; a cell is a row",
                      values.cols, first, count,
                      kind == STRIA_SYMBOL_STATE ? "states" : "parameters");
    return true;
}

static bool check_may_vary(const stria_cells *cells, span parameters)
{
    const program *p = &cells->intervals;

    for (const instruction *i = p->instructions; i < p->instructions + p->count; i++)
        if (i->op == OP_INPUT && i->source.index >= parameters.begin &&
            i->source.index < parameters.end)
            return reject(cells->context,
                          "'%s' is in the ends of an axis, so it cannot vary from cell to cell",
                          stria_model_name(cells->model, STRIA_SYMBOL_PARAMETER, i->source.index));
    return true;
}

entry_at find_out_of_range(view a, double limit, bool must_be_finite)
{
    const bool by_columns = a.cols == 1 || (a.rows > 1 && a.row_stride == 1);
    const view lines = by_columns ? a : transposed(a);

    for (int64_t j = 0; j < lines.cols; j++)
        for (int64_t i = 0; i < lines.rows; i++) {
            const int64_t at = i * lines.row_stride + j * lines.col_stride;
            const double x = is_single(a.type) ? ((float *)a.data)[at] : ((double *)a.data)[at];

            if (!(fabs(x) <= limit) && (must_be_finite || isfinite(x)))
                return by_columns ? (entry_at){i, j, x} : (entry_at){j, i, x};
        }
    return (entry_at){.row = -1};
}

bool check_range(const stria_cells *cells, const operand *x, bool are_weights)
{
    const bool narrows = is_single(cells->options.type) && !is_single(x->matrix.type);

    if (x->on_gpu || (!narrows && !are_weights))
        return true;

    const entry_at bad = find_out_of_range(x->matrix, narrows ? FLT_MAX : DBL_MAX, are_weights);
    return bad.row < 0 ||
           reject(cells->context, "%s has %g in row %" PRId64 ", column %" PRId64 ", which is %s",
                  x->name, bad.value, bad.row + 1, bad.col + 1,
                  isfinite(bad.value) ? "too large for float" : "not finite");
}

stria_status locate_values(stria_cells *cells, operand *values)
{
    return locate(cells->context, cells->engine->device, &values, 1);
}

stria_status finish_moving(stria_cells *cells, queue q)
{
    sync_queue(q);
    if (cells->staging.bytes > LARGE_BYTES)
        release(&cells->staging);
    return end_call(cells->context, cells->engine);
}

static void set_states(stria_cells *cells, queue q, int64_t first, operand x)
{
    const view fields = fields_in(cells, &cells->states, between(first, first + x.matrix.cols));

    move_values(cells, q, x, rows(fields, between(0, x.matrix.rows)), true);
    if (x.matrix.rows == 1)
        repeat_row(q, fields);
    cells->watch = (error_watch){0};
    if (!failed(q))
        note_set(cells, between(first, first + x.matrix.cols));
}

static void set_parameter(stria_cells *cells, queue q, int64_t index, operand x)
{
    const bool varies = x.matrix.rows > 1;

    if (varies)
        move_values(cells, q, x, reserve_fields(cells, q, &cells->given[index], 1, "a parameter"),
                    true);
    else
        move_number(q, x, &cells->parameters[index], true);
    if (failed(q))
        return;
    if (!varies)
        release(&cells->given[index]);
    for (int id = 0; varies != cells->varies[index] && id < PLAN_COUNT; id++)
        forget_plan(cells, id);
    cells->varies[index] = varies;
    cells->is_started = false;
}

static operand column_of(operand x, int64_t j)
{
    x.matrix = column(x.matrix, j);
    return x;
}

stria_status stria_cells_set(stria_cells *cells, stria_symbol_kind kind, int64_t first,
                             stria_matrix values)
{
    operand x = {.name = "values", .matrix = values};

    if (!cells || !check_symbols(cells, kind, first, values) || !check_rows(cells, values, true) ||
        (kind == STRIA_SYMBOL_PARAMETER && values.rows > 1 &&
         !check_may_vary(cells, between(first, first + values.cols))))
        return STRIA_BAD_ARGUMENT;

    const stria_status status = locate_values(cells, &x);
    if (status != STRIA_OK || !values.cols)
        return status;
    if (!check_range(cells, &x, false))
        return STRIA_BAD_ARGUMENT;

    const queue q = begin_call(cells->context, cells->engine);
    if (kind == STRIA_SYMBOL_STATE)
        set_states(cells, q, first, x);
    for (int64_t j = 0; kind == STRIA_SYMBOL_PARAMETER && j < values.cols; j++)
        set_parameter(cells, q, first + j, column_of(x, j));
    cells->is_consistent = false;
    drop_anchor(cells);
    return finish_moving(cells, q);
}

static void get_number(stria_cells *cells, queue q, double number, operand x)
{
    operand head = x;

    head.matrix = rows(x.matrix, between(0, 1));
    move_number(q, head, &number, false);
    if (x.on_gpu) {
        repeat_row(q, x.matrix);
        return;
    }

    const queue host = begin_host_work(cells->context, q);
    repeat_row(host, x.matrix);
    end_host_work(host, q);
}

int stria_cells_varies(const stria_cells *cells, int64_t parameter)
{
    return cells && parameter >= 0 && parameter < parameter_count(cells->model) &&
           cells->varies[parameter];
}

stria_status stria_cells_get(stria_cells *cells, stria_symbol_kind kind, int64_t first,
                             stria_matrix values)
{
    const bool of_states = kind == STRIA_SYMBOL_STATE;
    operand x = {.name = "values", .matrix = values};
    bool are_uniform = !of_states;
    double ends[AXES][2];

    if (!cells || !check_symbols(cells, kind, first, values))
        return STRIA_BAD_ARGUMENT;
    for (int64_t j = 0; j < values.cols; j++)
        are_uniform = are_uniform && !cells->varies[first + j];
    if (!check_rows(cells, values, are_uniform) || (of_states && !find_intervals(cells, ends)))
        return STRIA_BAD_ARGUMENT;

    const stria_status status = locate_values(cells, &x);
    if (status != STRIA_OK || !values.cols)
        return status;

    const queue q = begin_call(cells->context, cells->engine);
    if (of_states) {
        start_cells(cells, q);
        move_values(cells, q, x,
                    fields_in(cells, &cells->states, between(first, first + values.cols)), false);
    }
    for (int64_t j = 0; !of_states && j < values.cols; j++)
        if (cells->varies[first + j])
            move_values(cells, q, column_of(x, j),
                        fields_in(cells, &cells->given[first + j], between(0, 1)), false);
        else
            get_number(cells, q, cells->parameters[first + j], column_of(x, j));
    return finish_moving(cells, q);
}

stria_status stria_cells_get_mask(stria_cells *cells, stria_matrix values)
{
    operand x = {.name = "values", .matrix = values};
    double ends[AXES][2];

    if (!cells || !check_matrix(cells->context, "values", values) ||
        !check_rows(cells, values, false) || !find_intervals(cells, ends))
        return STRIA_BAD_ARGUMENT;
    if (values.cols != 1)
        return stria_fail(cells->context, STRIA_BAD_ARGUMENT,
                          "values has %" PRId64 " columns, not 1", values.cols);

    const stria_status status = locate_values(cells, &x);
    if (status != STRIA_OK)
        return status;

    const queue q = begin_call(cells->context, cells->engine);
    if (cells->model->features & STRIA_MODEL_MASK) {
        start_cells(cells, q);
        move_values(cells, q, x,
                    fields_in(cells, &cells->given[mask_field(cells->model)], between(0, 1)),
                    false);
    } else {
        get_number(cells, q, 1, x);
    }
    return finish_moving(cells, q);
}
