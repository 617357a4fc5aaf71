/* The calls of <stria/solve.h>: arguments in, the verdict and the report out. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"
#include "core/tuning.h"
#include "solve/measure.h"
#include "solve/verdict.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct stria_factors {
    stria_context *context;
    stria_options options; /* those it was made with */
    linear_system system;
    stria_status unusable; /* what a solve returns instead of solving, with this message */
    char message[MESSAGE_SIZE];
};

static stria_report blank_report(void)
{
    return (stria_report){.size = sizeof(stria_report),
                          .backward_error = NAN,
                          .forward_error = NAN,
                          .rcond = NAN,
                          .rcond_equilibrated = NAN,
                          .pivot_growth = NAN,
                          .log_abs_det = NAN,
                          .det_sign = {NAN, NAN}};
}

static bool check_report(stria_context *context, const stria_report *report)
{
    return context && (!report || check_sized(context, "report", report));
}

/* Hands the figures to the caller, and returns `status`. */
static stria_status deliver(stria_status status, stria_report figures, stria_report *report)
{
    figures.status = status;
    if (report)
        store_sized(report, &figures);
    return status;
}

/* Closes the call. If nothing failed, the figures decide its status. */
static stria_status conclude(stria_context *context, const linear_system *s, const findings *found)
{
    sync_queue(s->q);

    const stria_status status = end_call(context, s->q.backend);
    return status == STRIA_OK ? judge(context, s->a, found) : status;
}

static bool check_answer(stria_context *context, const char *name, view x, view a, int64_t cols)
{
    if (!check_right_side(context, name, x, a))
        return false;
    if (x.cols != cols)
        return reject(context, "%s has %" PRId64 " columns, but the answer has %" PRId64, name,
                      x.cols, cols);
    return true;
}

static bool check_sides(stria_context *context, view a, view b, view x)
{
    const bool same = x.data == b.data && (x.rows <= 1 || x.row_stride == b.row_stride) &&
                      (x.cols <= 1 || x.col_stride == b.col_stride);

    return check_right_side(context, "b", b, a) && check_answer(context, "x", x, a, b.cols) &&
           (same || check_apart(context, "x", x, "b", b));
}

/* Picks the back end for the operands, of which the first is the matrix, and opens the call. */
static stria_status begin_system(stria_context *context, const stria_options *options,
                                 linear_system *s, operand *const operands[], int count)
{
    const view a = operands[0]->matrix;
    const int64_t sides = count > 1 ? operands[1]->matrix.cols : 0;
    const job work = {
        .flops = lu_flops(a) * (1 + 6 * (double)sides / fmax((double)a.rows, 1)),
        .gpu_bytes = 2 * a.rows * (a.cols + sides) * element_size(a) -
                     workspace_bytes(&s->memory, context->gpu),
    };
    placement where;

    s->report = blank_report();
    s->report.n = a.rows;
    s->report.right_hand_sides = sides;

    const stria_status status = place(context, options->device, work, operands, count, &where);
    if (status != STRIA_OK)
        return status;
    if (s->q.backend != where.engine)
        clear_workspace(&s->memory);
    s->q = begin_call(context, where.engine);
    s->options = &context->options;
    s->memory.cpu = context->cpu;
    s->lu.pivoting = options->pivoting != STRIA_PIVOT_NONE;
    s->report.device = where.engine->device;
    note_fallback(&s->report, where.fallback);
    return STRIA_OK;
}

static view bring_in_finite(linear_system *s, const operand *b)
{
    const view local = bring_in(s->q, b, &s->memory.rooms[ROOM_RIGHT_SIDES]);

    if (!is_empty(local))
        measure_finite(s, b->name, local);
    return local;
}

/* The answer reaches `x` only when all of it is there, so a failure leaves `x` as it was. */
static stria_status solve_and_conclude(stria_context *context, linear_system *s,
                                       stria_operation operation, view b, const operand *x,
                                       stria_report *report)
{
    const view answer = reserve_like(s->q.backend, &s->memory.rooms[ROOM_ANSWER], x->matrix,
                                     x->matrix.type, "the answer");
    const findings found = solve_right_sides(s, operation, b, answer);

    if (is_resident(s->q, x))
        copy(s->q, answer, x->matrix);
    else
        download(s->q, answer, x->matrix);
    return deliver(conclude(context, s, &found), found.report, report);
}

/* Float factors save a part of n^3 operations, and each right-hand side then costs several n^2. */
static bool mixed_pays(const linear_system *s, int64_t sides)
{
    const int64_t size = s->a.rows * (is_complex(s->a.type) ? 2 : 1);

    return !is_single(s->a.type) && sides <= s->a.rows / MIXED_ROWS_PER_SIDE &&
           size >= (s->report.device == STRIA_DEVICE_GPU ? MIXED_ROWS_GPU : MIXED_ROWS_CPU);
}

static void clear_system(void *state)
{
    clear_workspace(&((linear_system *)state)->memory);
}

stria_status stria_solve(stria_context *context, stria_matrix a, stria_matrix b, stria_matrix x,
                         stria_report *report)
{
    operand matrix = {.name = "a", .matrix = a};
    operand sides = {.name = "b", .matrix = b};
    operand answer = {.name = "x", .matrix = x};

    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_square(context, "a", a) || !check_sides(context, a, b, x) ||
        !check_apart(context, "x", x, "a", a))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);

    linear_system *s = cached_state(context, CACHE_SOLVE, sizeof *s, clear_system);
    if (!s)
        return deliver(STRIA_OUT_OF_MEMORY, blank_report(), report);
    const stria_status status =
        begin_system(context, &context->options, s, (operand *[]){&matrix, &sides, &answer}, 3);
    if (status != STRIA_OK)
        return deliver(status, s->report, report);

    const stria_precision precision = context->options.precision;
    const view local_b = bring_in_finite(s, &sides);
    s->a = bring_in(s->q, &matrix, &s->memory.rooms[ROOM_MATRIX]);
    factorize(s, precision == STRIA_PRECISION_MIXED ||
                     (precision == STRIA_PRECISION_AUTO && mixed_pays(s, b.cols)));
    return solve_and_conclude(context, s, STRIA_PLAIN, local_b, &answer, report);
}

