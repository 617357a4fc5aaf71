/* The executor that compiles each pass to a GPU kernel. */
#include "dynamics/cells/stepper.h"

#include "base/clock.h"
#include "core/context.h"
#include "dynamics/cells/tuning.h"

#include <stdlib.h>

static bool compile(const stria_cells *cells, const cell_pass *p, compiled_pass *r)
{
    const cell_kernel_request wanted = {p, cells->model, cells->options.type, use_of(cells, p),
                                        r->arguments->extent};

    r->shape = choose_cell_shape(&wanted);
    if (p->kind == PASS_LINES && r->shape.cells > MOST_PART_CELLS)
        return true;

    char *text = cell_kernel_source(&wanted, r->shape);
    const kernel_request request = {text, CELL_KERNEL_ENTRY, r->shape.threads, 0, NULL};
    if (text)
        r->kernel = cells->engine->ops->runtime_kernels->build(cells->engine, &request, &r->traits);
    free(text);
    return request.source != NULL;
}

static void launch(queue q, const compiled_pass *r, int64_t blocks)
{
    if (!failed(q))
        q.backend->ops->runtime_kernels->launch(q, r->kernel, blocks, r->arguments);
}

static void run_statistics(stria_cells *cells, queue q, const cell_pass *p, compiled_pass *r)
{
    const int64_t blocks =
        least(pieces(cells->count, r->shape.threads),
              greatest(MOST_PARTIALS / p->result_count, FEWEST_STATISTICS_BLOCKS));

    r->arguments->partials = reserve_partials(cells, p, blocks).data;
    launch(q, r, blocks);
}

/* A slice is a range of receivers. */
static void run_slices(stria_cells *cells, queue q, compiled_pass *r)
{
    const int64_t blocks = cell_blocks(r->shape, r->arguments);
    const double share = (double)GPU_SLICE_PAIRS / (double)cells->count / (double)cells->count;
    const int64_t slice = round_up((int64_t)(share * (double)blocks) + 1, FEWEST_SLICE_BLOCKS);

    for (int64_t first = 0; first < blocks && !failed(q); first += slice) {
        r->arguments->first_block = first;
        launch(q, r, least(slice, blocks - first));
        report_steps(cells, q);
    }
}

static void run(stria_cells *cells, queue q, const cell_pass *p, compiled_pass *r)
{
    const bool is_over_pairs = r->shape.use == LANES_PAIRS || r->shape.use == LANES_DENSE;

    r->arguments->group = edge_group(cells->connections.count, cells->count);
    if (!r->kernel)
        solve_lines(cells, q, p);
    else if (p->kind == PASS_LINES)
        launch(q, r, pieces(cells->count / cells->extent[p->axis], r->shape.block[2]));
    else if (p->kind == PASS_STATISTICS)
        run_statistics(cells, q, p, r);
    else if (is_over_pairs && has_slices(cells))
        run_slices(cells, q, r);
    else
        launch(q, r, cell_blocks(r->shape, r->arguments));
}

/* A snapshot may outlast the steps, which the device must then time. The profiler has its stamps.
 */
static bool run_batch(step_batch *b)
{
    const queue q = b->call->q;
    const bool stamps = b->call->snapshot.data && !q.backend->profiler;
    const double begun = seconds_now();

    if (stamps)
        q.backend->ops->stamp(q, 0);
    take_batch(b);
    if (stamps)
        q.backend->ops->stamp(q, 1);

    const bool goes_on = deliver_snapshot(b->call);
    sync_queue(q);
    b->seconds =
        stamps && !failed(q) ? q.backend->ops->stamp_seconds(q.backend, 1) : seconds_now() - begun;
    return goes_on;
}

static view fetch_snapshot(cells_call *call)
{
    stria_cells *cells = call->cells;
    const queue out = queue_of(cells->engine, QUEUE_COPY_OUT);
    const view values = call->snapshot;
    const view all = reserve_on_host(call->q, cells->context->cpu, &cells->host_snapshot,
                                     values.type, values.rows * values.cols, 1, "a snapshot");
    const view host = packed(all.data, all.type, values.rows, values.cols);

    wait_for_event(out, call->snapshot_taken);
    download(out, values, host);
    return failed(out) ? (view){0} : host;
}

const cell_executor gpu_executor = {FIRST_GPU_BATCH, GPU_SLICE_PAIRS, compile, run,
                                    run_batch,       fetch_snapshot};
