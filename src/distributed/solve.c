/* The public call: checks that every rank is ready, and gives every rank the outcome. */
#include "stria/mpi.h"

#include "base/blank_report.h"
#include "core/arguments.h"
#include "core/context.h"
#include "distributed/orders.h"
#include "solve/accuracy/certificate.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK = 128 };

/* Refinement keeps some ten blocks of right-hand sides on the root. Within these bounds they take
 * no more than a third of what its share does. */
enum { FEWEST_RHS = 16, MOST_RHS = 256, SHARES_PER_RHS_BLOCK = 32 };

/* What the root decides for all. */
typedef struct terms {
    stria_type type;
    stria_structure structure;
    int64_t n, block, rhs_width;
} terms;

typedef struct collective_call {
    stria_context *context;
    const external_calls *core;
    MPI_Comm ranks;
    stria_source source;
    terms terms;
    stria_report report;
} collective_call;

/* A rank that fails here cannot tell the others. */
static bool check_ranks(stria_context *context, MPI_Comm ranks)
{
    int started = 0;
    int finished = 0;
    int joins_two_groups = 0;

    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished)
        return reject(context, "MPI is not running: call MPI_Init() first");
    if (ranks == MPI_COMM_NULL)
        return reject(context, "ranks is MPI_COMM_NULL");
    MPI_Comm_test_inter(ranks, &joins_two_groups);
    return !joins_two_groups || reject(context, "ranks is an intercommunicator");
}

static stria_status check_arguments(collective_call *c, const stria_source *a,
                                    const stria_report *report)
{
    stria_context *context = c->context;

    if (!context || (report && !check_sized(context, "report", report)))
        return STRIA_BAD_ARGUMENT;
    if (!c->core)
        return stria_fail(context, STRIA_UNSUPPORTED, "libstria_mpi is %s, but libstria is %s",
                          STRIA_VERSION, stria_version());
    if (!c->core->check_source(context, a, false, &c->source))
        return STRIA_BAD_ARGUMENT;
    if (c->source.matrix.data)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "a must have fill or path, not matrix");
    if (context->options.device == STRIA_DEVICE_GPU)
        return stria_fail(context, STRIA_UNSUPPORTED, "ScaLAPACK runs on CPUs, not on the GPU");
    if (context->options.pivoting == STRIA_PIVOT_NONE)
        return stria_fail(context, STRIA_UNSUPPORTED, "ScaLAPACK always pivots");
    if (!c->source.name)
        c->source.name = c->source.path ? c->source.path : "a";
    return STRIA_OK;
}

static stria_status agree_on_terms(collective_call *c, int64_t nrhs)
{
    const stria_source *a = &c->source;
    const int64_t block = c->context->options.stripe_width;
    int count = 0;

    MPI_Comm_size(c->ranks, &count);

    const int64_t width = least(MOST_RHS, a->n / count / SHARES_PER_RHS_BLOCK);
    c->terms = (terms){.type = a->type,
                       .structure = c->context->options.structure,
                       .n = a->n,
                       .block = greatest(1, least(block ? block : BLOCK, a->n)),
                       .rhs_width = greatest(1, least(nrhs, greatest(width, FEWEST_RHS)))};
    MPI_Bcast(&c->terms, sizeof c->terms, MPI_BYTE, ROOT, c->ranks);
    if (a->type == c->terms.type && a->n == c->terms.n)
        return STRIA_OK;
    return stria_fail(c->context, STRIA_BAD_ARGUMENT,
                      "a has %" PRId64 " rows of %s here, but %" PRId64 " of %s on rank 0", a->n,
                      type_name(a->type), c->terms.n, type_name(c->terms.type));
}

static stria_status agree_on(const collective_call *c, stria_status status)
{
    char message[MESSAGE_SIZE];

    (void)snprintf(message, sizeof message, "%s", stria_message(c->context));
    status = agree(c->ranks, status, message);
    return status == STRIA_OK ? status : stria_fail(c->context, status, "%s", message);
}

static void complete_report(collective_call *c, const distributed *d)
{
    stria_report *report = &c->report;
    const size_t used = strlen(report->method);

    if (used > 0)
        (void)snprintf(report->method + used, sizeof report->method - used,
                       ", by ScaLAPACK on %d x %d ranks", d->grid.rows.places, d->grid.cols.places);
    MPI_Reduce(&d->a.bytes_read, &report->traffic.read, 1, MPI_INT64_T, MPI_SUM, ROOT, c->ranks);
    MPI_Reduce(&d->a.seconds_waited, &report->io_wait_seconds, 1, MPI_DOUBLE, MPI_MAX, ROOT,
               c->ranks);
    MPI_Bcast(report, sizeof *report, MPI_BYTE, ROOT, c->ranks);
}

/* A failure of another rank has reached the root, and comes back from there. */
static stria_status take_part(collective_call *c, distributed *d, stria_operation operation, view b,
                              view x)
{
    stria_status status = STRIA_OK;

    if (d->grid.rank == ROOT) {
        const external_system a = lead(d, c->terms.rhs_width);

        status = c->core->solve(c->context, operation, &a, b, x, &c->report);
        dismiss(d);
    } else {
        c->core->begin_call(c->context, d->q.backend);
        serve(d);
        c->core->end_call(c->context, d->q.backend);
    }
    complete_report(c, d);
    return agree_on(c, status);
}

static stria_status solve(collective_call *c, stria_operation operation, view b, view x)
{
    distributed d = {.q = c->core->begin_call(c->context, c->context->cpu),
                     .grid = grid_of(c->ranks, c->terms.n, c->terms.block),
                     .stated = c->terms.structure};

    d.a = (share){.q = d.q, .context = c->context, .grid = &d.grid, .source = c->source};
    c->report.n = c->terms.n;
    open_distributed(&d, greatest(c->terms.rhs_width, PROBES));

    stria_status status = c->core->end_call(c->context, d.q.backend);
    if (status == STRIA_OK)
        status = take_part(c, &d, operation, b, x);
    close_distributed(&d);
    return status;
}

stria_status stria_mpi_solve(stria_context *context, MPI_Comm ranks, stria_operation operation,
                             const stria_source *a, stria_matrix b, stria_matrix x,
                             stria_report *report)
{
    collective_call c = {.context = context,
                         .core = stria_private_external_calls(STRIA_VERSION),
                         .report = blank_report()};
    const bool has_report = report && check_sized(context, "report", report);
    stria_status status = STRIA_BAD_ARGUMENT;

    if (check_ranks(context, ranks)) {
        MPI_Comm_dup(ranks, &c.ranks);
        MPI_Comm_set_errhandler(c.ranks, MPI_ERRORS_ARE_FATAL);
        status = agree_on(&c, check_arguments(&c, a, report));
        if (status == STRIA_OK)
            status = agree_on(&c, agree_on_terms(&c, b.cols));
        if (status == STRIA_OK)
            status = solve(&c, operation, b, x);
        MPI_Comm_free(&c.ranks);
    }
    c.report.status = status;
    if (has_report)
        store_sized(report, &c.report);
    return status;
}
