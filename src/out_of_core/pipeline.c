#include "out_of_core/pipeline.h"

#include "backend/lower_transfer.h"
#include "backend/queue.h"
#include "core/context.h"
#include "out_of_core/fill.h"

#include <inttypes.h>
#include <stdio.h>

static bool on_gpu(const pipeline *pipe)
{
    return pipe->q.backend != pipe->cpu;
}

static void finish(pipeline *pipe, slot *s)
{
    if (!s->work)
        return;

    const double start = seconds_now();

    finish_slot(s, pipe->cpu, pipe->q);
    pipe->waited += seconds_now() - start;
}

static void finish_reads(pipeline *pipe)
{
    for (int i = 0; i <= pipe->depth; i++)
        finish(pipe, &pipe->reads[i]);
}

/* Those that touch `range`. */
static void finish_writes(pipeline *pipe, span range)
{
    for (slot *s = pipe->writes; s < pipe->writes + pipe->depth; s++)
        if (length(intersection(s->columns, range)) > 0)
            finish(pipe, s);
}

/* Likewise. */
static void finish_downloads(pipeline *pipe, span range)
{
    if (length(intersection(pipe->downloading, range)) > 0) {
        sync_queue(queue_of(pipe->q.backend, QUEUE_COPY_OUT));
        pipe->downloading = between(0, 0);
    }
}

void finish_writing(pipeline *pipe)
{
    finish_writes(pipe, between(0, INT64_MAX));
    finish_downloads(pipe, between(0, INT64_MAX));
}

void drain(pipeline *pipe)
{
    finish_reads(pipe);
    finish_writing(pipe);
    pipe->blocks_in = 0;
}

int64_t pipeline_bytes(const pipeline *pipe, const backend *owner)
{
    int64_t bytes = held_on(&pipe->outgoing, owner) + held_on(&pipe->incoming[0], owner) +
                    held_on(&pipe->incoming[1], owner);

    for (int i = 0; i <= pipe->depth; i++)
        bytes += held_on(&pipe->reads[i].memory, owner);
    for (int i = 0; i < pipe->depth; i++)
        bytes += held_on(&pipe->writes[i].memory, owner);
    return bytes;
}

void clear_pipeline(pipeline *pipe)
{
    for (int i = 0; i <= MOST_SCRATCH_FOLDERS; i++)
        release(&pipe->reads[i].memory);
    for (int i = 0; i < MOST_SCRATCH_FOLDERS; i++)
        release(&pipe->writes[i].memory);
    release(&pipe->incoming[0]);
    release(&pipe->incoming[1]);
    release(&pipe->outgoing);
}

/* NULL after a failure. */
static void *workspace_in(pipeline *pipe, slot *s, view shape)
{
    return reserve_on_host(pipe->q, pipe->cpu, &s->memory, STRIA_INT64,
                           pieces(slot_bytes(shape, pipe->width), sizeof(int64_t)), 1,
                           "a block in transit")
        .data;
}

/* Room on the GPU for a block in the order of `model`, in a buffer that never has to grow. */
static view staging_like(pipeline *pipe, buffer *b, int64_t width, view shape, view model)
{
    const char *purpose = "a block in transit";

    reserve(pipe->q.backend, b, shape.type, shape.rows, width, purpose);
    return reserve_like(pipe->q.backend, b, model, model.type, purpose);
}

view outgoing_like(pipeline *pipe, view shape, view model)
{
    return staging_like(pipe, &pipe->outgoing, outgoing_width(pipe->width), shape, model);
}

/* Takes the next block off one end of `rest`. A block lies within one panel. */
static span take_block(const sweep *it, span *rest)
{
    const int64_t next = it->backward ? rest->end - 1 : rest->begin;
    const span panel = panel_of(it->from, next);
    const int64_t begin = next - (next - panel.begin) % it->width;
    const span taken = between(greatest(begin, rest->begin),
                               least(begin + it->width, least(panel.end, rest->end)));

    *rest = it->backward ? between(rest->begin, taken.begin) : between(taken.end, rest->end);
    return taken;
}

static slot *read_slot(const sweep *it, int64_t index)
{
    return &it->pipe->reads[index % (it->pipe->depth + 1)];
}

