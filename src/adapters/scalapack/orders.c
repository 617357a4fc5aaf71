#include "adapters/scalapack/orders.h"

#include "backend/queue.h"

typedef enum order_kind {
    DISMISS,
    HOLD,
    MEASURE,
    READ_COLUMN,
    MULTIPLY,
    FACTOR,
    SUBSTITUTE
} order_kind;

typedef struct order {
    order_kind kind;
    stria_operation operation;
    bool scaled;
    int64_t number; /* of sides, or of the column */
} order;

/* The root's order counts. False if that is the last. */
static bool carry_out(distributed *d, order o)
{
    MPI_Bcast(&o, sizeof o, MPI_BYTE, ROOT, d->grid.ranks);
    switch (o.kind) {
    case DISMISS:
        return false;
    case HOLD:
        hold_share(&d->a);
        break;
    case MEASURE:
        measure_together(d, o.operation != STRIA_PLAIN, o.scaled);
        break;
    case READ_COLUMN:
        read_column_together(d, o.number);
        break;
    case MULTIPLY:
        multiply_together(d, o.operation != STRIA_PLAIN, o.number);
        break;
    case FACTOR:
        factor_together(d, o.scaled);
        break;
    case SUBSTITUTE:
        substitute_together(d, o.operation, o.number);
        break;
    }
    share_failure(d);
    return true;
}

void follow(distributed *d)
{
    bool has_work = true;

    while (has_work)
        has_work = carry_out(d, (order){0});
}

void dismiss(distributed *d)
{
    carry_out(d, (order){.kind = DISMISS});
}

static void give(distributed *d, order o)
{
    if (!failed(d->q))
        carry_out(d, o);
}

static stria_operation operation_for(bool transpose)
{
    return transpose ? STRIA_TRANSPOSE : STRIA_PLAIN;
}

/* A is first read here, so that a fault in B shows without that wait. */
static void measure(void *holder, bool transpose, norm_request request)
{
    distributed *d = holder;

    if (!d->a.is_held && !d->is_factored)
        give(d, (order){.kind = HOLD});
    if (request.weights.data)
        copy(d->q, request.weights, column(d->figures, ROW_SCALE));
    give(d, (order){MEASURE, operation_for(transpose), .scaled = request.weights.data != NULL});
    copy(d->q, column(d->figures, LARGEST), request.largest);
    copy(d->q, column(d->figures, SUM), request.sum);
}

static void read_column(void *holder, int64_t j, view to)
{
    distributed *d = holder;

    give(d, (order){READ_COLUMN, .number = j});
    copy(d->q, some_sides(d, 1), to);
}

static void subtract(void *holder, bool transpose, view x, view r)
{
    distributed *d = holder;

    copy(d->q, x, some_sides(d, x.cols));
    give(d, (order){MULTIPLY, operation_for(transpose), .number = x.cols});
    copy_as(d->q, some_sides(d, x.cols), r, (copy_mode){.add = true});
}

static void factor(void *holder, view row_scale, view col_scale, external_factors found)
{
    distributed *d = holder;
    const double *pivots = column(d->figures, PIVOT).data;

    copy(d->q, row_scale, column(d->figures, ROW_SCALE));
    copy(d->q, col_scale, column(d->figures, COL_SCALE));
    give(d, (order){FACTOR, .scaled = row_scale.data != NULL});
    copy(d->q, column(d->figures, LARGEST), found.largest);
    copy(d->q, diagonal_figures(d), found.diagonal);
    for (int64_t k = 0; pivots && k < found.pivots.rows && !failed(d->q); k++)
        ((int64_t *)found.pivots.data)[k] = (int64_t)pivots[k];
}

static void substitute(void *holder, stria_operation operation, view b)
{
    distributed *d = holder;

    copy(d->q, b, some_sides(d, b.cols));
    give(d, (order){SUBSTITUTE, operation, .number = b.cols});
    copy(d->q, some_sides(d, b.cols), b);
}

external_matrix lead(distributed *d)
{
    return (external_matrix){.type = d->a.source.type,
                             .n = d->a.source.n,
                             .name = d->a.source.name,
                             .side_width = d->sides.cols,
                             .holder = d,
                             .measure = measure,
                             .read_column = read_column,
                             .subtract_product = subtract,
                             .factor = factor,
                             .substitute = substitute};
}
