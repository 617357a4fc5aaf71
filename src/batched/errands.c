#include "backend/queue.h"
#include "batched/layout.h"
#include "batched/review.h"
#include "batched/run.h"
#include "core/context.h"

argument room_like(review *v, backend *owner, buffer *room, argument x)
{
    if (v->status != STRIA_OK)
        return x;
    begin_call(v->context, owner);
    x.items = packed_like(
        x.items, take_bytes(owner, room, x.items.count * item_bytes(x.items), "checking a batch"));
    x.on_gpu = owner->device == STRIA_DEVICE_GPU;
    x.pointers_on_gpu = false;
    v->status = end_call(v->context, owner);
    return x;
}

void move_items(review *v, const request *r, argument from, argument to)
{
    request errand = {.task = TASK_COPY, .count = from.items.count, .is_checked = true};
    tally unused;

    if (v->status != STRIA_OK || !has_elements(from.items))
        return;
    from.reads = to.writes = true;
    from.writes = to.reads = false;
    errand.arguments[ROLE_A] = from;
    errand.arguments[ROLE_X] = to;
    if (from.items.sizes)
        errand.arguments[ROLE_SIZES] = r->arguments[ROLE_SIZES];
    v->status = run_request(v->context, &errand, &unused);
}

static void transfer_array(review *v, void (*transfer)(queue, view, view), batch from, batch to)
{
    if (v->status != STRIA_OK)
        return;

    const queue q = begin_call(v->context, v->engine);
    transfer(q, packed(from.data, from.type, from.count, 1), packed(to.data, to.type, to.count, 1));
    sync_queue(q);
    v->status = end_call(v->context, v->engine);
}

request fetch_arrays(review *v, const request *r)
{
    request fetched = *r;

    for (role which = ROLE_PIVOTS; which < ROLE_COUNT; which++) {
        if (r->arguments[which].on_gpu) {
            fetched.arguments[which] =
                room_like(v, v->context->cpu, &v->memory->fetched[which], r->arguments[which]);
            transfer_array(v, download, batch_in(r, which), batch_in(&fetched, which));
        }
    }
    adopt_sizes(&fetched);
    return fetched;
}

void store_arrays(review *v, const request *fetched, const request *r)
{
    for (role which = ROLE_PIVOTS; which < ROLE_COUNT; which++)
        if (r->arguments[which].on_gpu && r->arguments[which].writes)
            transfer_array(v, upload, batch_in(fetched, which), batch_in(r, which));
}

/* A small item is solved again on the CPU, in less time than a GPU takes to answer. */
static bool is_at_hand(const review *v, const argument *x)
{
    return !has_elements(x->items) ||
           (has_whole_items(x->items) && (!x->on_gpu || v->has_large_items));
}

request fetch_items(review *v, const request *r)
{
    request fetched = *r;

    for (role which = ROLE_A; which < ROLE_PIVOTS; which++) {
        const argument *x = &r->arguments[which];
        if (!is_at_hand(v, x)) {
            fetched.arguments[which] =
                room_like(v, v->context->cpu, &v->memory->fetched[which], *x);
            move_items(v, r, *x, fetched.arguments[which]);
        }
    }
    return fetched;
}

void store_answers(review *v, const request *fetched, const request *r)
{
    if (!is_at_hand(v, &r->arguments[ROLE_X]))
        move_items(v, r, fetched->arguments[ROLE_X], r->arguments[ROLE_X]);
}
