#include "out_of_core/row_relay.h"

#include "backend/queue.h"

/* Both directions use this queue and the one buffer, and so take turns. */
static queue link_of(const row_relay *relay)
{
    return queue_of(relay->pipe->q.backend, QUEUE_COPY_OUT);
}

static int64_t rows_in_buffer(const row_relay *relay)
{
    const view slab = relay->slab;
    const int64_t room =
        slab.rows * outgoing_width(relay->pipe->width) / padded_length(slab.type, slab.cols);
    int64_t count = room;

    while (padded_length(slab.type, count) > room)
        count--;
    return count;
}

static void send_rows(const row_relay *relay)
{
    pipeline *pipe = relay->pipe;
    const view home = rows(relay->home, relay->leaving);
    const view staged = outgoing_like(pipe, relay->slab, home);

    copy(pipe->q, rows(relay->slab, relay->leaving), staged);
    follow(link_of(relay), pipe->q);
    start_download(link_of(relay), staged, home);
    pipe->traffic.from_gpu += bytes_in(home);
}

static void replace_rows(const row_relay *relay)
{
    pipeline *pipe = relay->pipe;
    const view next = rows(relay->next, relay->leaving);
    const view staged = outgoing_like(pipe, relay->slab, next);
    copy_mode scaling = relay->scaling;

    scaling.row_scale = rows(scaling.row_scale, relay->leaving);
    upload(link_of(relay), next, staged);
    follow(pipe->q, link_of(relay));
    copy_as(pipe->q, staged, block(relay->slab, relay->leaving, between(0, next.cols)), scaling);
    pipe->traffic.to_gpu += bytes_in(next);
}

void relay_rows(row_relay *relay, int64_t finished)
{
    if (is_empty(relay->home))
        return;

    const int64_t first = finish_relay(relay);
    relay->leaving = between(first, least(finished, first + rows_in_buffer(relay)));
    if (length(relay->leaving) > 0)
        send_rows(relay);
}

int64_t finish_relay(row_relay *relay)
{
    if (length(relay->leaving) > 0)
        replace_rows(relay);
    relay->leaving.begin = relay->leaving.end;
    return relay->leaving.end;
}
