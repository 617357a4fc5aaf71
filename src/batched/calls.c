/* The calls of <stria/batched.h>: each describes its arrays, and hands them to one driver. */
#include "stria/batched.h"

#include "batched/arguments.h"
#include "batched/run.h"
#include "core/arguments.h"
#include "core/context.h"

#include <inttypes.h>
#include <stdio.h>

enum { READS = 1, WRITES = 2, SQUARE = 4 };

stria_status stria_item_status(int32_t info)
{
    switch (info) {
    case 0:
        return STRIA_OK;
    case STRIA_ITEM_NON_FINITE:
        return STRIA_NON_FINITE;
    case STRIA_ITEM_ILL_CONDITIONED:
        return STRIA_ILL_CONDITIONED;
    case STRIA_ITEM_INACCURATE:
        return STRIA_INACCURATE;
    default:
        return info > 0 ? STRIA_SINGULAR : STRIA_BAD_ARGUMENT;
    }
}

static void add_batch(batch_request *r, role which, const char *name, batch a, int use)
{
    r->arguments[which] =
        (argument){name, a, .reads = use & READS, .writes = use & WRITES, .square = use & SQUARE};
}

/* `entries` for each item, unless `data` is NULL. */
static void add_array(batch_request *r, role which, const char *name, const void *data,
                      stria_type type, int64_t entries, int use)
{
    if (data)
        add_batch(r, which, name, flat_batch(data, type, r->count, entries), use);
}

static batch_request start_request(batch_task task, const char *name, batch a, int use)
{
    batch_request r = {.task = task, .count = a.count};

    add_batch(&r, ROLE_A, name, a, use);
    add_array(&r, ROLE_SIZES, "sizes", a.sizes, STRIA_INT64, 1, READS);
    return r;
}

static bool add_report(stria_context *context, batch_request *r, const stria_batch_report *given)
{
    const bool is_tridiagonal = r->task == TASK_TRIDIAGONAL;
    stria_batch_report report = {.size = sizeof report};

    if (!given)
        return true;
    if (!check_sized(context, "report", given))
        return false;
    store_sized(&report, given);
    if (report.backward_error && r->task != TASK_SOLVE)
        return reject(context,
                      "report.backward_error is only for calls that solve with dense matrices");
    if (report.rcond && r->task == TASK_CHOLESKY)
        return reject(context, "report.rcond is not for stria_batch_cholesky()");
    if (report.rcond && (is_tridiagonal || r->task == TASK_SUBSTITUTE))
        return reject(context, "report.rcond is only for calls that are given dense matrices");
    add_array(r, ROLE_INFO, "report.info", report.info, INT32_BITS,
              is_tridiagonal ? batch_in(r, ROLE_B).cols : 1, WRITES);
    add_array(r, ROLE_ERROR, "report.backward_error", report.backward_error, STRIA_DOUBLE, 1,
              WRITES);
    add_array(r, ROLE_RCOND, "report.rcond", report.rcond, STRIA_DOUBLE, 1, WRITES);
    return true;
}

static void store_tally(stria_batch_report *given, tally found)
{
    stria_batch_report report = {.size = sizeof report};

    store_sized(&report, given);
    report.device = found.device;
    report.failures = found.failures;
    report.first_failure = found.first.index;
    report.gravest_failure = found.gravest.index;
    report.gravest_info = found.gravest.info;
    store_sized(given, &report);
}

static stria_status report_failures(stria_context *context, batch_task task, tally found)
{
    static const char *const troubles[] = {
        [-STRIA_ITEM_NON_FINITE] = "holds NaN or Inf, or overflows",
        [-STRIA_ITEM_ILL_CONDITIONED] = "is singular to working precision",
        [-STRIA_ITEM_INACCURATE] = "has a large backward error or pivot growth",
        [-STRIA_ITEM_BAD_SIZE] = "has a size that is out of range"};
    const bool is_indefinite = task == TASK_CHOLESKY && found.first.info > 0;
    char singular[64];

    (void)snprintf(singular, sizeof singular, "%s in column %" PRId32,
                   is_indefinite ? "is not positive definite" : "has a zero pivot",
                   found.first.info);
    return stria_fail(
        context, is_indefinite ? STRIA_NOT_DEFINITE : stria_item_status(found.first.info),
        "%" PRId64 " of the batch failed; the first, at index %" PRId64 ", %s", found.failures,
        found.first.index, found.first.info > 0 ? singular : troubles[-found.first.info]);
}

/* Factors that the caller gets or gives keep LAPACK's contract, and are not checked. */
static item_checks checks_for(const batch_request *r, bool skip_condition)
{
    const bool solves = r->task == TASK_SOLVE || r->task == TASK_INVERSE;
    const bool is_wanted = !skip_condition || (r->is_checked && array_in(r, ROLE_RCOND));

    return (item_checks){.growth = (solves || r->task == TASK_DETERMINANT) &&
                                   (is_wanted || r->is_checked),
                         .condition = solves && is_wanted,
                         .underflow = solves && r->is_checked};
}

