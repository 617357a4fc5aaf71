/* Small items are retried together, where they are. A large one can occupy the device alone. */
#include "batched/retry.h"

#include "backend/queue.h"
#include "batched/dense.h"
#include "batched/operations.h"

/* Beyond this many rows, or entries of X, stria_solve() is the quicker even for many items. */
enum { GPU_RETRY_ROWS = 512, CPU_RETRY_ROWS = 64, RETRY_ENTRIES = 1 << 14 };

enum { MOST_GROUPS = 1 << 16, INDICES_AT_ONCE = 512 };

static int64_t largest_together(const backend *engine, const batch_request *r)
{
    const int64_t rows = engine->device == STRIA_DEVICE_GPU ? GPU_RETRY_ROWS : CPU_RETRY_ROWS;
    return least(rows, RETRY_ENTRIES / greatest(batch_in(r, ROLE_X).cols, 1));
}

static void retry_together(const batch_work *w, const batch_request *r, const int32_t *failed,
                           int64_t failures, int64_t largest)
{
    backend *engine = w->q.backend;
    const batched_job first = job_of(r);
    const int64_t each = retry_bytes(first.a.type, largest);
    const int64_t groups =
        least(least(failures, MOST_GROUPS), greatest(most_workspace_bytes(engine) / each, 1));

    retry_items(w->q, (retry_job){.a = first.a,
                                  .b = first.b,
                                  .x = first.x,
                                  .det = first.det,
                                  .info = first.info,
                                  .rcond = array_in(r, ROLE_RCOND),
                                  .backward_error = array_in(r, ROLE_ERROR),
                                  .pivoting = r->pivoting,
                                  .condition = r->checks.condition,
                                  .failed = failed,
                                  .failures = failures,
                                  .largest = largest,
                                  .workspace = take_bytes(engine, &w->memory->retry, groups * each,
                                                          "retrying a batch"),
                                  .groups = groups});
}

/* The rows of item t, which may be in the back end's memory. */
static int64_t download_size(queue q, const batch *a, int64_t t)
{
    int64_t n = a->rows;

    if (a->sizes)
        download(q, packed(a->sizes + t, STRIA_INT64, 1, 1), packed(&n, STRIA_INT64, 1, 1));
    return n;
}

static void retry_alone(const batch_work *w, const batch_request *r, const int32_t *indices,
                        int64_t failures, int64_t above)
{
    const batch a = batch_in(r, ROLE_A);
    int32_t seen[INDICES_AT_ONCE] = {0};

    for (int64_t k = 0; k < failures && !failed(w->q); k++) {
        if (k % INDICES_AT_ONCE == 0) {
            const int64_t count = least(failures - k, INDICES_AT_ONCE);
            download(w->q, packed(indices + k, INT32_BITS, count, 1),
                     packed(seen, INT32_BITS, count, 1));
        }

        const int64_t t = seen[k % INDICES_AT_ONCE];
        const int64_t n = download_size(w->q, &a, t);
        if (n > above && n <= a.rows && !failed(w->q))
            retry_large_item(w, r, t, n);
    }
}

void retry_failures(const batch_work *w, const batch_request *r, const int32_t *failed,
                    int64_t failures)
{
    const batch a = batch_in(r, ROLE_A);
    const int64_t largest = least(largest_together(w->q.backend, r), a.rows);

    if (largest > 0 && (largest == a.rows || a.sizes))
        retry_together(w, r, failed, failures, largest);
    if (largest < a.rows)
        retry_alone(w, r, failed, failures, largest);
}