static void read_ahead(sweep *it)
{
    pipeline *pipe = it->pipe;

    while (it->from->file_count && length(it->unread) > 0 &&
           it->reads_started <= it->reads_finished + pipe->depth) {
        slot *s = read_slot(it, it->reads_started++);
        const span range = take_block(it, &it->unread);
        void *workspace = workspace_in(pipe, s, it->from->shape);

        finish_writes(pipe, range);
        if (failed(pipe->q))
            return;
        s->parts[0] = place_block(it->from, it->which, range, workspace);
        s->part_count = 1;
        s->columns = range;
        s->turn = &pipe->turns[s->parts[0].file - it->from->files];
        pipe->traffic.read += bytes_in(s->parts[0].image);
        launch_read(s, !on_gpu(pipe));
    }
}

sweep sweep_over(pipeline *pipe, const store *from, part which, span range, bool backward)
{
    sweep it = {.pipe = pipe,
                .from = from,
                .which = which,
                .backward = backward,
                .width = from->resident ? from->shape.cols : pipe->width,
                .total = length(range),
                .unseen = range,
                .unread = between(greatest(range.begin, from->memory.cols), range.end)};

    finish_reads(pipe);
    read_ahead(&it);
    return it;
}

sweep pass_over(pipeline *pipe, const store *from, part which, bool backward)
{
    sweep it = sweep_over(pipe, from, which, between(0, from->shape.cols), backward);

    if (it.width < from->shape.cols)
        (void)snprintf(it.stage, sizeof it.stage, "pass %" PRId64, ++pipe->passes);
    return it;
}

/* After each block. It waits only for a queue that is idle. */
static void report_pass(const sweep *it)
{
    if (it->stage[0] && length(it->columns) > 0)
        report_progress(it->pipe->options, queue_of(it->pipe->q.backend, QUEUE_COPY_IN), it->stage,
                        1 - (double)length(it->unseen) / (double)it->total);
}

span rows_in(const sweep *it)
{
    const span stored = rows_of(it->from, it->which, it->columns);

    return between(greatest(stored.begin, it->first_row), stored.end);
}

static view from_file(sweep *it)
{
    slot *s = read_slot(it, it->reads_finished++);
    const span wanted = rows_in(it);
    const int64_t first = rows_of(it->from, it->which, panel_of(it->from, it->columns.begin)).begin;

    finish(it->pipe, s);
    offer_to_idle_threads(read_slot(it, it->reads_finished), it->pipe->cpu);
    return rows(s->parts[0].image, between(wanted.begin - first, wanted.end - first));
}

void read_again(pipeline *pipe, const store *matrix)
{
    const int64_t counted = pipe->traffic.read;
    store filed = *matrix;

    if (!filed.file_count || failed(pipe->q) || is_unwritten_since(filed.files, filed.stamp))
        return;
    filed.memory = no_view();
    filed.resident = false;
    sync_queue(pipe->q); /* the slots are about to be refilled */

    sweep it = sweep_over(pipe, &filed, PART_WHOLE, between(0, filed.shape.cols), false);
    if (it.width < it.total)
        (void)snprintf(it.stage, sizeof it.stage, "verify");
    while (length(it.unseen) > 0 && !failed(pipe->q)) {
        it.columns = take_block(&it, &it.unseen);
        from_file(&it);
        read_ahead(&it);
        report_pass(&it);
    }
    finish_reads(pipe);
    pipe->traffic.read = counted;
}

static view from_callback(const sweep *it)
{
    const store *from = it->from;
    const view made = packed(workspace_in(it->pipe, it->pipe->reads, from->shape), from->shape.type,
                             length(rows_in(it)), length(it->columns));

    if (failed(it->pipe->q))
        return made;

    check_filled(it->pipe->q.backend, from->context, it->columns.begin,
                 from->fill(from->fill_data, rows_in(it).begin, it->columns.begin, made));
    it->pipe->traffic.read += bytes_in(made);
    return made;
}

static view to_gpu(pipeline *pipe, view shape, view host)
{
    const queue in = queue_of(pipe->q.backend, QUEUE_COPY_IN);
    const view staged =
        staging_like(pipe, &pipe->incoming[pipe->blocks_in % 2], pipe->width, shape, host);

    /* This buffer held the block before last, whose work was queued before the last record. The
     * first block follows the caller's own work, which may still be writing it. */
    const event earlier = pipe->block_used;
    pipe->block_used = record_event(pipe->q);
    wait_for_event(in, pipe->blocks_in++ == 0 ? pipe->block_used : earlier);
    upload(in, host, staged);
    follow(pipe->q, in);
    pipe->traffic.to_gpu += bytes_in(host);
    return staged;
}