static stria_status submit(stria_context *context, batch_request *r, stria_batch_report *report)
{
    tally found = {0};

    if (!context || !add_report(context, r, report) || !check_request(context, r))
        return STRIA_BAD_ARGUMENT;
    /* Without exchanges a zero pivot would not mean that the determinant is zero. */
    r->pivoting = context->options.pivoting != STRIA_PIVOT_NONE || r->task == TASK_DETERMINANT;
    r->checks = checks_for(r, context->options.skip_condition);

    stria_status status = locate_request(context, r);
    if (status == STRIA_OK)
        status = run_request(context, r, &found);
    if (status != STRIA_OK)
        return status;
    if (report)
        store_tally(report, found);
    return found.failures > 0 ? report_failures(context, r->task, found) : STRIA_OK;
}

static stria_status submit_solve(stria_context *context, batch_request *r, batch b, batch x,
                                 stria_batch_report *report)
{
    add_batch(r, ROLE_B, "b", b, READS);
    add_batch(r, ROLE_X, "x", x, WRITES);
    return submit(context, r, report);
}

stria_status stria_batch_solve(stria_context *context, stria_batch a, stria_batch b, stria_batch x,
                               stria_batch_report *report)
{
    batch_request r = start_request(TASK_SOLVE, "a", a, READS | SQUARE);
    return submit_solve(context, &r, b, x, report);
}

stria_status stria_batch_solve_checked(stria_context *context, stria_batch a, stria_batch b,
                                       stria_batch x, stria_batch_report *report)
{
    batch_request r = start_request(TASK_SOLVE, "a", a, READS | SQUARE);

    r.is_checked = true;
    return submit_solve(context, &r, b, x, report);
}

stria_status stria_batch_factor(stria_context *context, stria_batch a, int32_t *pivots,
                                stria_batch_report *report)
{
    batch_request r = start_request(TASK_FACTOR, "a", a, READS | WRITES | SQUARE);

    if (context && !pivots && has_elements(a) && context->options.pivoting != STRIA_PIVOT_NONE)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "pivots is NULL");
    /* What lies past a smaller item's pivots must come back from a GPU as it was. */
    add_array(&r, ROLE_PIVOTS, "pivots", pivots, INT32_BITS, a.rows,
              a.sizes ? READS | WRITES : WRITES);
    return submit(context, &r, report);
}

/* An upper triangle is the lower one of the transposed view. */
stria_status stria_batch_cholesky(stria_context *context, stria_triangle half, stria_batch a,
                                  stria_batch_report *report)
{
    batch lower = a;

    if (!check_half(context, half))
        return STRIA_BAD_ARGUMENT;
    if (half == STRIA_UPPER) {
        lower.row_stride = a.col_stride;
        lower.col_stride = a.row_stride;
    }

    batch_request r = start_request(TASK_CHOLESKY, "a", lower, READS | WRITES | SQUARE);
    return submit(context, &r, report);
}

stria_status stria_batch_substitute(stria_context *context, stria_operation operation,
                                    stria_batch lu, const int32_t *pivots, stria_batch b,
                                    stria_batch x, stria_batch_report *report)
{
    batch_request r = start_request(TASK_SUBSTITUTE, "lu", lu, READS | SQUARE);

    if (context && !check_operation(context, operation))
        return STRIA_BAD_ARGUMENT;
    r.operation = operation;
    add_array(&r, ROLE_PIVOTS, "pivots", pivots, INT32_BITS, lu.rows, READS);
    return submit_solve(context, &r, b, x, report);
}

stria_status stria_batch_inverse(stria_context *context, stria_batch a, stria_batch inverse,
                                 stria_batch_report *report)
{
    batch_request r = start_request(TASK_INVERSE, "a", a, READS | SQUARE);

    add_batch(&r, ROLE_X, "inverse", inverse, WRITES | SQUARE);
    return submit(context, &r, report);
}

static stria_status submit_determinant(stria_context *context, batch a, void *values,
                                       double *log_abs, bool is_checked, stria_batch_report *report)
{
    batch_request r = start_request(TASK_DETERMINANT, "a", a, READS | SQUARE);

    r.is_checked = is_checked;
    if (context && !values && a.count > 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "values is NULL");
    add_array(&r, ROLE_VALUES, "values", values, a.type, 1, WRITES);
    add_array(&r, ROLE_LOG_ABS, "log_abs", log_abs, STRIA_DOUBLE, 1, WRITES);
    return submit(context, &r, report);
}

stria_status stria_batch_determinant(stria_context *context, stria_batch a, void *values,
                                     double *log_abs, stria_batch_report *report)
{
    return submit_determinant(context, a, values, log_abs, false, report);
}

stria_status stria_batch_determinant_checked(stria_context *context, stria_batch a, void *values,
                                             double *log_abs, stria_batch_report *report)
{
    return submit_determinant(context, a, values, log_abs, true, report);
}

stria_status stria_batch_tridiagonal(stria_context *context, stria_bands a, stria_batch b,
                                     stria_batch x, stria_batch_report *report)
{
    batch_request r = start_request(TASK_TRIDIAGONAL, "diagonal", a.diagonal, READS);

    r.periodic = a.periodic != 0;
    add_batch(&r, ROLE_LOWER, "lower", a.lower, READS);
    add_batch(&r, ROLE_UPPER, "upper", a.upper, READS);
    return submit_solve(context, &r, b, x, report);
}

stria_status stria_batch_reserve(stria_context *context)
{
    return context ? reserve_on_gpu(context) : STRIA_BAD_ARGUMENT;
}
