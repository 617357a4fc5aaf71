#include "batched/checked.h"

#include "batched/dense.h"
#include "batched/operations.h"
#include "batched/review.h"
#include "core/context.h"

/* Doubtful items that lie within this much of each other are fetched together. */
enum { WINDOW_BYTES = 4 << 20 };

typedef struct checked_call {
    review v;
    stria_options given, first_look, second_look;
    int64_t done, count; /* items */
} checked_call;

/* The stages of one large item are no part of the batch's progress, but a chance to cancel. */
static int relay_progress(void *call, const char *stage, double fraction)
{
    const checked_call *c = call;

    (void)stage, (void)fraction;
    return c->given.progress(c->given.progress_data, "batch", (double)c->done / (double)c->count);
}

static void mark_done(checked_call *c, int64_t done)
{
    c->done = done;
    if (c->v.status == STRIA_OK && c->given.progress && relay_progress(c, NULL, 0))
        c->v.status =
            stria_fail(c->v.context, STRIA_CANCELLED, "cancelled by the progress callback");
}

static bool wants_condition(const checked_call *c, const request *r)
{
    return array_in(r, ROLE_RCOND) || (r->task == TASK_SOLVE && !c->given.skip_condition);
}

static void choose_options(checked_call *c, const request *r)
{
    stria_options *second = &c->second_look;

    c->first_look = c->given;
    c->first_look.device = c->v.engine->device; /* a short last piece must not go elsewhere */
    c->first_look.progress = NULL;

    *second = c->first_look;
    second->profile = 0;
    second->skip_condition = !wants_condition(c, r);
    if (r->task == TASK_DETERMINANT) {
        second->pivoting = STRIA_PIVOT_PARTIAL;
        second->precision = STRIA_PRECISION_FULL;
    }
    if (!c->v.has_large_items) {
        second->device = STRIA_DEVICE_CPU;
    } else if (c->given.progress) {
        second->progress = relay_progress;
        second->progress_data = c;
    }
}

/* How many items fit in `bytes`, and in an eighth of each budget. */
static int64_t items_within(const checked_call *c, const request *r, int64_t bytes)
{
    const int64_t figures = sizeof(int32_t) + 2 * sizeof(double);

    if (c->given.memory)
        bytes = least(bytes, c->given.memory / 8);
    if (c->given.gpu_memory && c->v.engine->device == STRIA_DEVICE_GPU)
        bytes = least(bytes, c->given.gpu_memory / 8);
    return greatest(bytes / (bytes_per_item(r) + figures), 1);
}

static void lend_array(review *v, request *r, role which, stria_type type)
{
    const argument wanted = {"a batch's figures", flat_batch(NULL, type, r->count, 1),
                             .writes = true};

    if (!array_in(r, which))
        r->arguments[which] = room_like(v, v->engine, &v->memory->lent[which], wanted);
}

/* Adds what the checks need and the caller has not given: figures, and a B that X leaves intact. */
static void equip(checked_call *c, request *r)
{
    review *v = &c->v;

    lend_array(v, r, ROLE_INFO, INT32_BITS);
    if (r->task == TASK_DETERMINANT || v->has_large_items)
        return;
    lend_array(v, r, ROLE_ERROR, STRIA_DOUBLE);
    if (wants_condition(c, r))
        lend_array(v, r, ROLE_RCOND, STRIA_DOUBLE);
    if (may_overwrite_b(r)) {
        const argument b = r->arguments[ROLE_B];
        r->arguments[ROLE_B] = room_like(v, v->engine, &v->memory->lent[ROLE_B], b);
        move_items(v, r, b, r->arguments[ROLE_B]);
    }
}

/* False if no item can be doubtful. */
static bool take_first_look(checked_call *c, const request *r)
{
    tally found = {0};

    if (c->v.status == STRIA_OK && !c->v.has_large_items)
        c->v.status = run_request(c->v.context, r, &found);
    return c->v.has_large_items || found.failures > 0 || r->task == TASK_DETERMINANT;
}

/* From the first doubtful item at or after `begin` to the last among the `most` that start there.
 */
static span next_window(const review *v, const request *r, int64_t begin, int64_t most)
{
    if (v->status != STRIA_OK)
        return between(0, 0);
    while (begin < r->count && !is_doubtful(v, r, begin))
        begin++;

    int64_t end = least(begin + most, r->count);
    while (end > begin && !is_doubtful(v, r, end - 1))
        end--;
    return between(begin, end);
}

static void review_window(review *v, const request *r)
{
    const request fetched = fetch_items(v, r);

    for (int64_t t = 0; t < r->count; t++)
        if (is_doubtful(v, r, t))
            take_second_look(v, &fetched, t);
    store_answers(v, &fetched, r);
}

/* `r` holds the items from `first` on. */
static void review_piece(checked_call *c, const request *r, int64_t first, tally *found)
{
    review *v = &c->v;
    const int64_t most = items_within(c, r, WINDOW_BYTES);
    const request fetched = fetch_arrays(v, r);
    span window = next_window(v, &fetched, 0, most);
    const bool has_doubts = length(window) > 0;

    for (; length(window) > 0; window = next_window(v, &fetched, window.end, most)) {
        const request part = part_of(&fetched, window);
        review_window(v, &part);
        mark_done(c, first + window.end);
    }
    if (has_doubts)
        store_arrays(v, &fetched, r);
    if (v->status == STRIA_OK)
        count_failures(found, array_in(&fetched, ROLE_INFO), r->count, first);
}

static void check_piece(checked_call *c, const request *r, span range, tally *found)
{
    request piece = part_of(r, range);

    c->v.context->options = c->first_look;
    equip(c, &piece);
    if (take_first_look(c, &piece)) {
        c->v.context->options = c->second_look;
        review_piece(c, &piece, range.begin, found);
    }
    c->v.context->options = c->given;
    if (c->done < range.end)
        mark_done(c, range.end);
}

stria_status run_checked(stria_context *context, const request *r, tally *found)
{
    checked_call c = {.v = {.context = context, .memory = batch_memory_of(context)},
                      .given = context->options,
                      .count = r->count};
    review *v = &c.v;
    const batch a = batch_in(r, ROLE_A);

    v->status = v->memory ? choose_engine(context, r, &v->engine) : STRIA_OUT_OF_MEMORY;
    if (v->status != STRIA_OK)
        return v->status;
    v->has_large_items = r->task == TASK_SOLVE && !a.sizes &&
                         a.rows > largest_item((queue){v->engine, QUEUE_UPDATE}, a.type);
    choose_options(&c, r);
    *found = (tally){.device = v->engine->device, .first_failure = -1};

    const int64_t step = items_within(&c, r, PIECE_BYTES);
    for (int64_t first = 0; first < r->count && v->status == STRIA_OK; first += step)
        check_piece(&c, r, between(first, least(first + step, r->count)), found);
    if (v->status == STRIA_OK) /* it may be about a single item */
        context->message[0] = '\0';
    return v->status;
}
