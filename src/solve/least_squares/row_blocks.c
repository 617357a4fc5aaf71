#include "solve/least_squares/row_blocks.h"

#include "backend/queue.h"
#include "core/context.h"
#include "out_of_core/file_errors.h"
#include "out_of_core/fill.h"
#include "solve/least_squares/file_rows.h"
#include "solve/sources.h"

row_blocks rows_of_source(stria_context *context, const stria_source *source, int64_t height,
                          bool of_transpose)
{
    const view given =
        source->matrix.data ? source->matrix : shape_of(source->type, height, source->n);
    const view memory = of_transpose ? transposed(given) : given;
    const bool stored_by_rows =
        given.data ? !is_column_major(given) : source->path && source->row_major;
    const char *unnamed = source->path ? source->path : "a";

    return (row_blocks){.context = context,
                        .name = source->name ? source->name : unnamed,
                        .shape = shape_of(memory.type, memory.rows, memory.cols),
                        .of_transpose = of_transpose,
                        .by_rows = stored_by_rows != of_transpose,
                        .memory = memory,
                        .source = *source,
                        .grain = ENTRY_ROWS};
}

void open_rows(queue q, row_blocks *a)
{
    if (a->source.path && open_path_of(q, &a->source, a->name, a->shape, &a->file))
        a->changed_at = last_change(&a->file);
}

void check_rows_unchanged(queue q, const row_blocks *a)
{
    if (a->source.path && last_change(&a->file) != a->changed_at)
        check_file(q, "read", a->name, FILE_HAS_CHANGED);
}

void close_rows(row_blocks *a)
{
    close_file(&a->file);
}

/* `height` rows without gaps, at the start of `elements`. */
static view laid_out(const row_blocks *a, view elements, int64_t height)
{
    if (a->by_rows)
        return transposed(packed(elements.data, elements.type, a->shape.cols, height));
    return packed(elements.data, elements.type, height, a->shape.cols);
}

static view reserve_rows(queue q, const row_blocks *a, buffer *workspace, int64_t height)
{
    return laid_out(
        a, reserve(q.backend, workspace, a->shape.type, height * a->shape.cols, 1, a->name),
        height);
}

/* A writer that has mapped the file leaves its time as it was, so each pass must read what the
 * first did. */
static void read_rows(queue q, row_blocks *a, span range, view to)
{
    a->checksum = (range.begin > 0 ? a->checksum : 0) + read_file_rows(q, a, range, to);
    if (range.end < a->shape.rows || failed(q))
        return;
    if (!a->first_checksum)
        a->first_checksum = a->checksum;
    if (a->checksum != a->first_checksum)
        check_file(q, "read", a->name, FILE_HAS_CHANGED);
}

static void fill_rows(queue q, const row_blocks *a, span range, view to)
{
    const int64_t row = a->of_transpose ? 0 : range.begin;
    const int64_t col = a->of_transpose ? range.begin : 0;

    check_filled(
        q.backend, a->context, col,
        a->source.fill(a->source.fill_data, row, col, a->of_transpose ? transposed(to) : to));
}

/* Into host memory. */
static void produce_rows(queue q, row_blocks *a, span range, view to)
{
    if (failed(q))
        return;
    if (a->source.path)
        read_rows(q, a, range, to);
    else
        fill_rows(q, a, range, to);
    a->traffic.read += bytes_in(to);
}

/* Of a matrix that is not resident, into the back end's memory. */
static void fetch_rows(queue q, row_blocks *a, span range, view to)
{
    view host = rows(a->memory, range);

    if (q.backend == a->context->cpu) {
        sync_queue(q); /* the last block may still be in use */
        produce_rows(q, a, range, to);
        return;
    }
    if (!host.data) {
        const view elements = reserve_on_host(q, a->context->cpu, &a->buffers->host_block, to.type,
                                              to.rows * to.cols, 1, a->name);
        host = laid_out(a, elements, to.rows);
        produce_rows(q, a, range, host);
    }
    upload(q, host, to);
    a->traffic.to_gpu += bytes_in(to);
}

void load_rows(queue q, row_blocks *a, int64_t height)
{
    const view whole = reserve_rows(q, a, &a->buffers->whole, a->shape.rows);

    for (span range = {0}; next_block(q, a, height, "reading", &range);)
        fetch_rows(q, a, range, rows(whole, range));
    a->memory = whole;
    a->resident = true;
    a->passes = 0;
}

bool next_block(queue q, row_blocks *a, int64_t height, const char *stage, span *range)
{
    const int64_t total = a->shape.rows;

    if (!a->memory.data && a->source.path && height > a->grain && height < total)
        height -= height % a->grain;
    if (range->end == 0)
        a->passes++;
    else if (stage)
        report_progress(&a->context->options, q, stage, (double)range->end / (double)total);
    *range = between(range->end, least(range->end + height, total));
    return length(*range) > 0 && !failed(q);
}

static view unscaled_block(queue q, row_blocks *a, span range)
{
    if (a->resident || is_empty(a->shape))
        return rows(a->memory, range);

    const view local = reserve_rows(q, a, &a->buffers->block, length(range));
    fetch_rows(q, a, range, local);
    return local;
}

void copy_block(queue q, row_blocks *a, span range, view to)
{
    copy_as(q, unscaled_block(q, a, range), to, (copy_mode){.col_scale = a->scales});
}

view block_of(queue q, row_blocks *a, span range)
{
    if (!a->scales.data)
        return unscaled_block(q, a, range);

    const view local = reserve_rows(q, a, &a->buffers->block, length(range));
    copy_block(q, a, range, local);
    return local;
}

static view reserve_wide_copy(queue q, row_blocks *owner, view a)
{
    const view workspace = reserve(q.backend, &owner->buffers->entries, STRIA_COMPLEX_DOUBLE,
                                   a.rows * a.cols, 1, "a few entries");

    return packed(workspace.data, workspace.type, a.rows, a.cols);
}

view entries_on_host(queue q, row_blocks *owner, view a)
{
    const view wide = reserve_wide_copy(q, owner, a);
    view host = wide;

    host.data = reserve_on_host(q, owner->context->cpu, &owner->buffers->host_entries, wide.type,
                                a.rows * a.cols, 1, "a few entries")
                    .data;
    copy(q, a, wide);
    download(q, wide, host);
    return failed(q) ? no_view() : host;
}

void store_entries(queue q, row_blocks *owner, view entries, view a)
{
    const view wide = reserve_wide_copy(q, owner, a);

    upload(q, entries, wide);
    copy(q, wide, a);
}