bool advance(sweep *it)
{
    const store *from = it->from;
    pipeline *pipe = it->pipe;

    report_pass(it);
    if (length(it->unseen) == 0)
        return false;
    if (!on_gpu(pipe))
        sync_queue(pipe->q); /* the last block's slot is about to be refilled */
    read_ahead(it);
    if (failed(pipe->q))
        return false;

    it->columns = take_block(it, &it->unseen);
    const bool in_memory = it->columns.begin < from->memory.cols;
    finish_downloads(pipe, it->columns);
    if (in_memory)
        it->host = stored_block(from, rows_in(it), it->columns);
    else
        it->host = from->fill ? from_callback(it) : from_file(it);

    it->block = it->host;
    if (on_gpu(pipe) && in_memory && from->resident)
        it->host = no_view();
    else if (on_gpu(pipe) && !failed(pipe->q))
        it->block = to_gpu(pipe, from->shape, it->host);
    return !failed(pipe->q);
}

/* Any order to any order. The queue's next sync finishes it. */
static void start_to_host(pipeline *pipe, queue q, view shape, view from, view host)
{
    if (!on_gpu(pipe)) {
        copy(q, from, host);
        return;
    }
    if (is_column_major(from) == is_column_major(host))
        start_download(q, from, host);
    else
        for (int64_t j = 0, width = outgoing_width(pipe->width); j < from.cols; j += width) {
            const span piece = between(j, least(j + width, from.cols));
            const view staged = outgoing_like(pipe, shape, columns(host, piece));

            copy(q, columns(from, piece), staged);
            start_download(q, staged, columns(host, piece));
        }
    pipe->traffic.from_gpu += bytes_in(host);
}

static void to_host(pipeline *pipe, queue q, view shape, view from, view host)
{
    start_to_host(pipe, q, shape, from, host);
    if (on_gpu(pipe))
        sync_queue(q);
}

void cache_block(const sweep *it, view cache)
{
    if (it->columns.end <= cache.cols)
        to_host(it->pipe, it->pipe->q, it->from->shape, it->block, columns(cache, it->columns));
}

view host_block(sweep *it)
{
    if (!it->host.data) {
        it->host = packed(workspace_in(it->pipe, it->pipe->reads, it->from->shape), it->block.type,
                          it->block.rows, it->block.cols);
        to_host(it->pipe, it->pipe->q, it->from->shape, it->block, it->host);
    }
    return failed(it->pipe->q) ? no_view() : it->host;
}

void make_way_for_panel(sweep *it)
{
    pipeline *pipe = it->pipe;

    finish(pipe, &pipe->writes[pipe->panels_out % pipe->depth]);
    if (on_gpu(pipe))
        read_ahead(it);
}

static void start_write(pipeline *pipe, queue out, const store *to, span panel, view whole)
{
    slot *s = &pipe->writes[pipe->panels_out++ % pipe->depth];

    finish(pipe, s);
    void *workspace = workspace_in(pipe, s, to->shape);
    if (failed(out))
        return;
    s->columns = panel;
    s->part_count = place_panel(to, panel, workspace, s->parts);
    for (int i = 0; i < s->part_count; i++) {
        const part which = to->lower_only ? PART_LOWER : (part)i;

        to_host(pipe, out, to->shape, rows(whole, rows_of(to, which, panel)), s->parts[i].image);
        pipe->traffic.written += bytes_in(s->parts[i].image);
    }
    sync_queue(out);
    if (!failed(out))
        launch_write(s, pipe->cpu);
}

/* Nothing is written above the diagonal of a lower triangle, which may be the caller's. */
static void put_in_memory(pipeline *pipe, queue out, const store *to, span panel, view whole,
                          int64_t first_row)
{
    const bool is_cut = to->lower_only && on_gpu(pipe);
    const span rest = between(is_cut ? panel.end : first_row, whole.rows);

    if (is_cut) {
        transfer_lower(out, stored_block(to, panel, panel), rows(whole, panel), TO_HOST);
        pipe->traffic.from_gpu += bytes_in(rows(whole, panel));
    }
    start_to_host(pipe, out, to->shape, rows(whole, rest), stored_block(to, rest, panel));
    if (on_gpu(pipe))
        pipe->downloading = between(
            length(pipe->downloading) > 0 ? pipe->downloading.begin : panel.begin, panel.end);
}

void put_panel(pipeline *pipe, const store *to, span panel, view whole, int64_t first_row,
               event factored)
{
    const queue out = queue_of(pipe->q.backend, QUEUE_COPY_OUT);

    wait_for_event(out, factored);
    if (panel.begin < to->memory.cols)
        put_in_memory(pipe, out, to, panel, whole, first_row);
    if (to->file_count && panel.begin >= to->first_filed)
        start_write(pipe, out, to, panel, whole);
    follow(pipe->q, out);
}
