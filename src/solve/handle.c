/* The calls on a stria_factors. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "solve/arrange.h"
#include "solve/call.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct stria_factors {
    stria_context *context;
    stria_options options; /* those it was made with; their pointers are not used */
    linear_system system;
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
    if (factors)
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

/* Remembers whether the handle can solve, and if not why. */
static stria_status settle(stria_factors *factors, stria_status status)
{
    factors->unusable = status == STRIA_ILL_CONDITIONED ? STRIA_OK : status;
    memcpy(factors->message, factors->context->message, sizeof factors->message);
    return status;
}

static stria_status fill_handle(stria_factors *factors, request r, stria_report *report)
{
    stria_context *context = factors->context;
    linear_system *s = &factors->system;

    r.options = &factors->options;
    stria_status status = begin_system(context, s, &r);
    if (status != STRIA_OK)
        return deliver(settle(factors, status), s->report, report);

    arrange_system(context, s, &r);
    if (r.factored) {
        if (!r.has_matrix)
            (void)snprintf(s->name, sizeof s->name, "the matrix of %s", r.factor_path);
        load_saved(s);
    } else {
        factorize(s, factors->options.precision == STRIA_PRECISION_MIXED);
        finish_saving(s);
    }

    findings found = {.report = s->report};
    status = conclude(context, s, &found);
    return deliver(settle(factors, status), found.report, report);
}

static stria_status make_handle(stria_context *context, request r, stria_factors **factors,
                                stria_report *report)
{
    stria_factors *made = new_handle(context);

    if (!made)
        return deliver(STRIA_OUT_OF_MEMORY, blank_report(), report);
    return hand_over(made, fill_handle(made, r, report), factors);
}

static request request_for_copy(view a)
{
    return (request){.source = source_of_matrix(a), .has_matrix = true, .keep_copy = true};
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
    request r = {.has_matrix = true,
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
static stria_status read_request(stria_factors *made, request *r)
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

stria_status stria_factors_open(stria_context *context, const char *factor_path,
                                const stria_source *a, stria_factors **factors,
                                stria_report *report)
{
    request r = {.has_matrix = a != NULL, .factor_path = factor_path, .factored = true};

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
    const view borrowed = s->matrix.memory;

    if (borrowed.data && !check_apart(context, x->name, x->matrix, "a", borrowed))
        return deliver(STRIA_BAD_ARGUMENT, s->report, report);
    stria_status status = locate(context, s->report.device, (operand *[]){x, b}, b ? 2 : 1);
    if (status != STRIA_OK)
        return deliver(status, s->report, report);

    const queue q = begin_call(context, s->q.backend);
    const located sides = b ? locate_for(q, b) : (located){no_view(), true};
    start_traffic(s);
    arrange_sides(s, x->matrix.cols);
    check_right_sides(s, sides);
    status = solve_and_conclude(context, s, operation, sides, x, report);

    /* A fallback that did not finish has taken the old factors with it. */
    if (!s->factored)
        settle(factors, status);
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
    if (!factors || !check_present(factors->context, "sign", sign) ||
        !check_present(factors->context, "log_abs", log_abs))
        return STRIA_BAD_ARGUMENT;
    if (factors->unusable && !(factors->unusable == STRIA_SINGULAR && factors->system.lu.pivoting))
        return refuse(factors);
    memcpy(sign, factors->system.report.det_sign, sizeof factors->system.report.det_sign);
    *log_abs = factors->system.report.log_abs_det;
    return STRIA_OK;
}

stria_type stria_factors_type(const stria_factors *factors)
{
    return factors ? factors->system.a.type : (stria_type)0;
}