/* Remembers why the handle cannot solve. */
static stria_status disable(stria_factors *factors, stria_status status)
{
    factors->unusable = status;
    memcpy(factors->message, factors->context->message, sizeof factors->message);
    return status;
}

stria_status stria_refactorize(stria_factors *factors, stria_matrix a, stria_report *report)
{
    if (!factors || !check_report(factors->context, report))
        return STRIA_BAD_ARGUMENT;

    stria_context *context = factors->context;
    linear_system *s = &factors->system;
    operand matrix = {.name = "a", .matrix = a};

    if (!check_square(context, "a", a))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    stria_status status = begin_system(context, &factors->options, s, (operand *[]){&matrix}, 1);
    if (status != STRIA_OK)
        return deliver(disable(factors, status), s->report, report);

    s->a = reserve_like(s->q.backend, &s->memory.rooms[ROOM_MATRIX], a, a.type, "a copy of a");
    if (is_resident(s->q, &matrix))
        copy(s->q, a, s->a);
    else
        upload(s->q, a, s->a);
    factorize(s, factors->options.precision == STRIA_PRECISION_MIXED);
    status = conclude(context, s, &(findings){.report = s->report});
    disable(factors, status == STRIA_ILL_CONDITIONED ? STRIA_OK : status);
    return deliver(status, s->report, report);
}

stria_status stria_factorize(stria_context *context, stria_matrix a, stria_factors **factors,
                             stria_report *report)
{
    if (factors)
        *factors = NULL;
    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!factors)
        return deliver(stria_fail(context, STRIA_BAD_ARGUMENT, "factors is NULL"), blank_report(),
                       report);

    stria_factors *made = calloc(1, sizeof *made);
    if (!made)
        return deliver(stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory"),
                       blank_report(), report);
    made->context = context;
    made->options = context->options;

    const stria_status status = stria_refactorize(made, a, report);
    if (status == STRIA_OK || status == STRIA_ILL_CONDITIONED || status == STRIA_SINGULAR)
        *factors = made;
    else
        stria_factors_destroy(made);
    return status;
}

static stria_status refuse(const stria_factors *factors)
{
    if (factors->unusable == STRIA_SINGULAR)
        return stria_fail(factors->context, STRIA_SINGULAR, "%s", factors->message);
    return stria_fail(factors->context, STRIA_BAD_ARGUMENT, "factors holds no factorization: %s",
                      factors->message);
}

/* `b` is NULL for the identity. */
static stria_status solve_with(stria_factors *factors, stria_operation operation, operand *b,
                               operand *x, stria_report *report)
{
    stria_context *context = factors->context;
    linear_system *s = &factors->system;

    stria_status status = locate(context, s->report.device, (operand *[]){x, b}, b ? 2 : 1);
    if (status != STRIA_OK)
        return deliver(status, s->report, report);
    begin_call(context, s->q.backend);
    status =
        solve_and_conclude(context, s, operation, b ? bring_in_finite(s, b) : no_view(), x, report);

    /* A fallback that did not finish has taken the old factors with it. */
    if (!s->factored)
        disable(factors, status);
    return status;
}

stria_status stria_factors_solve(stria_factors *factors, stria_operation operation, stria_matrix b,
                                 stria_matrix x, stria_report *report)
{
    operand sides = {.name = "b", .matrix = b};
    operand answer = {.name = "x", .matrix = x};

    if (!factors || !check_report(factors->context, report))
        return STRIA_BAD_ARGUMENT;
    if (factors->unusable)
        return deliver(refuse(factors), factors->system.report, report);
    if (!check_operation(factors->context, operation) ||
        !check_sides(factors->context, factors->system.a, b, x))
        return deliver(STRIA_BAD_ARGUMENT, factors->system.report, report);
    return solve_with(factors, operation, &sides, &answer, report);
}

stria_status stria_factors_inverse(stria_factors *factors, stria_matrix inverse,
                                   stria_report *report)
{
    operand answer = {.name = "inverse", .matrix = inverse};

    if (!factors || !check_report(factors->context, report))
        return STRIA_BAD_ARGUMENT;
    if (factors->unusable)
        return deliver(refuse(factors), factors->system.report, report);
    if (!check_answer(factors->context, "inverse", inverse, factors->system.a,
                      factors->system.a.cols))
        return deliver(STRIA_BAD_ARGUMENT, factors->system.report, report);
    return solve_with(factors, STRIA_PLAIN, NULL, &answer, report);
}

stria_status stria_factors_determinant(stria_factors *factors, double sign[2], double *log_abs)
{
    if (!factors)
        return STRIA_BAD_ARGUMENT;
    if (!sign || !log_abs)
        return stria_fail(factors->context, STRIA_BAD_ARGUMENT, "%s is NULL",
                          sign ? "log_abs" : "sign");
    if (factors->unusable && !(factors->unusable == STRIA_SINGULAR && factors->system.lu.pivoting))
        return refuse(factors);
    memcpy(sign, factors->system.report.det_sign, sizeof factors->system.report.det_sign);
    *log_abs = factors->system.report.log_abs_det;
    return STRIA_OK;
}

void stria_factors_destroy(stria_factors *factors)
{
    if (factors)
        clear_workspace(&factors->system.memory);
    free(factors);
}
