/* The working memory of a least-squares call, and its small vectors. */
#include "core/context.h"
#include "solve/least_squares/plan.h"

#include <inttypes.h>

static int64_t vector_length(const lstsq_problem *ls)
{
    return greatest(greatest(ls->n, ls->k), GRAM_PROBES);
}

static void release_blocks(block_buffers *buffers)
{
    release(&buffers->whole);
    release(&buffers->block);
    release(&buffers->host_block);
    release(&buffers->entries);
    release(&buffers->host_entries);
}

static void release_all(void *state)
{
    lstsq_memory *memory = state;

    for (int id = 0; id < LSTSQ_BUFFERS; id++)
        release(&memory->buffers[id]);
    release_blocks(&memory->a);
    release_blocks(&memory->b);
}

/* If memory is short, what the context keeps from earlier calls is given up first. */
static pass_plan plan_within_memory(lstsq_problem *ls)
{
    backend *engine = ls->q.backend;
    const pass_plan ample = plan_blocks(ls, engine->device, INT64_MAX);

    if ((!engine->budget && ample.bytes < LARGE_BYTES) || ample.bytes <= available_bytes(engine))
        return ample;
    release_all(ls->memory);

    const int64_t available = available_bytes(engine);
    const pass_plan plan = plan_blocks(ls, engine->device, available);
    if (plan.bytes > available)
        backend_fail(engine, STRIA_OUT_OF_MEMORY, TOO_LITTLE_MEMORY,
                     engine->device == STRIA_DEVICE_GPU ? "GPU" : "host", plan.bytes, available);
    return plan;
}

/* The most rows that can be fetched at once. For a GPU, those of a file or callback pass through
 * host memory. */
static int64_t fetched_rows(const lstsq_problem *ls)
{
    const int64_t row_bytes = ls->n * element_size(ls->m.shape);

    if (ls->m.memory.data)
        return ls->p;
    if (ls->q.backend == ls->context->cpu)
        return streamed_rows(ls);
    release(&ls->memory->a.host_block);
    return greatest(least(streamed_rows(ls), available_bytes(ls->context->cpu) / 2 / row_bytes), 1);
}

static void choose_blocks(lstsq_problem *ls)
{
    const pass_plan plan = plan_within_memory(ls);

    if (plan.loads)
        load_rows(ls->q, &ls->m, fetched_rows(ls));
    ls->block_rows = least(plan.block_rows, fetched_rows(ls));
    ls->stack_rows = least(plan.stack_rows, ls->block_rows);
    while (ls->m.grain > greatest(ls->stack_rows, 1))
        ls->m.grain /= 2;
}

void set_up_memory(lstsq_problem *ls, view x)
{
    backend *engine = ls->q.backend;
    const int64_t count = vector_length(ls);

    ls->memory = cached_state(ls->context, CACHE_LEAST_SQUARES, sizeof *ls->memory, release_all);
    if (!ls->memory) {
        backend_fail(engine, STRIA_OUT_OF_MEMORY, "out of host memory");
        return;
    }
    ls->m.buffers = &ls->memory->a;
    ls->b.buffers = &ls->memory->b;
    choose_blocks(ls);

    buffer *buffers = ls->memory->buffers;
    ls->x = reserve_like(engine, &buffers[LSTSQ_X], x, x.type, "the answer");
    ls->correction = lstsq_matrix(ls, LSTSQ_CORRECTION, ls->n, ls->k);
    ls->vectors =
        reserve(engine, &buffers[LSTSQ_VECTORS], STRIA_DOUBLE, count, VECTOR_COUNT, "the scales");
    ls->host_vectors = reserve_on_host(ls->q, ls->context->cpu, &buffers[LSTSQ_HOST_VECTORS],
                                       STRIA_DOUBLE, count, VECTOR_COUNT, "the scales");
    if (failed(ls->q))
        return;
    set_zero(ls->q, ls->vectors);
    for (int64_t i = 0; i < count; i++)
        host_vector(ls, VECTOR_MINUS_ONES)[i] = -1;
    upload_vector(ls, VECTOR_MINUS_ONES);
}

view lstsq_matrix(lstsq_problem *ls, lstsq_buffer id, int64_t rows, int64_t cols)
{
    return reserve(ls->q.backend, &ls->memory->buffers[id], ls->m.shape.type, rows, cols,
                   "least squares");
}

view pivot_column(lstsq_problem *ls, pivot_use use, int64_t count)
{
    const view all = reserve(ls->q.backend, &ls->memory->buffers[LSTSQ_PIVOTS], STRIA_INT64, ls->n,
                             PIVOT_USES, "the pivots");

    return rows(column(all, use), between(0, count));
}

view device_vector(const lstsq_problem *ls, lstsq_vector id, int64_t count)
{
    return rows(column(ls->vectors, id), between(0, count));
}

double *host_vector(const lstsq_problem *ls, lstsq_vector id)
{
    return column(ls->host_vectors, id).data;
}

void upload_vector(const lstsq_problem *ls, lstsq_vector id)
{
    upload(ls->q, column(ls->host_vectors, id), column(ls->vectors, id));
}

double *download_vector(const lstsq_problem *ls, lstsq_vector id)
{
    download(ls->q, column(ls->vectors, id), column(ls->host_vectors, id));
    return failed(ls->q) ? NULL : host_vector(ls, id);
}

double *norms_of(const lstsq_problem *ls, view a, lstsq_vector id)
{
    set_zero(ls->q, column(ls->vectors, id));
    nrm2(ls->q, a, device_vector(ls, id, a.cols));
    return download_vector(ls, id);
}

void negate(const lstsq_problem *ls, view a)
{
    copy_as(ls->q, a, a, (copy_mode){.col_scale = device_vector(ls, VECTOR_MINUS_ONES, a.cols)});
}
