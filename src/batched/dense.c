#include "batched/dense.h"

#include "backend/queue.h"
#include "batched/lattice.h"
#include "batched/operations.h"

static void eliminate(const batch_work *w, batched_job job, double *estimates)
{
    const bool has_large_items = job.a.rows > largest_item(w->q, job.a.type);

    if (!has_large_items || job.a.sizes)
        solve_items(w->q, job);
    if (has_large_items)
        solve_large_items(w, &job, estimates);
}

bool is_one_job(const batch_request *r)
{
    return r->task != TASK_TRIDIAGONAL && r->task != TASK_CHOLESKY &&
           !(r->is_checked && r->task == TASK_DETERMINANT) && !array_in(r, ROLE_ERROR) &&
           !array_in(r, ROLE_RCOND);
}

batched_job job_of(const batch_request *r)
{
    const bool factored = r->task == TASK_SUBSTITUTE;

    return (batched_job){.a = batch_in(r, ROLE_A),
                         .pivoting = factored ? array_in(r, ROLE_PIVOTS) != NULL : r->pivoting,
                         .factored = factored,
                         .operation = r->operation,
                         .lu = r->task == TASK_FACTOR ? batch_in(r, ROLE_A) : (batch){0},
                         .pivots = array_in(r, ROLE_PIVOTS),
                         .b = batch_in(r, ROLE_B),
                         .x = batch_in(r, ROLE_X),
                         .det = {array_in(r, ROLE_VALUES), array_in(r, ROLE_LOG_ABS)},
                         .info = array_in(r, ROLE_INFO),
                         .checks = array_in(r, ROLE_INFO) ? r->checks : (item_checks){0}};
}

static void post_condition(const batch_work *w, const batch_request *r, postprocess_kind kind,
                           batch inverse)
{
    postprocess(w->q, (postprocess_job){kind, batch_in(r, ROLE_A), .x = inverse, .square = true,
                                        .rcond = array_in(r, ROLE_RCOND)});
}

/* The condition belongs to A, so the option that turns pivoting off has no say in it. */
static bool x_gives_rcond(const batch_request *r)
{
    return r->task == TASK_INVERSE && r->pivoting;
}

static void find_condition(const batch_work *w, const batch_request *r, char *workspace)
{
    const batch a = batch_in(r, ROLE_A);
    const batch inverse = packed_like(a, workspace);

    eliminate(w, (batched_job){.a = a, .pivoting = true, .x = inverse}, NULL);
    post_condition(w, r, POST_CONDITION, inverse);
}

bool may_overwrite_b(const batch_request *r)
{
    return is_same_batch(batch_in(r, ROLE_B), batch_in(r, ROLE_X)) || batch_in(r, ROLE_X).indirect;
}

/* The residual needs B after X has taken its place. */
static bool must_keep_b(const batch_request *r)
{
    return array_in(r, ROLE_ERROR) && may_overwrite_b(r);
}

/* For large items, a checked call reports the estimate that it makes anyway. */
static bool inverts_for_rcond(const batch_work *w, const batch_request *r)
{
    const batch a = batch_in(r, ROLE_A);
    const bool estimates =
        r->is_checked && r->checks.condition && !a.sizes && a.rows > largest_item(w->q, a.type);

    return array_in(r, ROLE_RCOND) && !estimates;
}

/* Each stage has `workspace` to itself. A is measured first, as the task may overwrite it. */
static void run_stages(const batch_work *w, const batch_request *r, char *workspace)
{
    const batched_job job = job_of(r);
    const bool inverts = inverts_for_rcond(w, r);
    postprocess_job verdict = {.kind = POST_ERROR,
                               .a = job.a,
                               .b = job.b,
                               .x = job.x,
                               .square = !is_given(&job.b),
                               .info = job.info,
                               .rcond = array_in(r, ROLE_RCOND),
                               .backward_error = array_in(r, ROLE_ERROR)};

    if (inverts)
        post_condition(w, r, POST_NORM, (batch){0});
    if (inverts && !x_gives_rcond(r))
        find_condition(w, r, workspace);
    if (must_keep_b(r)) {
        verdict.b = packed_like(job.b, workspace);
        copy_items(w->q, job.b, verdict.b, false);
    }
    eliminate(w, job, inverts ? NULL : verdict.rcond);
    if (inverts && x_gives_rcond(r))
        post_condition(w, r, POST_CONDITION, job.x);
    if (r->task != TASK_DETERMINANT)
        postprocess(w->q, verdict);
    else if (r->is_checked) /* the retry replaces this verdict */
        postprocess(w->q, (postprocess_job){POST_SCALE, job.a, .info = job.info, .det = job.det});
}

static int64_t workspace_per_item(const batch_work *w, const batch_request *r)
{
    return greatest(inverts_for_rcond(w, r) && !x_gives_rcond(r) ? item_bytes(batch_in(r, ROLE_A))
                                                                 : 0,
                    must_keep_b(r) ? item_bytes(batch_in(r, ROLE_B)) : 0);
}

static char *take_diagnostic_workspace(backend *engine, batch_memory *memory, int64_t bytes)
{
    return bytes ? take_from_arena(engine, &memory->diagnostics, bytes, "a batch's diagnostics")
                 : NULL;
}

void reserve_diagnostics(backend *engine, batch_memory *memory)
{
    take_diagnostic_workspace(engine, memory, most_workspace_bytes(engine));
}

void run_dense(const batch_work *w, const batch_request *r)
{
    backend *engine = w->q.backend;

    if (is_one_job(r)) {
        eliminate(w, job_of(r), NULL);
        return;
    }

    const int64_t each = workspace_per_item(w, r);
    const int64_t step =
        each ? least(greatest(most_workspace_bytes(engine) / each, 1), r->count) : r->count;
    char *workspace = take_diagnostic_workspace(engine, w->memory, step * each);

    for (int64_t first = 0; first < r->count && !failed(w->q); first += step) {
        const batch_request part = part_of(r, between(first, least(first + step, r->count)));
        run_stages(w, &part, workspace);
    }
}
