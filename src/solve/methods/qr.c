/* Householder QR in the memory of the back end: twice the work of LU, and stable for every matrix.
 */
#include "factor/qr/apply.h"
#include "solve/accuracy/diagnostics.h"
#include "solve/methods/methods.h"

static int64_t workspace_of(const scaled_system *s)
{
    return qr_workspace_bytes(s->a, s->options->stripe_width);
}

static qr_work qr_of(const scaled_system *s)
{
    return qr_set_up(s->factors.in_core, s->factors.stripe_width, s->factors.workspace);
}

static void factor(scaled_system *s)
{
    factorization *f = &s->factors;

    f->stripe_width = qr_stripe_width(s->q.backend, s->a, s->options->stripe_width);
    f->workspace =
        work_matrix(s->q, s->memory, FOR_FACTORING, STRIA_INT64,
                    pieces(qr_workspace_bytes(s->a, f->stripe_width), sizeof(int64_t)), 1)
            .data;
    load_scaled_matrix(s, false);
    if (failed(s->q))
        return;

    const qr_work qr = qr_of(s);
    qr_factor(s->q, &qr, s->options);
    tabulate_upper(s, qr.a, between(0, qr.a.cols));
    set_zero(s->q, f->table.interchanges.shared); /* each reflection counts as one */
}

static void solve(const scaled_system *s, queue q, stria_operation operation, view b)
{
    const qr_work qr = qr_of(s);

    qr_substitute(q, operation, &qr, b);
}

const factorization_ops qr_in_core = {.name = "QR",
                                      .workspace_bytes = workspace_of,
                                      .factor = factor,
                                      .solve = solve,
                                      .is_serial = true};
