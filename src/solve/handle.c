/* The calls on a stria_factors. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "solve/call.h"
#include "solve/cholesky_factor.h"
#include "solve/factorize.h"
#include "solve/promotion.h"
#include "solve/setup.h"
#include "solve/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct stria_factors {
    stria_context *context;
    stria_options options; /* those it was made with; their pointers are not used */
    linear_system system;
    stria_report report;   /* of the present factors */
    bool has_copy;         /* of its matrix */
    stria_status unusable; /* what a solve returns instead of solving, with this message */
    char message[MESSAGE_SIZE];
};

/* NULL if memory ran out. */
static stria_factors *new_handle(stria_context *context)
{
    stria_factors *made = calloc(1, sizeof *made);

    if (!made) {
        stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
        return NULL;
    }
    made->context = context;
    made->options = context->options;
    return made;
}

void stria_factors_destroy(stria_factors *factors)
{
    if (!factors)
        return;
    return_workspace(factors->context, &factors->system);
    clear_system(&factors->system);
    free(factors);
}

static stria_status hand_over(stria_factors *made, stria_status status, stria_factors **factors)
{
    if (factors &&
        (status == STRIA_OK || status == STRIA_ILL_CONDITIONED || status == STRIA_SINGULAR))
        *factors = made;
    else
        stria_factors_destroy(made);
    return status;
}

/* Remembers how a factorization went: whether the handle can solve, and if not why. */
static stria_status remember(stria_factors *factors, stria_status status, stria_report report)
{
    factors->report = report;
    factors->unusable = status == STRIA_ILL_CONDITIONED ? STRIA_OK : status;
    memcpy(factors->message, factors->context->message, sizeof factors->message);
    return status;
}

static stria_status fill_handle(stria_factors *factors, solve_request r, stria_report *report)
{
    stria_context *context = factors->context;
    linear_system *s = &factors->system;

    r.options = &factors->options;
    factors->has_copy = false;
    stria_status status = begin_system(context, s, &r);
    if (status != STRIA_OK)
        return deliver(remember(factors, status, s->report), s->report, report);

    set_up_system(context, s, &r);
    if (r.factored) {
        if (!r.has_matrix)
            (void)snprintf(s->scaled.name, sizeof s->scaled.name, "the matrix of %s",
                           r.factor_path);
        load_saved(s);
    } else {
        start_factors(s, factors->options.precision == STRIA_PRECISION_MIXED);
        accept_factors(s);
        read_again(&s->pipe, &s->matrix.entries);
        finish_saving(s);
    }

    solve_outcome found = {.report = s->report};
    status = conclude(context, s, &found);
    factors->has_copy = r.keep_copy && stria_status_kind_of(status) <= STRIA_KIND_NUMERICAL;
    return deliver(remember(factors, status, found.report), found.report, report);
}

static stria_status make_handle(stria_context *context, solve_request r, stria_factors **factors,
                                stria_report *report)
{
    stria_factors *made = new_handle(context);

    if (!made)
        return deliver(STRIA_OUT_OF_MEMORY, blank_report(), report);
    borrow_workspace(context, &made->system);
    return hand_over(made, fill_handle(made, r, report), factors);
}

static solve_request request_for_copy(view a)
{
    return (solve_request){.source = source_of_matrix(a), .has_matrix = true, .keep_copy = true};
}

static bool check_present(stria_context *context, const char *name, const void *pointer)
{
    return pointer || reject(context, "%s is NULL", name);
}

stria_status stria_factorize(stria_context *context, stria_matrix a, stria_factors **factors,
                             stria_report *report)
{
    if (factors)
        *factors = NULL;
    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_present(context, "factors", factors) || !check_square(context, "a", a))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    return make_handle(context, request_for_copy(a), factors, report);
}

stria_status stria_refactorize(stria_factors *factors, stria_matrix a, stria_report *report)
{
    if (!factors || !check_report(factors->context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_square(factors->context, "a", a))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    return fill_handle(factors, request_for_copy(a), report);
}

stria_status stria_factorize_source(stria_context *context, const stria_source *a,
                                    const char *factor_path, int flags, stria_factors **factors,
                                    stria_report *report)
{
    char target[PATH_MAX];
    solve_request r = {.has_matrix = true,
                       .factor_path = behind_link(factor_path, target),
                       .must_resume = flags & STRIA_RESUME};

    if (factors)
        *factors = NULL;
    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if ((flags & ~STRIA_RESUME) && !reject(context, "flags cannot be %d", flags))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    if ((r.must_resume && !check_present(context, "factor_path", factor_path)) ||
        !check_source(context, a, false, &r.source))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    return make_handle(context, r, factors, report);
}

/* The header tells what the job is, so it is read in a call of its own. */
static stria_status read_request(stria_factors *made, solve_request *r)
{
    stria_context *context = made->context;
    linear_system *s = &made->system;
    const factor_header *h = &s->saved.header;

    s->q = begin_call(context, context->cpu);
    open_saved(s, r->factor_path);

    const stria_status status = end_call(context, context->cpu);
    if (status != STRIA_OK)
        return status;
    if (r->has_matrix && (r->source.n != h->n || r->source.type != h->type))
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "the matrix is %s of size %lld, but %s has %s factors of size %lld",
                          type_name(r->source.type), (long long)r->source.n, r->factor_path,
                          type_name(h->type), (long long)h->n);
    r->source.type = h->type;
    r->source.n = h->n;
    return STRIA_OK;
}

