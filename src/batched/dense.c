#include "batched/dense.h"

#include "backend/queue.h"
#include "batched/layout.h"
#include "batched/operations.h"

/* Inverses and copies that only lead to a figure pass through this much memory. */
enum { FIGURE_BYTES = 32 << 20 };

static void eliminate(const batch_work *w, batched_job job)
{
    const bool has_large_items = job.a.rows > largest_item(w->q, job.a.type);

    if (!has_large_items || job.a.sizes)
        solve_items(w->q, job);
    if (has_large_items)
        solve_large_items(w, &job);
}

bool is_one_job(const request *r)
{
    return r->task != TASK_TRIDIAGONAL && !r->is_checked && !array_in(r, ROLE_ERROR) &&
           !array_in(r, ROLE_RCOND);
}

batched_job job_of(const request *r)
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
                         .info = array_in(r, ROLE_INFO)};
}

/* The condition belongs to A, so the option that turns pivoting off has no say in it. */
static void find_condition(const batch_work *w, const request *r, char *room)
{
    const batch a = batch_in(r, ROLE_A);
    const batch inverse = packed_like(a, room);

    eliminate(w, (batched_job){.a = a, .pivoting = true, .x = inverse});
    do_chore(w->q, (chore){CHORE_CONDITION, a, .x = inverse, .square = true,
                           .rcond = array_in(r, ROLE_RCOND)});
}

bool may_overwrite_b(const request *r)
{
    return is_same_batch(batch_in(r, ROLE_B), batch_in(r, ROLE_X)) || batch_in(r, ROLE_X).indirect;
}

/* The residual needs B after X has taken its place. */
static bool must_keep_b(const request *r)
{
    return array_in(r, ROLE_ERROR) && may_overwrite_b(r);
}

/* Each stage has `room` to itself. The condition comes first, as the task may overwrite A. */
static void run_stages(const batch_work *w, const request *r, char *room)
{
    const batched_job job = job_of(r);
    chore verdict = {CHORE_VERDICT,
                     job.a,
                     job.b,
                     job.x,
                     .square = !is_given(&job.b),
                     .info = job.info,
                     .rcond = array_in(r, ROLE_RCOND),
                     .backward_error = array_in(r, ROLE_ERROR)};

    if (verdict.rcond)
        find_condition(w, r, room);
    if (must_keep_b(r)) {
        verdict.b = packed_like(job.b, room);
        copy_items(w->q, job.b, verdict.b, false);
    }
    eliminate(w, job);
    if (r->task != TASK_DETERMINANT)
        do_chore(w->q, verdict);
    else if (r->is_checked) /* the second look replaces this verdict */
        do_chore(w->q, (chore){CHORE_SCALE, job.a, .info = job.info});
}

static int64_t room_for_item(const request *r)
{
    return greatest(array_in(r, ROLE_RCOND) ? item_bytes(batch_in(r, ROLE_A)) : 0,
                    must_keep_b(r) ? item_bytes(batch_in(r, ROLE_B)) : 0);
}

/* On a GPU a few items would leave most multiprocessors idle. */
static int64_t most_figure_bytes(const backend *engine)
{
    const int64_t usual = engine->device == STRIA_DEVICE_GPU ? 8 * FIGURE_BYTES : FIGURE_BYTES;

    return engine->budget ? least(engine->budget / 8, usual) : usual;
}

static char *take_figure_room(backend *engine, batch_memory *memory, int64_t bytes)
{
    return bytes ? take_from_arena(engine, &memory->figures, bytes, "a batch's figures") : NULL;
}

void reserve_figures(backend *engine, batch_memory *memory)
{
    take_figure_room(engine, memory, most_figure_bytes(engine));
}

void run_dense(const batch_work *w, const request *r)
{
    backend *engine = w->q.backend;

    if (is_one_job(r)) {
        eliminate(w, job_of(r));
        return;
    }

    const int64_t each = room_for_item(r);
    const int64_t step =
        each ? least(greatest(most_figure_bytes(engine) / each, 1), r->count) : r->count;
    char *room = take_figure_room(engine, w->memory, step * each);

    for (int64_t first = 0; first < r->count && !failed(w->q); first += step) {
        const request part = part_of(r, between(first, least(first + step, r->count)));
        run_stages(w, &part, room);
    }
}
