#include "batched/cholesky.h"

#include "batched/operations.h"
#include "factor/cholesky/factor.h"

/* A larger item keeps a device busy by itself. */
enum { LARGEST_SIDE_BY_SIDE = 512 };

static bool are_large_matrices(batch a)
{
    return a.rows > LARGEST_SIDE_BY_SIDE && !a.indirect && !a.sizes &&
           (a.row_stride == 1 || a.col_stride == 1);
}

void run_cholesky(const batch_work *w, const batch_request *r)
{
    const stria_options defaults = {.size = sizeof defaults};
    const batch a = batch_in(r, ROLE_A);
    int32_t *info = array_in(r, ROLE_INFO);

    if (!are_large_matrices(a)) {
        potrf_items(w->q, a, info);
        return;
    }

    int64_t *bad_pivots =
        take_bytes(w->q.backend, &w->memory->failed, a.count * (int64_t)sizeof *bad_pivots, "info");
    for (int64_t t = 0; bad_pivots && t < a.count; t++)
        cholesky_factor(w->q,
                        &(cholesky_work){item_of(&a, t, a.rows, (int64_t)stria_type_size(a.type)),
                                         .bad_pivot = packed(bad_pivots + t, STRIA_INT64, 1, 1)},
                        &defaults);
    if (info) /* their lower halves */
        copy_items(w->q, stria_batch_view(bad_pivots, INT32_BITS, a.count, 1, 1, 2, 1, 1),
                   flat_batch(info, INT32_BITS, a.count, 1), false);
}