/* It leaves memory for right-hand sides like `b`. */
static stria_status open_handle(stria_context *context, const char *factor_path,
                                const stria_source *a, view b, stria_factors **factors,
                                stria_report *report)
{
    solve_request r = {.has_matrix = a != NULL,
                       .nrhs = b.cols,
                       .rhs_type = b.type,
                       .factor_path = factor_path,
                       .factored = true};

    if (factors)
        *factors = NULL;
    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_present(context, "factor_path", factor_path) ||
        (a && !check_source(context, a, false, &r.source)))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);

    stria_factors *made = new_handle(context);
    const stria_status status = made ? read_request(made, &r) : STRIA_OUT_OF_MEMORY;
    if (status != STRIA_OK)
        return hand_over(made, deliver(status, blank_report(), report), factors);
    return hand_over(made, fill_handle(made, r, report), factors);
}

stria_status stria_factors_open(stria_context *context, const char *factor_path,
                                const stria_source *a, stria_factors **factors,
                                stria_report *report)
{
    return open_handle(context, factor_path, a, (view){0}, factors, report);
}

stria_status stria_factors_matrix(stria_factors *factors, stria_matrix a)
{
    operand target = {.name = "a", .matrix = a};
    buffer staging = {0};

    if (!factors)
        return STRIA_BAD_ARGUMENT;

    stria_context *context = factors->context;
    const scaled_system *s = &factors->system.scaled;
    if (!factors->has_copy)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "factors holds no copy of a matrix");
    if (!check_answer(context, "a", a, s->a, s->a.cols))
        return STRIA_BAD_ARGUMENT;

    const stria_status status =
        locate(context, factors->system.report.device, (operand *[]){&target}, 1);
    if (status != STRIA_OK || is_empty(a))
        return status;

    const queue q = begin_call(context, factors->system.q.backend);
    const view staged = stage_operand(q, &target, &staging);
    s->matrix.ops->copy_columns(s->matrix.owner, q, between(0, a.cols), staged, (copy_mode){0});
    stage_out(q, staged, &target);
    sync_queue(q);
    release(&staging);
    return end_call(context, q.backend);
}

stria_status stria_factors_report(stria_factors *factors, stria_report *report)
{
    if (!factors || !check_report(factors->context, report))
        return STRIA_BAD_ARGUMENT;

    const solve_outcome found = {.report = factors->report};
    const stria_status status =
        factors->unusable ? stria_fail(factors->context, factors->unusable, "%s", factors->message)
                          : judge(factors->context, &factors->system.scaled, &found);
    return deliver(status, found.report, report);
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
    const view borrowed = s->matrix.entries.memory;

    if (borrowed.data && !check_apart(context, x->name, x->matrix, "a", borrowed))
        return deliver(STRIA_BAD_ARGUMENT, s->report, report);
    stria_status status = locate(context, s->report.device, (operand *[]){x, b}, b ? 2 : 1);
    if (status != STRIA_OK)
        return deliver(status, s->report, report);

    const queue q = begin_call(context, s->q.backend);
    const located rhs = b ? locate_for(q, b) : (located){no_view(), true};
    start_traffic(s);
    set_up_rhs(s, b ? b->matrix : x->matrix);
    check_right_hand_sides(s, rhs);
    check_rounding(context, s, rhs);
    status = solve_and_conclude(context, s, operation, rhs, x, report);

    /* A fallback that did not finish has taken the old factors with it. */
    if (s->state != FACTORS_ACCEPTED)
        remember(factors, status, s->report);
    else if (strcmp(s->report.fallback, factors->report.fallback) != 0)
        remember(factors, STRIA_OK, s->report);
    return status;
}

stria_status stria_factors_solve(stria_factors *factors, stria_operation operation, stria_matrix b,
                                 stria_matrix x, stria_report *report)
{
    operand rhs = {.name = "b", .matrix = b};
    operand answer = {.name = "x", .matrix = x};

    if (!factors || !check_report(factors->context, report))
        return STRIA_BAD_ARGUMENT;
    if (factors->unusable)
        return deliver(refuse(factors), factors->system.report, report);
    if (!check_operation(factors->context, operation) ||
        !check_b_and_x(factors->context, factors->system.scaled.a, b, x))
        return deliver(STRIA_BAD_ARGUMENT, factors->system.report, report);
    return solve_with(factors, operation, &rhs, &answer, report);
}

