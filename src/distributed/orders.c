#include "distributed/orders.h"

#include "backend/queue.h"

typedef enum order_kind {
    DISMISS,
    HOLD,
    MEASURE,
    SCAN,
    READ_COLUMN,
    MULTIPLY,
    FACTOR,
    SUBSTITUTE
} order_kind;

typedef struct order {
    order_kind kind;
    stria_operation operation;
    stria_structure structure;
    bool scaled;
    int64_t number; /* of vectors, or of the column */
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
    case SCAN:
        scan_together(d);
        break;
    case READ_COLUMN:
        read_column_together(d, o.number);
        break;
    case MULTIPLY:
        multiply_together(d, o.operation != STRIA_PLAIN, o.number);
        break;
    case FACTOR:
        factor_together(d, o.structure, o.scaled);
        break;
    case SUBSTITUTE:
        substitute_together(d, o.operation, o.number);
        break;
    }
    share_failure(d);
    return true;
}

void serve(distributed *d)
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

static void norms(void *owner, queue q, bool transpose, norm_request request)
{
    distributed *d = owner;

    if (request.weights.data)
        copy(q, request.weights, column(d->attributes, ROW_SCALE));
    give(d, (order){MEASURE, operation_for(transpose), .scaled = request.weights.data != NULL});
    if (request.largest.data)
        copy(q, column(d->attributes, LARGEST), request.largest);
    copy(q, column(d->attributes, SUM), request.sum);
}

static void scan_structure(void *owner, queue q, structure_request request)
{
    distributed *d = owner;

    give(d, (order){.kind = SCAN});
    copy(q, diagonal_attribute(d), request.diagonal);
    for (int k = 0; request.sums.data && k < STRUCTURE_SUMS; k++)
        ((uint64_t *)request.sums.data)[k] = (uint64_t)d->sums[k];
}

/* A is first read here, so that a fault in B shows without that wait. */
static void measure(void *owner, queue q, norm_request of_columns, norm_request of_rows,
                    structure_request wanted)
{
    give(owner, (order){.kind = HOLD});
    norms(owner, q, false, of_columns);
    norms(owner, q, true, of_rows);
    if (wanted.diagonal.data)
        scan_structure(owner, q, wanted);
}

static void copy_columns(void *owner, queue q, span range, view to, copy_mode mode)
{
    distributed *d = owner;

    for (int64_t k = 0; k < length(range); k++) {
        copy_mode part = mode;

        part.col_scale = rows(mode.col_scale, between(k, k + 1));
        give(d, (order){READ_COLUMN, .number = range.begin + k});
        copy_as(q, some_vectors(d, 1), column(to, k), part);
    }
}

/* Has the ranks work on the columns of `from`, as many at a time as they can take. */
static void give_for_columns(distributed *d, order o, view from, view to, copy_mode mode)
{
    for (int64_t j = 0; j < from.cols; j += d->vectors.cols) {
        const span range = between(j, least(j + d->vectors.cols, from.cols));

        o.number = length(range);
        copy(d->q, columns(from, range), some_vectors(d, o.number));
        give(d, o);
        copy_as(d->q, some_vectors(d, o.number), columns(to, range), mode);
    }
}

static void multiply(void *owner, queue q, bool transpose, view x, view r)
{
    (void)q;
    give_for_columns(owner, (order){MULTIPLY, .operation = operation_for(transpose)}, x, r,
                     (copy_mode){.add = true});
}

static void factor(scaled_system *s)
{
    distributed *d = s->factors.owner;
    const pivot_table *table = &s->factors.table;
    const double *pivots = column(d->attributes, PIVOT).data;

    copy(d->q, s->row_scaling.forward, column(d->attributes, ROW_SCALE));
    copy(d->q, s->col_scaling.forward, column(d->attributes, COL_SCALE));
    give(d, (order){FACTOR, .structure = s->structure, .scaled = is_equilibrated(s)});
    copy(d->q, column(d->attributes, LARGEST), table->largest.host);
    copy(d->q, diagonal_attribute(d), table->diagonal.host);
    if (!failed(d->q))
        *(int64_t *)table->bad_pivot.host.data = d->bad_pivot;
    for (int64_t k = 0; pivots && k < s->a.rows && !failed(d->q); k++)
        ((int64_t *)table->interchanges.host.data)[k] = (int64_t)pivots[k];
}

static void solve(const scaled_system *s, queue q, stria_operation operation, view b)
{
    (void)q;
    give_for_columns(s->factors.owner, (order){SUBSTITUTE, .operation = operation}, b, b,
                     (copy_mode){0});
}

/* A^H is A, and A^T X = B is A conj(X) = conj(B). */
static void solve_definite(const scaled_system *s, queue q, stria_operation operation, view b)
{
    if (operation == STRIA_TRANSPOSE)
        conjugate_in_place(q, b);
    solve(s, q, STRIA_PLAIN, b);
    if (operation == STRIA_TRANSPOSE)
        conjugate_in_place(q, b);
}

external_system lead(distributed *d, int64_t rhs_width)
{
    static const operator_ops spread_matrix = {measure, scan_structure, norms, multiply,
                                               .copy_columns = copy_columns};
    static const factorization_ops lu = {"LU", .has_pivots = true, .factor = factor,
                                         .solve = solve};
    static const factorization_ops cholesky = {"Cholesky", FORM_CHOLESKY, .factor = factor,
                                               .solve = solve_definite};
    static const factorization_ops substitution = {"triangular substitution", FORM_TRIANGLE,
                                                   .factor = factor, .solve = solve};

    return (external_system){
        .type = d->a.source.type,
        .n = d->a.source.n,
        .name = d->a.source.name,
        .rhs_width = rhs_width,
        .matrix = {&spread_matrix, .owner = d},
        .structure = d->stated,
        .methods = {
            {[FORM_GENERAL] = &lu, [FORM_CHOLESKY] = &cholesky, [FORM_TRIANGLE] = &substitution}}};
}
