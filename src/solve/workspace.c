#include "solve/workspace.h"

#include "backend/queue.h"

static const char *words_for(work_purpose purpose)
{
    switch (purpose) {
    case FOR_MATRIX:
        return "a copy of the matrix";
    case FOR_FACTORS:
    case FOR_CACHE:
        return "the factors";
    case FOR_GIVEN:
    case FOR_ANSWER:
    case FOR_ANSWER_BLOCK:
        return "right-hand sides";
    default:
        return "working vectors";
    }
}

view work_matrix(queue q, workspace *w, work_purpose purpose, stria_type type, int64_t rows,
                 int64_t cols)
{
    return reserve(q.backend, &w->shared[q.id != QUEUE_UPDATE][purpose], type, rows, cols,
                   words_for(purpose));
}

view host_matrix(queue q, workspace *w, work_purpose purpose, stria_type type, int64_t rows,
                 int64_t cols)
{
    return reserve_on_host(q, w->cpu, &w->host[q.id != QUEUE_UPDATE][purpose], type, rows, cols,
                           words_for(purpose));
}

/* Results that the host reads at once, and that no later call needs. NULL for any other. */
static void *mapped_memory_for(queue q, work_purpose purpose, view shape)
{
    static const work_purpose results[] = {FOR_NORMS, FOR_BLOCK_NORMS, FOR_ESTIMATES,
                                           FOR_FREE_SCAN};
    const backend_ops *ops = q.backend->ops;

    if (!ops->mapped_memory || is_empty(shape) || bytes_in(shape) > MAPPED_BYTES)
        return NULL;
    for (int i = 0; i < (int)(sizeof results / sizeof *results); i++)
        if (results[i] == purpose)
            return ops->mapped_memory(q.backend, 2 * i + (q.id != QUEUE_UPDATE));
    return NULL;
}

mirror work_mirror(queue q, workspace *w, work_purpose purpose, stria_type type, int64_t rows,
                   int64_t cols)
{
    const view mapped =
        packed(mapped_memory_for(q, purpose, shape_of(type, rows, cols)), type, rows, cols);

    if (mapped.data)
        return (mirror){mapped, mapped};

    const view shared = work_matrix(q, w, purpose, type, rows, cols);
    return (mirror){shared,
                    q.backend == w->cpu ? shared : host_matrix(q, w, purpose, type, rows, cols)};
}

view work_like(queue q, workspace *w, work_purpose purpose, view model)
{
    if (is_column_major(model))
        return work_matrix(q, w, purpose, model.type, model.rows, model.cols);
    return transposed(work_matrix(q, w, purpose, model.type, model.cols, model.rows));
}

bool fetch_mirror(queue q, mirror m)
{
    if (m.host.data != m.shared.data)
        download(q, m.shared, m.host);
    else
        sync_queue(q);
    return !failed(q);
}

void publish_mirror(queue q, mirror m)
{
    if (m.host.data != m.shared.data)
        upload(q, m.host, m.shared);
}

int64_t workspace_bytes(const workspace *w, const backend *owner)
{
    int64_t bytes = 0;

    for (int set = 0; set < 2; set++)
        for (int purpose = 0; purpose < PURPOSE_COUNT; purpose++)
            bytes +=
                held_on(&w->shared[set][purpose], owner) + held_on(&w->host[set][purpose], owner);
    return bytes;
}

static void release_purposes(workspace *w, int begin, int end)
{
    for (int set = 0; set < 2; set++)
        for (int purpose = begin; purpose < end; purpose++) {
            release(&w->shared[set][purpose]);
            release(&w->host[set][purpose]);
        }
}

void clear_workspace(workspace *w)
{
    release_purposes(w, 0, PURPOSE_COUNT);
}

void clear_solve_blocks(workspace *w)
{
    release_purposes(w, FOR_GIVEN, FOR_ROUNDED + 1);
}
