/* A batch that is one strided matrix moves as that. Any other is packed on the host first. */
#include "batched/staging.h"

#include "backend/queue.h"
#include "batched/lattice.h"
#include "batched/operations.h"

/* Whether the back end can work on the argument where it is. */
static bool is_in_place(const backend *engine, const argument *x)
{
    return engine->device == STRIA_DEVICE_CPU || !has_elements(x->items) ||
           (x->items.indirect ? x->pointers_on_gpu : x->on_gpu);
}

int64_t staged_item_bytes(const backend *engine, const batch_request *r)
{
    int64_t bytes = 0;

    for (const argument *x = r->arguments; x < r->arguments + ROLE_COUNT; x++)
        if (!is_in_place(engine, x))
            bytes += x->on_gpu ? (int64_t)sizeof(void *) : item_bytes(x->items);
    return bytes;
}

static view all_elements(batch a, const void *data)
{
    return packed(data, a.type, a.count * a.rows * a.cols, 1);
}

/* The host's own errors become those of the call. */
static batch packing_for(const stage *s, batch a)
{
    void *workspace =
        take_bytes(s->host, &s->memory->packing, a.count * item_bytes(a), "packing a batch");

    if (!workspace)
        backend_fail(s->q.backend, s->host->status, "%s", s->host->message);
    return packed_like(a, workspace);
}

static batch stage_argument(const stage *s, const argument *x, buffer *workspace)
{
    batch a = x->items;
    view matrix;

    if (x->on_gpu) { /* only its pointers are not */
        const view pointers = packed(a.data, STRIA_INT64, a.count, 1);
        const view local =
            reserve(s->q.backend, workspace, STRIA_INT64, a.count, 1, "a batch's pointers");
        upload(s->q, pointers, local);
        a.data = local.data;
        return a;
    }

    void *data = take_bytes(s->q.backend, workspace, a.count * item_bytes(a), "a piece of a batch");
    if (as_matrix(a, &matrix)) {
        if (x->reads)
            upload(s->q, matrix, packed(data, a.type, matrix.rows, matrix.cols));
        return compacted(a, data);
    }

    const batch packing = packing_for(s, a);
    if (x->reads && !failed(s->q)) {
        copy_items(queue_of(s->host, QUEUE_UPDATE), a, packing, x->square);
        upload(s->q, all_elements(a, packing.data), all_elements(a, data));
    }
    return packed_like(a, data);
}

batch_request stage_request(const stage *s, const batch_request *r)
{
    batch_request staged = *r;

    for (role which = ROLE_A; which < ROLE_COUNT; which++)
        if (!is_in_place(s->q.backend, &r->arguments[which]))
            staged.arguments[which].items =
                stage_argument(s, &r->arguments[which], &s->memory->staged[which]);
    adopt_sizes(&staged);
    return staged;
}

static void unstage_argument(const stage *s, const void *data, const argument *x)
{
    const batch a = x->items;
    view matrix;

    if (as_matrix(a, &matrix)) {
        download(s->q, packed(data, a.type, matrix.rows, matrix.cols), matrix);
        return;
    }

    const batch packing = packing_for(s, a);
    download(s->q, all_elements(a, data), all_elements(a, packing.data));
    if (!failed(s->q))
        copy_items(queue_of(s->host, QUEUE_UPDATE), packing, a, x->square);
}

void unstage_request(const stage *s, const batch_request *staged, const batch_request *r)
{
    for (role which = ROLE_A; which < ROLE_COUNT; which++) {
        const argument *x = &r->arguments[which];
        if (x->writes && !x->on_gpu && !is_in_place(s->q.backend, x))
            unstage_argument(s, array_in(staged, which), x);
    }
}
