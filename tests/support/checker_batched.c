/* The checking back end's operations on batches. Every array must be its own memory, pointers and
 * what they point to included. They run on the main queue only, so there is no race to look for. */
#include "backend/batched.h"
#include "support/checker.h"

#include <stdlib.h>

enum { MOST_POINTER_ARRAYS = 6 };

/* Real addresses for one operation. */
typedef struct translation {
    queue q;
    void **pointer_arrays[MOST_POINTER_ARRAYS];
    int used;
} translation;

static void *real_array(const translation *t, const void *address, int64_t bytes)
{
    return address && bytes > 0 ? checker_real_memory(t->q, address, bytes) : NULL;
}

static void *real_item(const translation *t, view item, int64_t further)
{
    const int64_t last =
        (item.rows - 1) * item.row_stride + (item.cols - 1) * item.col_stride + further;
    return is_empty(item) ? NULL : real_array(t, item.data, (last + 1) * element_size(item));
}

static void translate(translation *t, batch *a, bool square)
{
    const int64_t bytes = (int64_t)stria_type_size(a->type);

    a->sizes = real_array(t, a->sizes, a->count * (int64_t)sizeof(int64_t));
    if (!a->indirect) {
        a->data = real_item(t, item_of(a, 0, a->rows, bytes), (a->count - 1) * a->item_stride);
        return;
    }

    void **pointers = t->pointer_arrays[t->used++] = calloc((size_t)a->count, sizeof(void *));
    if (!pointers)
        abort();
    a->data = real_array(t, a->data, a->count * (int64_t)sizeof(void *));
    for (int64_t i = 0; a->data && i < a->count; i++) {
        view item = item_of(a, i, size_of(a, i), bytes);
        item.cols = square ? item.rows : item.cols;
        pointers[i] = real_item(t, item, 0);
    }
    a->data = pointers;
}

static determinants real_determinants(const translation *t, determinants det, const batch *a)
{
    return (determinants){real_array(t, det.values, a->count * (int64_t)stria_type_size(a->type)),
                          real_array(t, det.log_abs, 8 * a->count)};
}

static queue on_cpu(const translation *t)
{
    return (queue){((checker *)t->q.backend)->cpu, t->q.id};
}

static bool may_run(const translation *t)
{
    return t->q.backend->status == STRIA_OK;
}

static void finish(translation *t)
{
    const backend *cpu = on_cpu(t).backend;

    if (cpu->status != STRIA_OK)
        backend_fail(t->q.backend, cpu->status, "%s", cpu->message);
    while (t->used > 0)
        free(t->pointer_arrays[--t->used]);
}

static int64_t largest_size(backend *head, stria_type type)
{
    return cpu_batched_ops.largest_size(((checker *)head)->cpu, type);
}

static void solve(queue q, const batched_job *given)
{
    translation t = {.q = q};
    batched_job job = *given;

    translate(&t, &job.a, true);
    translate(&t, &job.lu, true);
    translate(&t, &job.b, false);
    translate(&t, &job.x, !is_given(&job.b));
    job.pivots = real_array(&t, job.pivots, 4 * job.a.count * job.a.rows);
    job.info = real_array(&t, job.info, 4 * job.a.count);
    job.det = real_determinants(&t, job.det, &job.a);
    if (may_run(&t))
        cpu_batched_ops.solve(on_cpu(&t), &job);
    finish(&t);
}

static void tridiagonal(queue q, const tridiagonal_job *given)
{
    translation t = {.q = q};
    tridiagonal_job job = *given;

    translate(&t, &job.a.lower, false);
    translate(&t, &job.a.diagonal, false);
    translate(&t, &job.a.upper, false);
    translate(&t, &job.b, false);
    translate(&t, &job.x, false);
    job.info = real_array(&t, job.info, 4 * job.x.count * job.x.cols);
    if (may_run(&t))
        cpu_batched_ops.tridiagonal(on_cpu(&t), &job);
    finish(&t);
}

static void potrf(queue q, const batch *given, int32_t *info)
{
    translation t = {.q = q};
    batch a = *given;

    translate(&t, &a, true);
    info = real_array(&t, info, 4 * a.count);
    if (may_run(&t))
        cpu_batched_ops.potrf(on_cpu(&t), &a, info);
    finish(&t);
}

static void postprocess(queue q, const postprocess_job *given)
{
    translation t = {.q = q};
    postprocess_job task = *given;
    const int64_t count = task.a.count;

    translate(&t, &task.a, true);
    translate(&t, &task.lu, true);
    translate(&t, &task.y, false);
    translate(&t, &task.z, false);
    translate(&t, &task.b, false);
    task.norms = real_array(&t, task.norms, 8 * count);
    translate(&t, &task.x, task.square);
    task.pivots = real_array(&t, task.pivots, 8 * count * task.lu.rows);
    task.info = real_array(&t, task.info, 4 * count);
    task.det = real_determinants(&t, task.det, &task.a);
    task.rcond = real_array(&t, task.rcond, 8 * count);
    task.backward_error = real_array(&t, task.backward_error, 8 * count);
    if (may_run(&t))
        cpu_batched_ops.postprocess(on_cpu(&t), &task);
    finish(&t);
}

static void retry(queue q, const retry_job *given)
{
    translation t = {.q = q};
    retry_job job = *given;
    const int64_t count = job.a.count;

    translate(&t, &job.a, true);
    translate(&t, &job.b, false);
    translate(&t, &job.x, false);
    job.det = real_determinants(&t, job.det, &job.a);
    job.info = real_array(&t, job.info, 4 * count);
    job.rcond = real_array(&t, job.rcond, 8 * count);
    job.backward_error = real_array(&t, job.backward_error, 8 * count);
    job.failed = real_array(&t, job.failed, 4 * job.failures);
    job.workspace =
        real_array(&t, job.workspace, job.groups * retry_bytes(job.a.type, job.largest));
    if (may_run(&t))
        cpu_batched_ops.retry(on_cpu(&t), &job);
    finish(&t);
}

static void count_failures(queue q, const int32_t *info, int64_t count, failure_keys *found,
                           int32_t *failed)
{
    translation t = {.q = q};

    info = real_array(&t, info, 4 * count);
    found = real_array(&t, found, sizeof *found);
    failed = real_array(&t, failed, 4 * count);
    if (may_run(&t))
        cpu_batched_ops.count_failures(on_cpu(&t), info, count, found, failed);
    finish(&t);
}

static void copy(queue q, const batch *given_from, const batch *given_to, bool square)
{
    translation t = {.q = q};
    batch from = *given_from;
    batch to = *given_to;

    translate(&t, &from, square);
    translate(&t, &to, square);
    if (may_run(&t))
        cpu_batched_ops.copy(on_cpu(&t), &from, &to, square);
    finish(&t);
}

const batched_ops checker_batched_ops = {.largest_size = largest_size,
                                         .solve = solve,
                                         .tridiagonal = tridiagonal,
                                         .potrf = potrf,
                                         .postprocess = postprocess,
                                         .retry = retry,
                                         .count_failures = count_failures,
                                         .copy = copy};
