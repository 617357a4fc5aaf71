#include "out_of_core/early_transfer.h"

#include "backend/queue.h"

/* Both directions use this queue and the one buffer, and so take turns. */
static queue link_of(const early_transfer *early)
{
    return queue_of(early->pipe->q.backend, QUEUE_COPY_OUT);
}

static int64_t rows_in_buffer(const early_transfer *early)
{
    const view slab = early->slab;
    const int64_t capacity =
        slab.rows * outgoing_width(early->pipe->width) / padded_length(slab.type, slab.cols);
    int64_t count = capacity;

    while (padded_length(slab.type, count) > capacity)
        count--;
    return count;
}

static void send_rows(const early_transfer *early)
{
    pipeline *pipe = early->pipe;
    const view home = rows(early->home, early->leaving);
    const view staged = outgoing_like(pipe, early->slab, home);

    copy(pipe->q, rows(early->slab, early->leaving), staged);
    follow(link_of(early), pipe->q);
    start_download(link_of(early), staged, home);
    pipe->traffic.from_gpu += bytes_in(home);
}

static void replace_rows(const early_transfer *early)
{
    pipeline *pipe = early->pipe;
    const view next = rows(early->next, early->leaving);
    const view staged = outgoing_like(pipe, early->slab, next);
    copy_mode scaling = early->scaling;

    scaling.row_scale = rows(scaling.row_scale, early->leaving);
    upload(link_of(early), next, staged);
    follow(pipe->q, link_of(early));
    copy_as(pipe->q, staged, block(early->slab, early->leaving, between(0, next.cols)), scaling);
    pipe->traffic.to_gpu += bytes_in(next);
}

void transfer_finished_rows(early_transfer *early, int64_t finished)
{
    if (is_empty(early->home))
        return;

    const int64_t first = finish_early_transfer(early);
    early->leaving = between(first, least(finished, first + rows_in_buffer(early)));
    if (length(early->leaving) > 0)
        send_rows(early);
}

int64_t finish_early_transfer(early_transfer *early)
{
    if (length(early->leaving) > 0)
        replace_rows(early);
    early->leaving.begin = early->leaving.end;
    return early->leaving.end;
}
