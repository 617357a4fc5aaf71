#include "solve/external.h"

#include "core/arguments.h"
#include "solve/call.h"
#include "solve/factorize.h"
#include "solve/setup.h"

#include <stdlib.h>
#include <string.h>

static stria_status solve_in(stria_context *context, linear_system *s, stria_operation operation,
                             const external_system *a, operand b, operand x, stria_report *report)
{
    const stria_options on_cpu = {
        .size = sizeof on_cpu, .device = STRIA_DEVICE_CPU, .structure = a->structure};
    const solve_request r = {.source = {.type = a->type, .n = a->n, .name = a->name},
                             .has_matrix = true,
                             .b = &b,
                             .x = &x,
                             .nrhs = b.matrix.cols,
                             .options = &on_cpu};
    const stria_status status = begin_system(context, s, &r);

    if (status != STRIA_OK)
        return deliver(status, s->report, report);
    s->plan = (memory_plan){.tier = STRIA_TIER_IN_CORE, .rhs_width = a->rhs_width};
    s->scaled.rhs_width = a->rhs_width;
    s->scaled.matrix = a->matrix;
    s->methods = a->methods;
    s->scaled.factors.ops = a->methods.of_form[FORM_GENERAL];
    s->scaled.factors.owner = a->matrix.owner;
    if (context->options.precision == STRIA_PRECISION_MIXED)
        note_fallback(&s->report, "mixed precision needs the matrix in one process");
    check_right_hand_sides(s, locate_for(s->q, &b));
    start_factors(s, false);
    return solve_and_conclude(context, s, operation, locate_for(s->q, &b), &x, report);
}

static stria_status solve(stria_context *context, stria_operation operation,
                          const external_system *a, view b, view x, stria_report *report)
{
    if (!check_operation(context, operation) ||
        !check_right_side(context, "b", b, shape_of(a->type, a->n, a->n)) ||
        !check_b_and_x(context, shape_of(a->type, a->n, a->n), b, x))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);

    linear_system *s = calloc(1, sizeof *s);
    if (!s)
        return deliver(stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory"),
                       blank_report(), report);

    const stria_status status =
        solve_in(context, s, operation, a, (operand){.name = "b", .matrix = b},
                 (operand){.name = "x", .matrix = x}, report);
    clear_system(s);
    free(s);
    return status;
}

const external_calls *stria_private_external_calls(const char *version)
{
    static const external_calls calls = {begin_call, end_call, check_source, solve};

    return strcmp(version, stria_version()) == 0 ? &calls : NULL;
}