stria_status stria_solve_saved(stria_context *context, stria_operation operation,
                               const char *factor_path, const stria_source *a, stria_matrix b,
                               stria_matrix x, stria_report *report)
{
    stria_report opened = blank_report();
    stria_report solved = blank_report();
    stria_factors *factors = NULL;

    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_matrix(context, "b", b))
        return deliver(STRIA_BAD_ARGUMENT, opened, report);

    stria_status status = open_handle(context, factor_path, a, b, &factors, &opened);
    if (!factors)
        return deliver(status, opened, report);
    status = stria_factors_solve(factors, operation, b, x, &solved);
    stria_factors_destroy(factors);
    solved.traffic.read += opened.traffic.read;
    solved.traffic.to_gpu += opened.traffic.to_gpu;
    solved.io_wait_seconds += opened.io_wait_seconds;
    return deliver(status, solved, report);
}

stria_status stria_factors_inverse(stria_factors *factors, stria_matrix inverse,
                                   stria_report *report)
{
    operand answer = {.name = "inverse", .matrix = inverse};

    if (!factors || !check_report(factors->context, report))
        return STRIA_BAD_ARGUMENT;
    if (factors->unusable)
        return deliver(refuse(factors), factors->system.report, report);
    if (!check_answer(factors->context, "inverse", inverse, factors->system.scaled.a,
                      factors->system.scaled.a.cols))
        return deliver(STRIA_BAD_ARGUMENT, factors->system.report, report);
    return solve_with(factors, STRIA_PLAIN, NULL, &answer, report);
}

static void take_full_factors(linear_system *s)
{
    fall_back(s, "mixed precision given up: the determinant needs full factors");
}

static void refactor(stria_factors *factors, void (*replace)(linear_system *s))
{
    linear_system *s = &factors->system;

    begin_call(factors->context, s->q.backend);
    replace(s);

    solve_outcome found = {.report = s->report};
    const stria_status status = conclude(factors->context, s, &found);
    remember(factors, status, found.report);
}

stria_status stria_factors_determinant(stria_factors *factors, double sign[2], double *log_abs)
{
    if (!factors || !check_present(factors->context, "sign", sign) ||
        !check_present(factors->context, "log_abs", log_abs))
        return STRIA_BAD_ARGUMENT;

    const stria_report *report = &factors->system.report;
    if (!factors->unusable && report->precision == STRIA_PRECISION_MIXED) {
        refactor(factors, take_full_factors);
        if (factors->unusable && factors->unusable != STRIA_SINGULAR)
            return factors->unusable;
    }
    if (factors->unusable && (factors->unusable != STRIA_SINGULAR || isnan(report->log_abs_det)))
        return refuse(factors);
    memcpy(sign, report->det_sign, sizeof report->det_sign);
    *log_abs = report->log_abs_det;
    if (isnan(*log_abs))
        return stria_fail(
            factors->context, STRIA_INACCURATE,
            "the factors of %s are too inaccurate to give its determinant (pivot growth %.2g)",
            factors->system.scaled.name, report->pivot_growth);
    return STRIA_OK;
}

stria_status stria_get_cholesky_factor(stria_factors *factors, stria_matrix l)
{
    operand target = {.name = "l", .matrix = l};

    if (!factors)
        return STRIA_BAD_ARGUMENT;

    stria_context *context = factors->context;
    linear_system *s = &factors->system;
    const view borrowed = s->matrix.entries.memory;
    if (factors->unusable)
        return refuse(factors);
    if (!check_answer(context, "l", l, s->scaled.a, s->scaled.a.cols) ||
        (borrowed.data && !check_apart(context, "l", l, "a", borrowed)))
        return STRIA_BAD_ARGUMENT;
    if (s->scaled.factors.ops->form != FORM_CHOLESKY || is_mixed(&s->scaled))
        refactor(factors, insist_on_cholesky);
    if (factors->unusable)
        return factors->unusable;
    if (s->scaled.factors.ops->form != FORM_CHOLESKY && !is_empty(l))
        return stria_fail(context, STRIA_NOT_DEFINITE,
                          "%s has no Cholesky factor, as its method is %s; the structure "
                          "\"definite\" asks for one",
                          s->scaled.name, s->report.method);

    const stria_status status = locate(context, s->report.device, (operand *[]){&target}, 1);
    if (status != STRIA_OK || is_empty(l))
        return status;
    copy_cholesky_factor(s, locate_for(begin_call(context, s->q.backend), &target));
    return end_call(context, s->q.backend);
}

stria_type stria_factors_type(const stria_factors *factors)
{
    return factors ? factors->system.scaled.a.type : (stria_type)0;
}
